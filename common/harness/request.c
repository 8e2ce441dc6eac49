#include "harness/request.h"

#include "base/json.h"
#include "base/memory.h"
#include "input/lines.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

typedef CommonSettings OptionValues;

static const Option COMMON_OPTIONS[] = {
    {PROBLEM_KEY("task", OPTION_TEXT, task), .help = "the task to run, from the list below"},
    {TUNING_KEY("backend", OPTION_CHOICE, backend), .fallback = "auto", .choices = "auto|cpu|gpu",
     .help = "where to compute; auto takes the GPU, or the CPU if there is no GPU"},
    {TUNING_KEY("variant", OPTION_TEXT, variant),
     .help = "the implementation of the main kernel, from the list below"},
    {TUNING_KEY("repeat", OPTION_INTEGER, repeat), .fallback = "1", .low = 1, .high = 1e5,
     .help = "number of timed repetitions; six or more give a confidence interval"},
    {TUNING_KEY("warmup", OPTION_INTEGER, warmup), .fallback = "0", .low = 0, .high = 1e5,
     .help = "number of untimed repetitions before the timed ones"},
    {TUNING_KEY("threads", OPTION_INTEGER, threads), .low = 1, .high = 4096,
     .help = "threads for each rank; by default, OMP_NUM_THREADS or the rank's cores"},
    {TUNING_KEY("device-mpi", OPTION_CHOICE, device_mpi), .fallback = "auto", .choices = "auto|off",
     .help = "off stages messages in host memory, as --transport staged does"},
    {TUNING_KEY("transport", OPTION_CHOICE, transport), .fallback = "auto",
     .choices = "auto|nccl|ipc|mpi|staged",
     .help = "how messages go between devices; auto tries each, and takes the fastest"},
    {TUNING_KEY("transport-timeout", OPTION_INTEGER, transport_timeout), .fallback = "3600",
     .low = 1, .high = 1e9,
     .help = "seconds that a rank may wait for a message before the job ends with an error"},
    {TUNING_KEY("output", OPTION_PATH, output),
     .help = "the HDF5 result file; by default, a new name in this folder"},
    {TUNING_KEY("overwrite", OPTION_FLAG, overwrite), .help = "let outputs replace existing files"},
    {TUNING_KEY("fields", OPTION_FLAG, fields),
     .help = "also store the computed fields in the result"},
    {TUNING_KEY("limits-cache", OPTION_PATH, limits_cache),
     .help = "the folder of measured limits; by default, ~/.cache/assay"},
    {TUNING_KEY("json", OPTION_FLAG, json),
     .help = "print the summary as JSON, in place of the table"},
    {TUNING_KEY("dry-run", OPTION_FLAG, dry_run),
     .help = "print the layout, memory and work, and stop"},
    {TUNING_KEY("ranks", OPTION_INTEGER, ranks), .low = 1, .high = 1e8,
     .help = "number of ranks that a dry run plans for"},
    {TUNING_KEY("inject-fault", OPTION_FLAG, inject_fault),
     .help = "corrupt one element of the output, to show that the run then fails"},
    {0},
};

static const Option SPLITTING_OPTIONS[] = {
    {TUNING_KEY("cpu-percent", OPTION_TEXT, cpu_percent),
     .help = "the CPU's share of the work beside the GPUs: 0 to 100, or auto to balance it"},
    {TUNING_KEY("gpus", OPTION_LIST, gpus), .low = 0, .high = 1023,
     .help = "each rank's GPUs, by their numbers among those that it sees; by default, one GPU"},
    {0},
};

static const Option PERTURBING_OPTIONS[] = {
    {TUNING_KEY("perturb", OPTION_CHOICE, perturb), .fallback = "none",
     .choices = "none|last-bit|float",
     .help = "change the input's last bits, or round it to FP32, to test the tolerances"},
    {0},
};

typedef struct {
    Setting *setting;
    const char *value;
} Assignment;

typedef struct {
    const char *positional;
    Assignment *assignments;
    int count;
} Arguments;

static bool is_option(const char *word)
{
    return strncmp(word, "--", 2) == 0;
}

