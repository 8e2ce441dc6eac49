#include "limits/limits.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/platform.h"
#include "output/cache.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 3, MIB = 1 << 20, MIN_COPY_MIB = 256 };

ProbeSizes limits_standard_sizes(const Machine *machine)
{
    const Team *team = machine->team;
    const bool gpu = machine->backend == BACKEND_GPU && !machine->gpu.stand_in;
    /* Twice the cache in each array, so that next to nothing is read from it. */
    const double cache_mib = team_allreduce_max(team, machine->placement.cache_bytes) / MIB;
    ProbeSizes sizes = {
        .copy_mib = gpu ? 1024 : (int64_t)fmax(MIN_COPY_MIB, 2 * cache_mib),
        .copy_passes = gpu ? 20 : 4,
        .fma_gflop = gpu ? 500 : 8,
        .dgemm_order = gpu ? 8192 : 2048,
        .dgemm_passes = gpu ? 12 : 1,
        .transfer_mib = 256,
        .message_mib = 16,
        .round_trips = 1000,
    };

    /* Verification keeps a copy on the host, so both memories bound the sizes. */
    double room = platform_free_memory() / team->node_size;
    if (gpu && machine->device != NULL) {
        room = fmin(room, machine->gpu.free_bytes / machine->sharers);
    }
    room = team_allreduce_min(team, room);
    const double sharers = team_allreduce_min(team, machine->sharers);
    while (sizes.copy_mib > 16 && 6.0 * (double)sizes.copy_mib * MIB / sharers > room) {
        sizes.copy_mib /= 2;
    }
    while (sizes.dgemm_order > 256 &&
           12 * sizeof(double) * pow((double)sizes.dgemm_order, 2) > room) {
        sizes.dgemm_order /= 2;
    }
    return sizes;
}

json_t *limits_to_json(const Limits *limits)
{
    json_t *object = json_object();

    for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        json_object_set_new(object, limit_probes[limit]->name, number_to_json(limits->rate[limit]));
    }
    json_object_set_new(object, "date", json_string(limits->date.text));
    return object;
}

/* ---- The cache: a small file for each rank, so that many jobs can write to it at once */

/* Whatever changes the limits of a rank. */
static json_t *cache_key(const Machine *machine)
{
    const bool gpu = machine->backend == BACKEND_GPU;

    return MAKE_OBJECT({"host", text_to_json(machine->team->host)},
                       {"backend", json_string(backend_name(machine->backend))},
                       {"device", text_to_json(gpu ? machine->gpu.uuid : machine->placement.cpu)},
                       {"node_rank", json_integer(machine->team->node_rank)},
                       {"node_ranks", json_integer(machine->team->node_size)},
                       {"sharers", json_integer(machine->sharers)},
                       {"threads", json_integer(gpu ? 0 : machine->placement.threads)},
                       {"build", json_string(ASSAY_CPU_BUILD)});
}

static bool load(const Machine *machine, const char *cache, Limits *limits)
{
    json_t *key = cache_key(machine);
    char *path = cache_path(cache, "limits", key);
    json_t *entry = json_load_file(path, 0, NULL);
    bool whole = true;

    for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        limits->rate[limit] = member_number(entry, limit_probes[limit]->name);
        whole = whole && limits->rate[limit] > 0;
    }
    snprintf(limits->date.text, sizeof limits->date.text, "%.20s", member_text(entry, "date"));
    limits->excess = fmax(member_number(entry, "excess"), 0);
    json_decref(entry);
    json_decref(key);
    free(path);
    return whole;
}

Status limits_store(const Machine *machine, const char *cache, const Limits *limits)
{
    json_t *key = cache_key(machine);
    char *path = cache_path(cache, "limits", key);
    json_t *entry = limits_to_json(limits);

    json_object_set_new(entry, "excess", number_to_json(limits->excess));
    json_object_set_new(entry, "for", key);
    const Status status = cache_store(path, entry);
    json_decref(entry);
    free(path);
    return status;
}

/* ---- Measuring */

const ProbeKernels *limits_tuned_kernels(Backend backend)
{
#if ASSAY_HAVE_GPU
    if (backend == BACKEND_GPU) {
        return &probe_kernels_gpu_tuned;
    }
#endif
    (void)backend;
    return &probe_kernels_cpu_tuned;
}

/* The other ranks may be waiting for this one, so a failure ends the job. */
static void run_or_abort(Probe *probe, Phases *phases)
{
    probe_reset(probe);
    const Status status = probe_run(probe, phases);
    if (status != STATUS_OK) {
        team_abort(probe->machine->team, status);
    }
}

static Status verify(const Probe *probe)
{
    Check check;

    TRY(probe_verify(probe, &check));
    if (!check_passed(&check)) {
        return FAIL(STATUS_WRONG_ANSWER,
                    "the %s probe gave a wrong answer (error %.2g, tolerance %.2g): suspect the "
                    "hardware or its libraries",
                    check.name, check.error, check.tolerance);
    }
    return STATUS_OK;
}

static Status measure(Probe *probe, double *rate)
{
    const Team *team = probe->machine->team;

    TRY(team_agree(team, probe_create(probe)));
    Phases *phases = phases_create(probe->machine->device, SAMPLES);
    run_or_abort(probe, phases);
    for (int sample = 0; sample < SAMPLES; sample++) {
        phases_start_sample(phases);
        run_or_abort(probe, phases);
        phases_stop_sample(phases);
    }
    *rate = probe_rate(probe, phases);
    phases_destroy(phases);
    return team_agree(team, verify(probe));
}

static Status measure_all(const Machine *machine, ProbeSizes sizes, Progress *progress,
                          Limits *limits)
{
    for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        Probe probe = {.kind = limit_probes[limit],
                       .machine = machine,
                       .kernels = limits_tuned_kernels(machine->backend),
                       .sizes = sizes};
        progress_stage(progress, "measuring this machine's limits: %s", probe.kind->name);
        const Status status = measure(&probe, &limits->rate[limit]);
        probe_destroy(&probe);
        TRY(status);
    }
    limits->date = units_now(ISO_8601);
    limits->excess = 0;
    return STATUS_OK;
}

Status limits_obtain(const Machine *machine, const char *cache, Progress *progress, Limits *limits)
{
    if (!team_allreduce_and(machine->team, load(machine, cache, limits))) {
        TRY(measure_all(machine, limits_standard_sizes(machine), progress, limits));
        /* A home folder that cannot be written only means measuring again next time. */
        (void)limits_store(machine, cache, limits);
    }
    return STATUS_OK;
}

void limits_measure_again(const Machine *machine, Progress *progress, Limits *limits)
{
    Machine now = *machine;
    Limits fresh;

    if (machine->backend == BACKEND_GPU) {
        now.gpu = gpu_survey(machine->gpu.index);
    }
    /* Arrays that have shrunk to fit beside the run would measure the cache. */
    const ProbeSizes sizes = limits_standard_sizes(&now);
    if (sizes.copy_mib >= MIN_COPY_MIB && measure_all(&now, sizes, progress, &fresh) == STATUS_OK) {
        for (int limit = 0; limit < LIMIT_COUNT; limit++) {
            limits->rate[limit] = fmax(limits->rate[limit], fresh.rate[limit]);
        }
        limits->date = fresh.date;
    }
}
