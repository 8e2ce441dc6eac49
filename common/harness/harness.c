/* A run from start to end: ask, plan, set up, repeat, verify, write, print. */
#include "base/json.h"
#include "base/memory.h"
#include "build_info.h"
#include "harness/agreement.h"
#include "harness/contract.h"
#include "harness/devices.h"
#include "harness/summary.h"
#include "input/lines.h"
#include "output/table.h"
#include "parallel/launch.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    Request request;
    Machine machine;
    Job job;
    Plan plan;
    Samples samples;
} Run;

static void print_summary(const Run *run, json_t *summary, void (*as_table)(json_t *))
{
    if (run->request.common.json) {
        print_json(summary);
    } else {
        as_table(summary);
    }
    fflush(stdout);
}

static Status make_plan(Run *run)
{
    const Team *team = run->job.team;
    const Case *from = &run->request.from;

    if (from->hash != NULL && !run->request.as_stated) {
        report_note(
            &run->job.report,
            "this is not the frozen case %s (hash %s, not %s), so its stored values do not apply",
            from->name, run->request.hash.text, from->hash);
    }
    TRY(team_agree(team, run->request.workload->plan(&run->job, &run->plan)));
    run->plan.host_bytes = team_allreduce_max(team, run->plan.host_bytes);
    run->plan.device_bytes = team_allreduce_max(team, run->plan.device_bytes);
    return agreement_on_plan(team, &run->plan);
}

/* Plans for a machine that may not be this one, so a GPU need not be here. */
static Status dry_run(Run *run)
{
    const CommonSettings *common = &run->request.common;

    (void)machine_choose_backend((BackendChoice)common->backend, &run->machine.gpu,
                                 &run->machine.backend);
    if (common->variant != NULL) {
        TRY(request_variant(&run->request, run->machine.backend, &run->job));
    }
    run->machine.sharers = 1;
    run->plan.ranks = common->ranks > 0 ? common->ranks : run->job.team->size;
    TRY(make_plan(run));
    if (run->job.team->rank == 0) {
        json_t *summary = summary_of_dry_run(&run->job, &run->request, &run->plan);
        print_summary(run, summary, table_print_dry_run);
        json_decref(summary);
    }
    return STATUS_OK;
}

/* Unique across the nodes and jobs that share a folder. */
static void name_output(Run *run)
{
    const Request *request = &run->request;
    const char *host = run->job.team->host;

    run->request.common.output = memory_printf("assay-%s-%s-%s-%.*s-%d.h5", request->app->name,
                                               request->frozen ? request->from.name : "custom",
                                               units_now("%Y%m%dT%H%M%S").text,
                                               (int)strcspn(host, "./"), host, (int)getpid());
    team_broadcast_text(run->job.team, &run->request.common.output);
}

static void note_machine(Run *run)
{
    const Machine *machine = &run->machine;
    const Placement *placement = &machine->placement;
    const bool on_cpu = machine->backend == BACKEND_CPU;

    if (on_cpu && run->request.common.backend == CHOOSE_AUTO) {
        report_note(&run->job.report, "running on the CPU, because %s",
                    gpu_judge(&machine->gpu).cause);
    }
    if (on_cpu && placement_is_starved(placement, machine->team->node_size)) {
        report_note(&run->job.report, "the launcher has bound this rank to CPUs %s of %d cores; %s",
                    placement->cpus, placement->node_cores, PLACEMENT_FIX);
    }
    if (!on_cpu && machine->gpu.stand_in) {
        report_note(&run->job.report, "the CPU is standing in for a GPU: this tests the GPU's "
                                      "kernels, but its times say nothing of a GPU");
    }
    if (!on_cpu && machine->sharers > 1) {
        report_note(&run->job.report, "%d ranks share a GPU, and take turns on it",
                    machine->sharers);
    }
    if (run->request.common.inject_fault) {
        report_note(&run->job.report, "--inject-fault has corrupted one element of the output");
    }
    if (run->request.common.perturb != PERTURB_NONE) {
        report_note(&run->job.report, "--perturb has changed the input");
    }
}