/* "--key value", "--key=value" or "--flag". Moves `*word` to the last word that it uses. */
static Status scan_option(Request *request, char ***word, Assignment *assignment)
{
    const char *text = **word + 2;
    const size_t length = strcspn(text, "=");
    char *name = memory_printf("%.*s", (int)length, text);
    const Status status = settings_find(&request->settings, name, &assignment->setting);

    free(name);
    TRY(status);
    if (text[length] == '=') {
        assignment->value = text + length + 1;
    } else if (assignment->setting->option->type == OPTION_FLAG) {
        assignment->value = "true";
    } else if ((*word)[1] == NULL || is_option((*word)[1])) {
        return FAIL(STATUS_BAD_INPUT, "--%s needs a value", assignment->setting->option->name);
    } else {
        assignment->value = *++*word;
    }
    return STATUS_OK;
}

static Status scan(Request *request, char **words, Arguments *arguments)
{
    for (char **word = words; *word != NULL && request->ask == ASK_RUN; word++) {
        if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0) {
            request->ask = ASK_HELP;
        } else if (strcmp(*word, "--version") == 0) {
            request->ask = ASK_VERSION;
        } else if (is_option(*word)) {
            TRY(scan_option(request, &word, &arguments->assignments[arguments->count++]));
        } else if (**word == '-') {
            return FAIL(STATUS_BAD_INPUT, "unknown option '%s'; options begin with two dashes",
                        *word);
        } else if (arguments->positional != NULL) {
            return FAIL(STATUS_BAD_INPUT, "give one case or file, not both '%s' and '%s'",
                        arguments->positional, *word);
        } else {
            arguments->positional = *word;
        }
    }
    return STATUS_OK;
}

static Status load_case_or_file(Request *request)
{
    const App *app = request->app;
    const char *name = request->based_on;
    char *path = case_find(app->name, name);
    Setting *setting = NULL;
    Status status = STATUS_OK;

    if (path != NULL || text_ends_with(name, ".ini")) {
        status = case_read(path != NULL ? path : name, &request->settings, &request->from);
    } else if (app->file_option != NULL && access(name, F_OK) == 0) {
        TRY(settings_find(&request->settings, app->file_option, &setting));
        status = setting_parse(setting, name);
        if (app->file_task != NULL) {
            request->common.task = memory_printf("%s", app->file_task);
        }
    } else {
        char *cases = case_list(app->name);
        status = FAIL(STATUS_BAD_INPUT, "'%s' is neither a case (%s) nor %s", name, cases,
                      app->file_option != NULL ? "a file that exists" : "a case file (.ini)");
        free(cases);
    }
    free(path);
    return status;
}

static void replace_text(char **text, const char *with)
{
    free(*text);
    *text = memory_printf("%s", with);
}

static Status choose_workload(Request *request)
{
    const char *task = request->common.task;

    for (const Workload *const *each = request->app->workloads; *each != NULL; each++) {
        if (task == NULL || strcasecmp(task, (*each)->name) == 0) {
            request->workload = *each;
            replace_text(&request->common.task, (*each)->name);
            return STATUS_OK;
        }
    }
    return FAIL(STATUS_BAD_INPUT, "unknown task '%s'; --help lists them", task);
}

/* A key that would be ignored is a mistake. A case's own keys may lapse when --task is changed. */
static Status refuse_unused(const Request *request)
{
    const bool task_changed = request->settings.list[0].on_command_line;

    for (int k = 0; k < request->settings.count; k++) {
        const Setting *setting = &request->settings.list[k];
        if ((setting->on_command_line || (setting->in_case_file && !task_changed)) &&
            !setting_applies(setting, request->common.task)) {
            return FAIL(STATUS_BAD_INPUT, "%s belongs to the task %s, not to %s",
                        setting->option->name, setting->option->tasks, request->common.task);
        }
    }
    return STATUS_OK;
}

static Status identify(Request *request, Label *hash)
{
    TRY(choose_workload(request));

    json_t *identity = settings_identity(&request->settings);
    *hash = fingerprint_json(identity);
    json_decref(identity);
    return STATUS_OK;
}

static const char *value_given(const Arguments *arguments, const char *name)
{
    for (int k = 0; k < arguments->count && name != NULL; k++) {
        if (strcmp(arguments->assignments[k].setting->option->name, name) == 0) {
            return arguments->assignments[k].value;
        }
    }
    return NULL;
}

/* `--input FILE` means the same as a FILE argument. NULL is the options' defaults alone. */
static const char *starting_point(const App *app, const Arguments *arguments)
{
    if (arguments->positional != NULL) {
        return arguments->positional;
    }
    if (value_given(arguments, app->file_option) != NULL) {
        return value_given(arguments, app->file_option);
    }
    for (int k = 0; k < COUNT_OF(app->own_problem_options); k++) {
        if (value_given(arguments, app->own_problem_options[k]) != NULL) {
            return NULL;
        }
    }
    return app->default_case;
}

