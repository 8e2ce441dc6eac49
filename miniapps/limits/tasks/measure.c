#include "limits/tasks/measure.h"

#include "base/memory.h"
#include "limits/method/link_probes.h"

#include <math.h>
#include <stdlib.h>

static const Variant variants[] = {
    {.name = "plain",
     .backend = BACKEND_CPU,
     .kernels = &probe_kernels_cpu_plain,
     .about = "copies with ordinary stores"},
    {.name = "tuned",
     .backend = BACKEND_CPU,
     .kernels = &probe_kernels_cpu_tuned,
     .about = "copies past the cache"},
#if ASSAY_HAVE_GPU
    {.name = "plain",
     .backend = BACKEND_GPU,
     .kernels = &probe_kernels_gpu_plain,
     .about = "copies 8 bytes a thread"},
    {.name = "tuned",
     .backend = BACKEND_GPU,
     .kernels = &probe_kernels_gpu_tuned,
     .about = "copies 16 bytes a thread"},
#endif
    {0},
};

/* Returns whether the sizes are enough to reach the limits. */
static bool complete_sizes(ProbeSizes *sizes, ProbeSizes standard)
{
    int64_t *const counts[] = {&sizes->copy_mib,     &sizes->copy_passes,  &sizes->dgemm_order,
                               &sizes->dgemm_passes, &sizes->transfer_mib, &sizes->message_mib,
                               &sizes->round_trips};
    const int64_t standards[] = {standard.copy_mib,     standard.copy_passes,  standard.dgemm_order,
                                 standard.dgemm_passes, standard.transfer_mib, standard.message_mib,
                                 standard.round_trips};

    for (int k = 0; k < COUNT_OF(counts); k++) {
        *counts[k] = *counts[k] > 0 ? *counts[k] : standards[k];
    }
    sizes->fma_gflop = isnan(sizes->fma_gflop) ? standard.fma_gflop : sizes->fma_gflop;
    return sizes->copy_mib >= standard.copy_mib && sizes->copy_passes >= standard.copy_passes &&
           sizes->fma_gflop >= standard.fma_gflop && sizes->dgemm_order >= standard.dgemm_order &&
           sizes->dgemm_passes >= standard.dgemm_passes;
}

static void list_probes(Job *job, int64_t ranks)
{
    Measurement *measurement = job->state;
    const bool gpu = job->machine->backend == BACKEND_GPU;
    const ProbeKind *const kinds[MAX_PROBES] = {
        limit_probes[LIMIT_MEMORY],
        limit_probes[LIMIT_FP64],
        limit_probes[LIMIT_FP32],
        limit_probes[LIMIT_DGEMM],
        gpu ? &probe_host_to_device : NULL,
        gpu ? &probe_device_to_host : NULL,
        &probe_launch_latency,
        ranks > 1 ? &probe_mpi_latency : NULL,
        ranks > 1 ? &probe_mpi_bandwidth : NULL,
    };

    for (int k = 0; k < MAX_PROBES; k++) {
        if (kinds[k] != NULL) {
            measurement->probes[measurement->count++] = (Probe){
                .kind = kinds[k], .machine = job->machine, .sizes = settings_of(job)->sizes};
        }
    }
}

static void estimate_memory(const Job *job, Plan *plan)
{
    const Measurement *measurement = job->state;
    double largest = 0;

    for (int k = 0; k < measurement->count; k++) {
        const Probe *probe = &measurement->probes[k];
        const ProbeShape shape = probe->kind->shape(&probe->sizes, job->machine->sharers);
        const double input = (double)shape.inputs * sizeof(double);
        const double output = (double)shape.outputs * sizeof(double);
        *(shape.input_kind == MEMORY_PINNED ? &plan->host_bytes : &plan->device_bytes) += input;
        *(shape.output_kind == MEMORY_PINNED ? &plan->host_bytes : &plan->device_bytes) += output;
        plan->host_bytes += 2.0 * (double)shape.message * sizeof(double);
        largest = fmax(largest, input + output);
    }
    plan->host_bytes += largest; /* to verify in */
}

static Status plan(Job *job, Plan *plan)
{
    Measurement *measurement = job->state;
    ProbeSizes *sizes = &settings_of(job)->sizes;

    if (job->common->fields) {
        return FAIL(STATUS_BAD_INPUT, "the probes have no fields to store");
    }
    measurement->full_size = complete_sizes(sizes, limits_standard_sizes(job->machine));
    list_probes(job, plan->ranks);
    estimate_memory(job, plan);
    snprintf(plan->problem, PLAN_TEXT, "%d probes of the %s", measurement->count,
             job->machine->backend == BACKEND_GPU ? "GPU" : "CPU");
    snprintf(plan->decomposition, PLAN_TEXT,
             "all ranks run each probe at once; a value is the slowest rank's");
    snprintf(plan->work, PLAN_TEXT, "%s copied and %s for each rank",
             units_si(0x1p21 * (double)sizes->copy_mib * (double)sizes->copy_passes, "B").text,
             units_si(2e9 * sizes->fma_gflop +
                          2 * pow((double)sizes->dgemm_order, 3) * (double)sizes->dgemm_passes,
                      "flop")
                 .text);
    return STATUS_OK;
}