/* Everything that can be refused is refused here, before any work. */
static Status prepare(Run *run)
{
    CommonSettings *common = &run->request.common;
    Job *job = &run->job;

    if (common->ranks > 0 && common->ranks != job->team->size) {
        return FAIL(STATUS_BAD_INPUT,
                    "--ranks is for --dry-run; to run on %lld ranks, start with mpirun -n %lld",
                    (long long)common->ranks, (long long)common->ranks);
    }
    const char *emulation = device_forbid_fp64_emulation();
    TRY(machine_open(&run->machine));
    if (emulation != NULL && run->machine.backend == BACKEND_GPU) {
        report_note(&job->report, "%s has been set to 0: the run must use true FP64", emulation);
    }
    TRY(request_variant(&run->request, run->machine.backend, job));
    job->device = run->machine.device;
    job->comm = run->machine.comm;
    common->threads = run->machine.placement.threads;
    common->ranks = job->team->size;
    note_machine(run);

    if (common->output == NULL) {
        name_output(run);
    }
    TRY(output_check(job->team, common->output, common->overwrite));
    run->plan.ranks = job->team->size;
    TRY(make_plan(run));
    TRY(output_check_against_inputs(job->team));
    const double root_share = run->plan.root_bytes / job->team->node_size;
    return machine_check_memory(&run->machine, run->plan.host_bytes + root_share,
                                run->plan.device_bytes);
}

/* The summary is printed even if it cannot be saved. */
static Status save_and_print(Run *run)
{
    Job *job = &run->job;
    const Workload *workload = run->request.workload;
    json_t *summary = NULL;
    Result result;

    Status saved = result_begin(&result, job->team, job->common->output, job->common->overwrite);
    const Status written = saved == STATUS_OK && workload->write != NULL
                               ? team_agree(job->team, workload->write(job, &result))
                               : STATUS_OK;
    json_t *ranks = team_gather_json(job->team, summary_of_rank(job, &run->samples));
    if (job->team->rank == 0) {
        summary = summary_of_run(job, &run->request, &run->plan, &run->samples, ranks);
    }
    if (saved == STATUS_OK) {
        saved = result_finish(&result, summary, ranks);
    }
    progress_clear(&job->progress);
    if (job->team->rank == 0) {
        if (saved != STATUS_OK) {
            json_object_set_new(json_object_get(summary, "parameters"), "output", json_null());
        }
        print_summary(run, summary, table_print_run);
    }
    json_decref(summary);
    json_decref(ranks);
    return saved != STATUS_OK ? saved : written;
}

/* The timed repetitions and their checks, from a clean record. */
static Status time_and_verify(Run *run)
{
    Job *job = &run->job;

    samples_destroy(&run->samples);
    json_array_clear(job->report.checks);
    phases_clear(job->phases);
    TRY(samples_take(&run->samples, job, run->request.workload));
    devices_report(job, run->request.app->split_work);
    return samples_verify(&run->samples, job, &run->request);
}

static Status set_up_and_measure(Run *run)
{
    Job *job = &run->job;
    const Workload *workload = run->request.workload;
    const Status status = workload->setup != NULL ? workload->setup(job) : STATUS_OK;

    TRY(team_agree(job->team, job_abort_on_local_failure(job, status)));
    do {
        TRY(time_and_verify(run));
    } while (!report_verified(&job->report) && !job->common->inject_fault &&
             workload->refine != NULL && workload->refine(job));
    return STATUS_OK;
}

/* The plan decides whether a run is refused, so it must not promise too little. The allowance is
 * for small tables, which plans leave out. The tests fail on this note. */
static void compare_peak_with_plan(Run *run)
{
    const double allowance = 1 << 20;
    const double peak = team_allreduce_max(run->job.team, (double)run->samples.device_bytes);
    if (peak > run->plan.device_bytes + allowance && !run->plan.is_lower_bound) {
        report_note(&run->job.report, "a rank held %s of device memory, more than the planned %s",
                    units_si(peak, "B").text, units_si(run->plan.device_bytes, "B").text);
    }
}

