/* One operator on generated bands, beside a plain copy timed in the same run. */

#include "base/memory.h"
#include "limits/limits.h"
#include "stencil/input/fields.h"
#include "stencil/tasks/problem.h"
#include "stencil/verify/checks.h"
#include "timing/statistics.h"

#include <math.h>
#include <stdlib.h>

/* Far more than any cache holds. */
static const int64_t MAX_COPY = INT64_C(1) << 28;

static Status plan(Job *job, Plan *plan)
{
    Problem *problem = job->state;
    const StencilSettings *settings = job->settings;
    const Layout *layout = &problem->engine.layout;
    const Operator kind = (Operator)settings->operation;
    const int width = (int)settings->width;

    TRY(problem_read(job, true, &problem->model));
    TRY(operation_check(kind, &problem->model.grid));
    TRY(problem_plan(job, plan, (int)settings->bands, false,
                     kind == OPERATOR_RESTRICT      ? 2 * width
                     : kind == OPERATOR_INTERPOLATE ? width
                                                    : 2));
    Apply *apply = &problem->apply;
    Operation *operation = &apply->operation;
    *operation = (Operation){
        .kind = kind,
        .model = &problem->model,
        .engine = &problem->engine,
        .width = width,
        .sweeps = (int)settings->sweeps,
        .max_bands = layout_bands_of(layout, 0, settings->bands),
        .bands = layout->idle ? 0 : layout_bands_of(layout, layout->group, settings->bands)};
    apply->copy_words = smaller(operation->bands * box_words(&problem->mesh.box), MAX_COPY);
    plan->device_bytes =
        operation_plan(operation, &problem->mesh) + (double)apply->copy_words * sizeof(double);
    plan->host_bytes += 2.0 * (double)box_words(&operation->to.box) * sizeof(double);
    plan->root_bytes =
        global_bytes(&operation->from.grid, 3) + global_bytes(&operation->to.grid, 3);
    snprintf(plan->work, PLAN_TEXT, "%.3g points",
             operation_points(operation) * (double)settings->bands);
    return STATUS_OK;
}

/* Band n is the noise of `seed` + n. The preconditioner's right side is minus that, as in GPAW,
 * and Jacobi's is the noise of the next seed. */
static void generate(const Job *job, int band, bool right_side, double *host)
{
    const Operation *operation = &state_of(job)->apply.operation;

    field_of_noise(&operation->from.box, settings_of(job)->seed + band + right_side,
                   operation->kind == OPERATOR_PRECONDITION ? -1 : 1, host);
}

static Status setup(Job *job)
{
    Apply *apply = &state_of(job)->apply;
    Operation *operation = &apply->operation;
    const Layout *layout = &operation->engine->layout;
    const int64_t words = box_words(&operation->from.box);

    if (problem_idle(job)) {
        return STATUS_OK;
    }
    TRY(problem_setup(job, 0));
    TRY(operation_create(operation));
    apply->copy = engine_allocate(operation->engine, apply->copy_words);
    apply->copy_seconds =
        memory_small((size_t)(job->common->warmup + job->common->repeat), sizeof(double));

    double *host = device_allocate(job->device, MEMORY_PINNED, (size_t)words * sizeof *host);
    double *fields[] = {operation->in, operation->right_side};
    for (int local = 0; local < operation->bands; local++) {
        for (int f = 0; f < 2 && fields[f] != NULL && host != NULL; f++) {
            generate(job, local * layout->groups + layout->group, f == 1, host);
            perturb(job->common->perturb, host, words);
            device_write(job->device, fields[f] + local * words, host,
                         (size_t)words * sizeof *host);
        }
    }
    device_free(job->device, host);
    return device_status(job->device);
}

static int64_t output_words(const Operation *operation)
{
    return operation->bands * box_words(&operation->to.box);
}

/* The first of two copies is not timed, so the second starts on a busy device. */
static void time_a_copy(Job *job)
{
    Apply *apply = &state_of(job)->apply;
    DeviceEvent *events[2] = {device_event_create(job->device, true),
                              device_event_create(job->device, true)};

    team_barrier(&apply->operation.engine->layout.workers);
    for (int k = 0; k < 2; k++) {
        limits_tuned_kernels(job->machine->backend)
            ->copy(job->device, apply->copy, apply->operation.in, apply->copy_words);
        device_event_record(job->device, events[k], STREAM_COMPUTE);
    }
    apply->copy_seconds[apply->copies++] = device_event_seconds(job->device, events[0], events[1]);
    device_event_destroy(job->device, events[0]);
    device_event_destroy(job->device, events[1]);
}

static Status reset(Job *job)
{
    const Operation *operation = &state_of(job)->apply.operation;

    if (!problem_idle(job)) {
        time_a_copy(job);
        device_fill(job->device, operation->out, NAN_BYTE,
                    (size_t)output_words(operation) * sizeof(double));
    }
    return STATUS_OK;
}

