#include "harness/sampling.h"

#include "base/json.h"
#include "base/memory.h"
#include "timing/energy.h"
#include "timing/statistics.h"

#include <math.h>
#include <stdlib.h>

Status job_abort_on_local_failure(Job *job, Status status)
{
    const bool cut_off = team_is_cut_off(job->team);

    /* Whatever else has gone wrong follows from the device's failure. */
    status = cut_off ? device_status(job->device) : status;
    if (status == STATUS_CANNOT_RUN && job->team->size > 1 &&
        (cut_off || !job->team->state->failure_agreed)) {
        progress_clear(&job->progress);
        team_abort(job->team, status);
    }
    return status;
}

Status job_corrupt(const Job *job, double *element)
{
    double value = 0;

    TRY(device_copy_now(job->device, &value, element, sizeof value));
    value += copysign(1 + fabs(value), value);
    return device_copy_now(job->device, element, &value, sizeof value);
}

/* NVML's energy counter moves in steps of about 0.1 s, so it cannot tell a shorter region from the
 * resets around it. The power is then that of the whole series, if the regions nearly fill it. */
static const double SHORTEST_METERED_SECONDS = 0.25;
static const double MIN_TIMED_SHARE = 0.75;

/* Asking a card for its clocks takes long enough to let it idle between short repetitions. */
static const double SECONDS_BETWEEN_READINGS = 0.1;

/* One repetition. With a meter, it also measures the energy of the timed region. */
static Status repeat_once(Job *job, const Workload *workload, Status (*run)(Job *, double *),
                          bool timed, EnergyMeter *meter, double *seconds, double *work)
{
    TRY(workload->reset != NULL ? workload->reset(job) : STATUS_OK);
    TRY(device_wait(job->device));
    if (meter != NULL) {
        team_barrier(job->team);
        energy_resume(meter, wall_seconds());
    }
    team_barrier(job->team);
    if (timed) {
        phases_start_sample(job->phases);
    }

    job->team->state->traffic = (Traffic){0};
    hybrid_clear_tallies(job->machine->hybrid);
    const double start = wall_seconds();
    TRY(run(job, work));
    TRY(device_wait(job->device));
    *seconds = wall_seconds() - start;

    if (meter != NULL) {
        team_barrier(job->team);
        energy_poll(meter, wall_seconds());
    }
    if (timed) {
        phases_stop_sample(job->phases);
    }
    return STATUS_OK;
}

static Status take_checksum(Job *job, const Workload *workload, double *sum)
{
    *sum = NAN;
    return workload->checksum != NULL ? workload->checksum(job, sum) : STATUS_OK;
}

/* The work over the median time of the slowest rank. */
static double rate_of(const Job *job, const double *seconds, double work)
{
    const int repeat = (int)job->common->repeat;
    double *slowest = memory_small((size_t)repeat, sizeof *slowest);

    for (int k = 0; k < repeat; k++) {
        slowest[k] = team_allreduce_max(job->team, seconds[k]);
    }
    const double median = statistics_estimate(slowest, repeat).median;
    free(slowest);
    return work / median;
}

static Status time_baseline(Samples *samples, Job *job, const Workload *workload)
{
    double work = 0;

    progress_stage(&job->progress, "timing the bare library");
    for (int k = -(int)larger(job->common->warmup, 1); k < job->common->repeat; k++) {
        TRY(repeat_once(job, workload, workload->baseline, false, NULL,
                        &samples->seconds[larger(k, 0)], &work));
    }
    report_value(&job->report, "baseline_rate", rate_of(job, samples->seconds, work));
    report_unit(&job->report, "baseline_rate", workload->unit);
    return STATUS_OK;
}

static void watch_gpu(GpuReading *worst, const Monitor *monitor, bool first)
{
    const GpuReading reading = monitor_read(monitor);
    const unsigned long long throttle_bits = worst->throttle_bits | reading.throttle_bits;

    if (first || reading.processor_hertz < worst->processor_hertz) {
        *worst = reading;
    }
    worst->throttle_bits = throttle_bits;
}

static EnergyMeter meter_for(const Job *job, Monitor *const *monitors)
{
    EnergyMeter meter = {.rapl_folder = job->team->node_rank == 0 ? RAPL_FOLDER : NULL};

    for (int index = 0; index <= job->machine->helpers; index++) {
        const Machine *each = machine_at(job->machine, index);
        if (each->backend == BACKEND_GPU && each->leads_sharers) {
            meter.gpu[meter.gpus++] = monitors[index];
        }
    }
    return meter;
}