static Status setup(Job *job)
{
    Measurement *measurement = job->state;

    for (int k = 0; k < measurement->count; k++) {
        measurement->probes[k].kernels = job->variant->kernels;
        TRY(probe_create(&measurement->probes[k]));
    }
    return STATUS_OK;
}

static Status reset(Job *job)
{
    Measurement *measurement = job->state;

    for (int k = 0; k < measurement->count; k++) {
        probe_reset(&measurement->probes[k]);
    }
    return STATUS_OK;
}

static Status run(Job *job, double *bytes)
{
    Measurement *measurement = job->state;

    for (int k = 0; k < measurement->count; k++) {
        TRY(probe_run(&measurement->probes[k], job->phases));
    }
    *bytes = team_allreduce_sum(job->team, measurement->probes[LIMIT_MEMORY].work.bytes);
    return STATUS_OK;
}

/* A sum of logarithms, so that the probes weigh alike whatever the size of their numbers. */
static Status checksum(Job *job, double *sum)
{
    const Measurement *measurement = job->state;

    *sum = 0;
    for (int k = 0; k < measurement->count; k++) {
        const Probe *probe = &measurement->probes[k];
        *sum += log1p(device_absolute_sum(job->device, probe->output, probe->shape.outputs));
    }
    return device_status(job->device);
}

static Status corrupt(Job *job)
{
    const Probe *copy = &state_of(job)->probes[LIMIT_MEMORY];
    return job_corrupt(job, copy->output + copy->shape.outputs / 2);
}

/* A probe that declares no work measures a latency. */
static void report_probe(Job *job, const Probe *probe)
{
    const char *name = probe->kind->name;
    const bool latency = probe->work.flops + probe->work.bytes == 0;
    const char *unit = latency ? "s" : probe->work.flops > 0 ? "flop/s" : "B/s";
    const double mine =
        latency ? phases_median_seconds(job->phases, name) / (double)probe->sizes.round_trips
                : probe_rate(probe, job->phases);
    double *ranks = team_allgather(job->team, &mine, sizeof mine);
    double slowest = mine;

    for (int rank = 0; rank < job->team->size; rank++) {
        slowest = latency ? fmax(slowest, ranks[rank]) : fmin(slowest, ranks[rank]);
    }
    report_value(&job->report, name, slowest);
    report_unit(&job->report, name, unit);
    if (job->team->size > 1) {
        char *list_name = memory_printf("%s_by_rank", name);
        report_list(&job->report, list_name, ranks, job->team->size);
        report_unit(&job->report, list_name, unit);
        free(list_name);
    }
    free(ranks);
}

static Status verify(Job *job)
{
    const Measurement *measurement = job->state;

    for (int k = 0; k < measurement->count; k++) {
        Check check;
        TRY(probe_verify(&measurement->probes[k], &check));
        report_check(&job->report, check);
        report_probe(job, &measurement->probes[k]);
    }
    for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        job->limits.rate[limit] = probe_rate(&measurement->probes[limit], job->phases);
    }
    job->limits.date = units_now(ISO_8601);
    if (job->team->size == 1) {
        report_note(&job->report, "MPI is measured on two ranks or more");
    }
    return STATUS_OK;
}

static Status refresh_cache(Job *job, Result *result)
{
    const bool tuned = job->variant->kernels == limits_tuned_kernels(job->machine->backend);

    (void)result;
    if (!state_of(job)->full_size || !tuned || job->common->warmup == 0) {
        report_note(&job->report,
                    "these settings may not reach the limits, so the cached ones are kept; "
                    "assay-limits with no arguments refreshes them");
    } else if (report_verified(&job->report)) {
        const Status stored = limits_store(job->machine, job->common->limits_cache, &job->limits);
        report_note(&job->report, "%s",
                    team_agree(job->team, stored) == STATUS_OK
                        ? "the other mini-apps are now judged against these limits"
                        : failure_message());
    }
    return STATUS_OK;
}

static void destroy(Job *job)
{
    Measurement *measurement = job->state;

    for (int k = 0; k < measurement->count && job->device != NULL; k++) {
        probe_destroy(&measurement->probes[k]);
    }
}

const Workload task_measure = {
    .name = "measure",
    .about = "run every probe",
    .figure = "copy bandwidth",
    .unit = "B/s",
    .figure_phase = "copy",
    .variants = variants,
    .plan = plan,
    .setup = setup,
    .reset = reset,
    .run = run,
    .checksum = checksum,
    .checksum_tolerance = 1e-13, /* a threaded BLAS may add in another order */
    .corrupt = corrupt,
    .verify = verify,
    .write = refresh_cache,
    .destroy = destroy,
};
