/* --help, made from the option tables. */
#include "harness/request.h"

#include "input/lines.h"

#include <stdlib.h>

static const char *placeholder(const Option *option)
{
    static const char *const names[] = {
        [OPTION_FLAG] = "",     [OPTION_INTEGER] = "N", [OPTION_REAL] = "X",
        [OPTION_TEXT] = "NAME", [OPTION_PATH] = "PATH", [OPTION_LIST] = "X,X,...",
    };
    return option->type == OPTION_CHOICE ? option->choices : names[option->type];
}

static void print_options(const Settings *settings, KeyKind kind, const char *heading)
{
    printf("\n%s\n", heading);
    for (int k = 0; k < settings->count; k++) {
        const Option *option = settings->list[k].option;
        char usage[64];
        if (option->kind != kind) {
            continue;
        }
        snprintf(usage, sizeof usage, "--%s %s", option->name, placeholder(option));
        printf("  %-26s %s", usage, text_or(option->help, ""));
        if (option->fallback != NULL) {
            printf(" [%s]", option->fallback);
        }
        if (option->tasks != NULL) {
            printf(" (task %s)", option->tasks);
        }
        putchar('\n');
    }
}

static void print_tasks(const App *app)
{
    printf("\nTasks (the first is the default):\n");
    for (const Workload *const *each = app->workloads; *each != NULL; each++) {
        printf("  %-26s %s\n", (*each)->name, text_or((*each)->about, ""));
        if (each[1] != NULL && each[1]->variants == (*each)->variants) {
            continue;
        }
        printf("\nTheir variants (the last for a back end is its default):\n");
        for (const Variant *variant = (*each)->variants; variant->name != NULL; variant++) {
            printf("  %s %-22s %s\n", backend_name(variant->backend), variant->name,
                   text_or(variant->about, ""));
        }
    }
}

void request_print_help(const Request *request)
{
    const App *app = request->app;
    char *cases = case_list(app->name);

    printf("Usage: assay-%s [CASE | FILE] [--key value]...\n\n%s\n\n", app->name,
           text_or(app->about, ""));
    printf("Cases: %s. With none, %s.\n", cases,
           text_or(app->default_case, "the options' defaults"));
    free(cases);
    print_options(&request->settings, KEY_PROBLEM,
                  "Problem keys (changing one makes the run a custom case):");
    print_options(&request->settings, KEY_TUNING, "Tuning keys:");
    print_tasks(app);
    printf(
        "\nExit status: 0 verified; 1 wrong answer; 2 bad input; 3 this machine cannot run it.\n");
}