static Status apply(Request *request, const Arguments *arguments)
{
    const Case *from = &request->from;
    Label stated;

    request->based_on = starting_point(request->app, arguments);
    if (request->based_on != NULL) {
        TRY(load_case_or_file(request));
    }
    TRY(identify(request, &stated));
    for (int k = 0; k < arguments->count; k++) {
        arguments->assignments[k].setting->on_command_line = true;
        TRY(setting_parse(arguments->assignments[k].setting, arguments->assignments[k].value));
    }
    TRY(identify(request, &request->hash));

    request->as_stated =
        from->name != NULL &&
        strcasecmp(request->hash.text, from->hash != NULL ? from->hash : stated.text) == 0;
    request->frozen = request->as_stated && from->hash != NULL && from->version > 0;
    if (request->common.inject_fault && request->workload->corrupt == NULL) {
        return FAIL(STATUS_BAD_INPUT, "the task %s has no corrupt step, which --inject-fault needs",
                    request->workload->name);
    }
    return refuse_unused(request);
}

Status request_parse(Request *request, const App *app, int argc, char **argv)
{
    Arguments arguments = {.assignments = memory_small((size_t)argc, sizeof(Assignment))};

    *request = (Request){.app = app, .app_settings = memory_small(1, app->settings_size)};
    settings_add(&request->settings, COMMON_OPTIONS, &request->common);
    if (app->split_work != NULL) {
        settings_add(&request->settings, SPLITTING_OPTIONS, &request->common);
    }
    if (app->perturbs_input) {
        settings_add(&request->settings, PERTURBING_OPTIONS, &request->common);
    }
    settings_add(&request->settings, app->options, request->app_settings);

    Status status = scan(request, argv + 1, &arguments);
    if (status == STATUS_OK && request->ask == ASK_RUN) {
        status = apply(request, &arguments);
    } else if (status == STATUS_OK && request->ask == ASK_HELP) {
        /* Help shows the case's values, but is also given if the case cannot be read. */
        request->based_on = starting_point(app, &arguments);
        (void)(request->based_on != NULL ? load_case_or_file(request) : STATUS_OK);
    }
    free(arguments.assignments);
    return status;
}

bool job_option_given(const Job *job, const char *name)
{
    Setting *setting = NULL;

    return settings_find(job->options, name, &setting) == STATUS_OK &&
           (setting->on_command_line || setting->in_case_file);
}

void request_destroy(Request *request)
{
    settings_destroy(&request->settings);
    case_destroy(&request->from);
    free(request->app_settings);
}

/* The one of that name, else the back end's default; NULL if it has none. */
static const Variant *nearest_variant(const Request *request, Backend backend)
{
    const char *wanted = request->common.variant;
    const Variant *found = NULL;

    for (const Variant *each = request->workload->variants; each->name != NULL; each++) {
        found = each->backend == backend ? each : found;
        if (found == each && wanted != NULL && strcasecmp(wanted, each->name) == 0) {
            break;
        }
    }
    return found;
}

static Status refuse_variant(const Request *request, Backend backend)
{
    const char *wanted = request->common.variant;
    char names[MESSAGE_SIZE / 2] = "";

    for (const Variant *each = request->workload->variants; each->name != NULL; each++) {
        if (each->backend == backend) {
            snprintf(names + strlen(names), sizeof names - strlen(names), " %s", each->name);
        }
    }
    return FAIL(STATUS_BAD_INPUT, "the %s back end has no variant '%s'; it has:%s",
                backend_name(backend), wanted != NULL ? wanted : "", names);
}

Status request_variant(Request *request, Backend backend, Job *job)
{
    const char *wanted = request->common.variant;
    const Variant *variant = nearest_variant(request, backend);
    const Variant *on_cpu = nearest_variant(request, BACKEND_CPU);

    if (variant == NULL || (wanted != NULL && strcasecmp(wanted, variant->name) != 0)) {
        return refuse_variant(request, backend);
    }
    job->variant = variant;
    job->kernels[BACKEND_CPU] = on_cpu != NULL ? on_cpu->kernels : NULL;
    job->kernels[backend] = variant->kernels;
    replace_text(&request->common.variant, variant->name);
    return STATUS_OK;
}