static Status run(Job *job, double *points)
{
    const Operation *operation = &state_of(job)->apply.operation;

    *points = operation_points(operation) * (double)settings_of(job)->bands;
    if (!problem_idle(job)) {
        engine_begin(operation->engine, "operator");
        operation_run(operation);
        engine_end(operation->engine, NO_WORK);
    }
    return STATUS_OK;
}

static Status checksum(Job *job, double *sum)
{
    const Operation *operation = &state_of(job)->apply.operation;
    return problem_checksum(job, operation->out, output_words(operation), sum);
}

static Status corrupt(Job *job)
{
    const Operation *operation = &state_of(job)->apply.operation;
    return job_corrupt(job, operation->out + output_words(operation) / 2);
}

static GlobalField mix_inputs(const Job *job, const double *weight, bool right_side)
{
    const Operation *operation = &state_of(job)->apply.operation;
    const Layout *layout = &operation->engine->layout;
    const int64_t words = box_words(&operation->from.box);
    double *band = memory_small((size_t)words, sizeof *band);
    double *sum = memory_small((size_t)words, sizeof *sum);

    for (int local = 0; local < operation->bands; local++) {
        const int n = local * layout->groups + layout->group;
        if (weight[n] != 0) {
            generate(job, n, right_side, band);
            for (int64_t k = 0; k < words; k++) {
                sum[k] += weight[n] * band[k];
            }
        }
    }
    const GlobalField whole = gather_sum(operation->engine, &operation->from, sum);
    free(band);
    free(sum);
    return whole;
}

/* The operators are linear, so one mixture of the inputs must give that mixture of the outputs.
 * Returns the norm of the latter on rank 0, as the root of a plain sum of squares. */
static double check_mixture(Job *job, Check check, const double *weight, int bands)
{
    const Operation *operation = &state_of(job)->apply.operation;
    Engine *engine = operation->engine;
    const GlobalField in = mix_inputs(job, weight, false);
    const GlobalField right_side =
        operation->kind == OPERATOR_JACOBI ? mix_inputs(job, weight, true) : (GlobalField){0};
    const GlobalField expected =
        is_root(engine) ? operation_expected(operation, in, right_side) : (GlobalField){0};

    global_free(in);
    global_free(right_side);
    const GlobalField found = gather_mixture(engine, &operation->to, operation->out, bands, weight);
    const double norm =
        is_root(engine) ? global_norm(found) / sqrt(grid_point_volume(&found.grid)) : NAN;
    report_fields(&job->report, check, found, expected, 1e-12);
    global_free(found);
    global_free(expected);
    return norm;
}

static void report_baseline(Job *job, int bands)
{
    const Apply *apply = &state_of(job)->apply;
    const Team *workers = &apply->operation.engine->layout.workers;
    const double copy_seconds =
        statistics_estimate(apply->copy_seconds + job->common->warmup, (int)job->common->repeat)
            .median;
    const double copy_rate =
        team_allreduce_sum(workers, 2.0 * sizeof(double) * (double)apply->copy_words) /
        team_allreduce_max(workers, copy_seconds);
    const double rate = operation_bytes(&apply->operation) * bands /
                        team_allreduce_max(workers, phases_median_seconds(job->phases, "operator"));

    report_value(&job->report, "copy_rate", copy_rate);
    report_unit(&job->report, "copy_rate", "B/s");
    report_value(&job->report, "baseline_ratio", rate / copy_rate);
}

static void make_checks(Job *job)
{
    const int bands = (int)settings_of(job)->bands;
    double *weight = random_weights(bands);

    if (bands > 1) {
        check_mixture(
            job,
            (Check){.name = "all_bands",
                    .reason = "a random mixture of the bands, at every point; to rounding"},
            weight, bands);
    }
    for (int band = 0; band < bands; band++) {
        weight[band] = band == bands - 1;
    }
    report_value(&job->report, "last_band_norm",
                 check_mixture(job,
                               (Check){.name = "last_band",
                                       .reason = "recomputed at every point; to rounding"},
                               weight, bands));
    report_baseline(job, bands);
    free(weight);
}

static Status verify(Job *job)
{
    return problem_verify(job, make_checks);
}

static Status write_fields(Job *job, Result *result)
{
    const Operation *operation = &state_of(job)->apply.operation;

    if (job->common->fields) {
        problem_write(job, result, "output", &operation->to, operation->out,
                      (int)settings_of(job)->bands);
    }
    return device_status(job->device);
}

static void destroy(Job *job)
{
    free(state_of(job)->apply.copy_seconds);
    problem_destroy(job);
}

const Workload task_apply = {
    .name = "apply",
    .about = "one operator on a batch of bands",
    .figure = "points",
    .unit = "point/s",
    .variants = stencil_variants,
    .plan = plan,
    .setup = setup,
    .reset = reset,
    .run = run,
    .checksum = checksum,
    .checksum_tolerance = STENCIL_CHECKSUM_TOLERANCE,
    .corrupt = corrupt,
    .verify = verify,
    .write = write_fields,
    .destroy = destroy,
};
