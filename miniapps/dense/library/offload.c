#include "dense/library/offload.h"

#include "gpu/survey.h"
#include "linalg/blacs.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { DEEPEST_PANEL = 4096, USUAL_THRESHOLD = 512 };
static const double MAX_BYTES = 16e9;

static struct {
    bool on_cpu, needs_gpu, reports;
    double threshold, budget;
} settings;

/* The lock guards all below it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool opened;
static Team team;
static TeamState team_state;
static Pipeline pipeline;

static pthread_mutex_t tally_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    double calls, flops;
} tally[ROUTINES][2];

static _Thread_local bool under_way;

static _Noreturn void stop(Status status)
{
    fprintf(stderr, "libassay_pblas: error: %s\n", failure_message());
    exit((int)status);
}

static double number_from(const char *name, double otherwise)
{
    const char *text = getenv(name);
    char *end = NULL;

    if (text == NULL || text[0] == '\0') {
        return otherwise;
    }
    const double number = strtod(text, &end);
    if (*end != '\0' || !(number >= 0)) {
        stop(FAIL(STATUS_BAD_INPUT, "%s must be a number, 0 or more, and is '%s'", name, text));
    }
    return number;
}

/* No MPI call can be made for this: only some of the program's ranks may be here. */
static int launchers_rank(const char *open_mpi, const char *mpich, const char *slurm)
{
    return (int)number_from(open_mpi, number_from(mpich, number_from(slurm, 0)));
}

static void print_report(void)
{
    static const char *const names[ROUTINES] = {"pdgemm", "pdsyrk", "dgemm"};
    const int rank = launchers_rank("OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID");

    for (int routine = 0; routine < ROUTINES; routine++) {
        fprintf(stderr,
                "libassay_pblas: rank %d: %-6s taken on the %s: %.0f calls, %.4g flop; passed on: "
                "%.0f calls, %.4g flop\n",
                rank, names[routine], settings.on_cpu ? "CPU" : "GPU", tally[routine][true].calls,
                tally[routine][true].flops, tally[routine][false].calls,
                tally[routine][false].flops);
    }
}

/* At the first call, so that launchers and shells that have the library loaded say nothing. */
static void read_settings(void)
{
    const char *backend = getenv("ASSAY_PBLAS_BACKEND");

    if (backend != NULL && backend[0] != '\0' && strcasecmp(backend, "auto") != 0) {
        settings.on_cpu = strcasecmp(backend, "cpu") == 0;
        settings.needs_gpu = strcasecmp(backend, "gpu") == 0;
        if (!settings.on_cpu && !settings.needs_gpu) {
            stop(FAIL(STATUS_BAD_INPUT, "ASSAY_PBLAS_BACKEND must be auto, gpu or cpu, and is '%s'",
                      backend));
        }
    }
    settings.threshold = number_from("ASSAY_PBLAS_THRESHOLD", USUAL_THRESHOLD);
    settings.budget = number_from("ASSAY_PBLAS_MEMORY", 0);
    settings.reports = number_from("ASSAY_PBLAS_REPORT", 0) != 0;
    if (settings.reports) {
        atexit(print_report);
    }
}

static void know_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, read_settings);
}

static Status open_gpu(void)
{
    const GpuSurvey survey = gpu_survey(
        launchers_rank("OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"));
    const GpuVerdict verdict = gpu_judge(&survey);

    if (verdict.state != GPU_USABLE) {
        return FAIL(STATUS_CANNOT_RUN, "cannot use a GPU: %s", verdict.cause);
    }
    /* The program, and other ranks, may want the card too. */
    settings.budget =
        settings.budget > 0 ? settings.budget : fmin(survey.free_bytes / 4, MAX_BYTES);
    return device_open_gpu(survey.index, &pipeline.worker);
}

/* Stops using the GPU, and prints the reason in failure_message() once. */
static void give_up_device(void)
{
    if (settings.needs_gpu) {
        stop(STATUS_CANNOT_RUN);
    }
    fprintf(stderr, "libassay_pblas: calls go to the original library: %s\n", failure_message());
    Device *cpu = pipeline.comm->device;
    pipeline_destroy(&pipeline);
    device_close(pipeline.worker);
    device_close(cpu);
    pipeline = (Pipeline){0};
}

static bool has_device(void)
{
    if (!opened) {
        opened = true;
        pipeline = (Pipeline){.comm = comm_create_on_cpu(&team, device_open_cpu()),
                              .deepest_panel = DEEPEST_PANEL,
                              .tuned = true};
        if (settings.on_cpu) {
            pipeline.worker = device_open_cpu();
            settings.budget = settings.budget > 0 ? settings.budget : MAX_BYTES;
        } else if (open_gpu() != STATUS_OK) {
            give_up_device();
        }
    }
    return pipeline.worker != NULL;
}

/* Does a process get as many flops for each element moved as in a square product of the threshold's
 * order? */
static bool pays(const Product *product)
{
    const double m = (double)divide_up(product->size[0], product->grid.parts[0]);
    const double n = (double)divide_up(product->size[1], product->grid.parts[1]);
    const double k = (double)product->size[2];

    return product->alpha != 0 && m * n * k > 0 &&
           3 * m * n * k >= settings.threshold * (m * n + m * k + n * k);
}

static bool run_on_team(const Product *product)
{
    pipeline.budget =
        team_allreduce_min(&team, has_device() && product_fits(product) ? settings.budget : 0);
    if (pipeline.budget == 0) {
        return false;
    }
    const bool prepared = pipeline_prepare(&pipeline, product) == STATUS_OK;
    if (!prepared) {
        give_up_device();
    }
    if (team_allreduce_min(&team, prepared) == 0) {
        return false;
    }
    /* Part of C may have been changed, so there is no way back. */
    if (pipeline_run(&pipeline, product) != STATUS_OK) {
        stop(STATUS_CANNOT_RUN);
    }
    return true;
}

bool offload_is_under_way(void)
{
    return under_way;
}

bool offload(const Product *product, int context)
{
    enum { CONTEXTS_COMMUNICATOR = 10 };
    const Processes *grid = &product->grid;
    const int size = grid->parts[0] * grid->parts[1];

    know_settings();
    /* One process need not wait for another thread, but a grid has to decide as one. */
    if (!pays(product) ||
        (size > 1 ? pthread_mutex_lock(&lock) : pthread_mutex_trylock(&lock)) != 0) {
        return false;
    }
    under_way = true;
    team = (Team){.rank = grid->place[0] * grid->parts[1] + grid->place[1],
                  .size = size,
                  .state = &team_state};
    if (size > 1) {
        /* A communicator of our own keeps these messages apart from those of BLACS. */
        int handle = 0;
        Cblacs_get(context, CONTEXTS_COMMUNICATOR, &handle);
        team = team_split(&(Team){.all = Cblacs2sys_handle(handle), .state = &team_state}, 0,
                          team.rank);
    }
    const bool done = run_on_team(product);
    if (size > 1) {
        team_free(&team);
    }
    under_way = false;
    pthread_mutex_unlock(&lock);
    return done;
}

void offload_count(Routine routine, bool taken, double flops)
{
    know_settings();
    if (settings.reports) {
        pthread_mutex_lock(&tally_lock);
        tally[routine][taken].calls++;
        tally[routine][taken].flops += flops;
        pthread_mutex_unlock(&tally_lock);
    }
}