static Status repeat_timed(Samples *samples, Job *job, const Workload *workload,
                           Monitor *const *monitors)
{
    const int repeat = (int)job->common->repeat;
    EnergyMeter regions = meter_for(job, monitors);
    EnergyMeter series = regions;
    bool long_regions = true;
    double timed_seconds = 0;

    energy_resume(&series, wall_seconds());
    for (int k = 0; k < repeat; k++) {
        progress_stage(&job->progress, "repetition %d of %d", k + 1, repeat);
        TRY(repeat_once(job, workload, workload->run, true, long_regions ? &regions : NULL,
                        &samples->seconds[k], &samples->work));
        samples->traffic = job->team->state->traffic;
        if (k == 0 || k == repeat - 1 || wall_seconds() - series.time > SECONDS_BETWEEN_READINGS) {
            for (int index = 0; index <= job->machine->helpers; index++) {
                watch_gpu(&samples->gpu[index], monitors[index], k == 0);
            }
            energy_poll(&series, wall_seconds());
        }
        const double slowest = team_allreduce_max(job->team, samples->seconds[k]);
        timed_seconds += slowest;
        long_regions = long_regions && slowest >= SHORTEST_METERED_SECONDS;
        TRY(take_checksum(job, workload, &samples->checksums[k]));
    }
    samples->energy =
        long_regions ||
                team_allreduce_and(job->team, timed_seconds >= MIN_TIMED_SHARE * series.seconds)
            ? energy_of(long_regions ? &regions : &series, job->team, timed_seconds / repeat)
            : json_null();
    return STATUS_OK;
}

static Status repeat_all(Samples *samples, Job *job, const Workload *workload,
                         Monitor *const *monitors)
{
    if (workload->baseline != NULL) {
        TRY(time_baseline(samples, job, workload));
    }
    for (int k = 0; k < job->common->warmup; k++) {
        progress_stage(&job->progress, "warm-up %d of %d", k + 1, (int)job->common->warmup);
        TRY(repeat_once(job, workload, workload->run, false, NULL, &samples->seconds[0],
                        &samples->work));
    }
    TRY(repeat_timed(samples, job, workload, monitors));
    if (workload->baseline != NULL) {
        report_value(&job->report, "baseline_ratio",
                     rate_of(job, samples->seconds, samples->work) /
                         member_number(job->report.values, "baseline_rate"));
    }
    return STATUS_OK;
}

Status samples_take(Samples *samples, Job *job, const Workload *workload)
{
    Monitor *monitors[MAX_DEVICES] = {NULL};

    for (int index = 0; index <= job->machine->helpers; index++) {
        const Machine *each = machine_at(job->machine, index);
        monitors[index] = each->backend == BACKEND_GPU ? monitor_open(&each->gpu) : NULL;
    }
    samples->seconds = memory_small((size_t)job->common->repeat, sizeof(double));
    samples->checksums = memory_small((size_t)job->common->repeat, sizeof(double));
    const Status status = repeat_all(samples, job, workload, monitors);
    for (int index = 0; index < MAX_DEVICES; index++) {
        monitor_close(monitors[index]);
    }
    return job_abort_on_local_failure(job, status);
}

static Status check_repetitions(const Samples *samples, Job *job, const Workload *workload)
{
    Check check = {.name = "repetitions",
                   .reason = "each repetition's checksum against that of the verified output"};
    double verified = NAN;

    if (workload->checksum == NULL) {
        if (job->common->repeat > 1) {
            report_note(&job->report, "this task has no checksum, so only its last repetition is "
                                      "verified");
        }
        return STATUS_OK;
    }
    TRY(workload->checksum(job, &verified));
    for (int k = 0; k < job->common->repeat; k++) {
        check_compare(&check, samples->checksums[k], verified,
                      (Tolerance){.relative = workload->checksum_tolerance});
    }
    report_check(&job->report, check);
    return STATUS_OK;
}

static void check_stored_values(Report *report, json_t *expected)
{
    const char *value = NULL;
    const json_t *stored = NULL;

    json_object_foreach (expected, value, stored) {
        char *name = memory_printf("stored_%s", value);
        report_compare(report, name, member_text(stored, "source"),
                       member_number(report->values, value), member_number(stored, "value"),
                       (Tolerance){.absolute = member_number(stored, "atol"),
                                   .relative = member_number(stored, "rtol")});
        free(name);
    }
}

static Status verify_all(const Samples *samples, Job *job, const Request *request)
{
    progress_stage(&job->progress, "verifying");
    if (job->common->inject_fault && job->team->rank == 0) {
        TRY(request->workload->corrupt(job));
    }
    TRY(request->workload->verify(job));
    TRY(check_repetitions(samples, job, request->workload));
    if (request->as_stated) {
        check_stored_values(&job->report, request->from.expected);
    }
    return STATUS_OK;
}

Status samples_verify(const Samples *samples, Job *job, const Request *request)
{
    return job_abort_on_local_failure(job, verify_all(samples, job, request));
}

void samples_destroy(Samples *samples)
{
    free(samples->seconds);
    free(samples->checksums);
    json_decref(samples->energy);
    *samples = (Samples){0};
}