static Status full_run(Run *run)
{
    Job *job = &run->job;

    TRY(prepare(run));
    if (!run->request.app->measures_limits) {
        TRY(devices_obtain_limits(job));
    }
    device_restart_peak(job->device); /* measuring the limits is not part of the run */
    job->phases = phases_create(job->device, (int)job->common->repeat);
    progress_stage(&job->progress, "setting up");
    job->team->state->device = job->device;
    job->team->state->failure_agreed = false;
    const Status status = set_up_and_measure(run);
    job->team->state->device = NULL;
    TRY(status);
    run->samples.device_bytes = device_peak_bytes(job->device);
    compare_peak_with_plan(run);
    if (!run->request.app->measures_limits && report_verified(&job->report)) {
        devices_review_limits(job);
    }

    const Status saved = save_and_print(run);
    if (!report_verified(&job->report)) {
        const json_t *check = report_first_failure(&job->report);
        const char *where = member_text(check, "where");
        return FAIL(STATUS_WRONG_ANSWER, "verification failed: %s%s%s%s%s",
                    check != NULL ? member_text(check, "name") : "the task made no check",
                    where[0] != '\0' ? ": " : "", where, saved != STATUS_OK ? ", and " : "",
                    saved != STATUS_OK ? failure_message() : "");
    }
    return saved;
}

static Status run_workload(Run *run, const Team *team)
{
    Job *job = &run->job;

    *job = (Job){
        .common = &run->request.common,
        .options = &run->request.settings,
        .settings = run->request.app_settings,
        .state = memory_small(1, run->request.app->state_size),
        .team = team,
        .machine = &run->machine,
        .progress = progress_start(team->rank == 0),
        .report = report_create(team),
    };
    const Status status = job->common->dry_run ? dry_run(run) : full_run(run);

    progress_clear(&job->progress);
    if (run->request.workload->destroy != NULL) {
        run->request.workload->destroy(job);
    }
    samples_destroy(&run->samples);
    phases_destroy(job->phases);
    report_destroy(&job->report);
    machine_close(&run->machine);
    free(job->state);
    return status;
}

static Status answer(Run *run, const Team *team)
{
    Request *request = &run->request;
    const App *app = request->app;
    MachineConfig config;

    TRY(agreement_on_request(team, request));
    TRY(devices_configure(request, team, &config));
    run->machine = machine_survey(team, config);
    if (app->wants_command != NULL && app->wants_command(request->app_settings)) {
        return app->command(&run->machine, &request->common);
    }
    return run_workload(run, team);
}

static void print_error(const App *app, const Team *team)
{
    /* Open MPI 5 forwards output in chunks, and moves a line that straddles two of them to standard
     * error if something arrives there meanwhile. So let a summary get through first. */
    const struct timespec moment = {.tv_nsec = 200000000};

    if (team->size > 1) {
        nanosleep(&moment, NULL);
    }
    fprintf(stderr, "assay-%s: error: %s\n", text_or(app->name, "app"), failure_message());
}

/* These need no MPI, whose start is slow and can fail. */
static void print_help_or_version(const Request *request)
{
    if (request->ask == ASK_HELP) {
        request_print_help(request);
    } else {
        printf("assay-%s %s (%s)\n", request->app->name, ASSAY_VERSION, assay_revision);
    }
}

int harness_main(const App *app, int argc, char **argv)
{
    const Launch launch = launch_detect();
    Run run = {.request.app = app};
    Status status = contract_check(app);

    status = status == STATUS_OK ? request_parse(&run.request, app, argc, argv) : status;
    if (status == STATUS_OK && run.request.ask != ASK_RUN) {
        if (launch.rank == 0) {
            print_help_or_version(&run.request);
        }
        request_destroy(&run.request);
        return STATUS_OK;
    }
    launch_bind_symbols_now(&launch, argv);
    h5_start();
    Team team = team_start(&argc, &argv);
    status =
        team_agree(&team, status == STATUS_OK ? launch_check_size(&launch, team.size) : status);
    if (status == STATUS_OK) {
        status = answer(&run, &team);
    }
    if (status != STATUS_OK && team.rank == 0) {
        print_error(app, &team);
    }
    fflush(stdout);
    request_destroy(&run.request);
    /* A launcher kills every rank when the first exits with an error, so rank 0 must be done. */
    team_barrier(&team);
    team_finish(&team);
    return (int)status;
}
