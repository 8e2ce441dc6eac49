/* The tasks correlation, rpa and mp2. */
#include "dense/tasks/settings.h"

#include "base/json.h"
#include "base/memory.h"

#include <stdlib.h>

static Correlation *correlation_of(const Job *job)
{
    return &state_of(job)->correlation;
}

static double flops_of(const Correlation *correlation)
{
    return (correlation->with_rpa ? rpa_flops(correlation) : 0) +
           (correlation->with_mp2 ? mp2_flops(correlation) : 0);
}

static MemoryNeeds needs_of(Correlation *correlation, int64_t ranks)
{
    const MemoryNeeds rpa = correlation->with_rpa ? rpa_plan(correlation, ranks) : (MemoryNeeds){0};
    const MemoryNeeds mp2 = correlation->with_mp2 ? mp2_plan(correlation, ranks) : (MemoryNeeds){0};

    return (MemoryNeeds){.scratch = larger(rpa.scratch, mp2.scratch),
                         .bytes = rpa.bytes + mp2.bytes};
}

static Status find_tensor(const DenseSettings *settings, Tensor *tensor)
{
    const int given =
        (settings->auxiliary > 0) + (settings->occupied > 0) + (settings->virtuals > 0);

    if (given != (settings->tensor != NULL ? 0 : 3)) {
        return FAIL(STATUS_BAD_INPUT, "give either a tensor's file, or a case, or all of "
                                      "--auxiliary, --occupied and --virtual");
    }
    if (settings->tensor != NULL) {
        return tensor_open(tensor, settings->tensor);
    }
    tensor_generate(tensor, (int)settings->auxiliary, (int)settings->occupied,
                    (int)settings->virtuals, (uint64_t)settings->seed);
    return STATUS_OK;
}

/* A fitted rule is made again in the set-up, when B has been read. */
static void choose_points(const DenseSettings *settings, const Tensor *tensor, Rpa *rpa)
{
    rpa->fitted = settings->points == 0 && settings->frequencies.count == 0;
    if (rpa->fitted) {
        rpa->count = quadrature_fit(tensor_spectrum(tensor, 0), rpa->point);
    } else if (settings->frequencies.count == 0) {
        rpa->count = (int)settings->points;
        quadrature_gauss_legendre(rpa->count, rpa->point);
    }
    for (; rpa->count < settings->frequencies.count; rpa->count++) {
        rpa->point[rpa->count] =
            (Point){.frequency = settings->frequencies.value[rpa->count], .weight = NAN};
    }
}

static Status plan_for(Job *job, Plan *plan, bool with_rpa, bool with_mp2)
{
    const DenseSettings *settings = job->settings;
    Correlation *correlation = &state_of(job)->correlation;
    const Tensor *tensor = &correlation->tensor;

    TRY(find_tensor(settings, &correlation->tensor));
    correlation->with_rpa = with_rpa;
    correlation->with_mp2 = with_mp2;
    correlation->tuned = job->variant == NULL || variant_of(job)->method == METHOD_TUNED;
    correlation->own =
        range_part(tensor->occupied, plan->ranks, job->common->dry_run ? 0 : job->team->rank);
    correlation->b =
        matrix_at(NULL, tensor->auxiliary, correlation->own.count * tensor->virtuals, 1);
    if (with_rpa) {
        choose_points(settings, tensor, &correlation->rpa);
    }
    const MemoryNeeds needs = needs_of(correlation, plan->ranks);
    const double order = tensor->auxiliary, occupied = tensor->occupied;
    plan->device_bytes =
        (double)matrix_bytes(correlation->b) + (double)needs.scratch * sizeof(double) + needs.bytes;
    plan->host_bytes =
        2 * needs.bytes +
        (3 * (double)slab_elements(tensor) + (order + 3 * occupied) * occupied) * sizeof(double);
    snprintf(plan->problem, PLAN_TEXT,
             "%d auxiliary functions, %d occupied and %d virtual orbitals; B is %s",
             tensor->auxiliary, tensor->occupied, tensor->virtuals,
             units_si(occupied * (double)slab_elements(tensor) * sizeof(double), "B").text);
    snprintf(plan->decomposition, PLAN_TEXT, "up to %lld occupied orbitals for each rank",
             (long long)divide_up(tensor->occupied, plan->ranks));
    snprintf(plan->work, PLAN_TEXT, "%.3g flop", flops_of(correlation));
    return STATUS_OK;
}

static Status plan_correlation(Job *job, Plan *plan)
{
    return plan_for(job, plan, true, true);
}

static Status plan_rpa(Job *job, Plan *plan)
{
    return plan_for(job, plan, true, false);
}

static Status plan_mp2(Job *job, Plan *plan)
{
    return plan_for(job, plan, false, true);
}

/* Also gives this rank's part of the coupling that tensor_spectrum() takes. */
static Status load_tensor(Job *job, double *coupling)
{
    const Correlation *correlation = correlation_of(job);
    const Tensor *tensor = &correlation->tensor;
    const int64_t slab = slab_elements(tensor);

    TRY(device_status(job->device));
    for (int64_t k = 0; k < correlation->own.count; k++) {
        const int i = (int)(correlation->own.first + k);
        TRY(tensor_slab(tensor, i, correlation->slab));
        for (int a = 0; a < tensor->virtuals && correlation->rpa.fitted; a++) {
            const double *column = correlation->slab + (int64_t)a * tensor->auxiliary;
            const double gap = tensor->virtual_energies[a] - tensor->occupied_energies[i];
            for (int p = 0; p < tensor->auxiliary; p++) {
                *coupling += gap * column[p] * column[p];
            }
        }
        perturb(job->common->perturb, correlation->slab, slab);
        TRY(device_copy_now(job->device, correlation->b.data + k * slab, correlation->slab,
                            (size_t)slab * sizeof(double)));
    }
    return STATUS_OK;
}

static Status setup(Job *job)
{
    Correlation *correlation = correlation_of(job);
    const int64_t slab = slab_elements(&correlation->tensor);

    correlation->kernels = variant_of(job)->kernels;
    correlation->comm = job->comm;
    correlation->phases = job->phases;
    correlation->b.data = device_allocate(job->device, MEMORY_DEVICE, matrix_bytes(correlation->b));
    correlation->scratch =
        device_allocate(job->device, MEMORY_DEVICE,
                        (size_t)needs_of(correlation, job->team->size).scratch * sizeof(double));
    correlation->slab = device_allocate(job->device, MEMORY_PINNED, (size_t)slab * sizeof(double));
    if (correlation->with_rpa) {
        rpa_create(correlation);
    }
    if (correlation->with_mp2) {
        mp2_create(correlation);
    }
    double coupling = 0;
    TRY(team_agree(job->team, load_tensor(job, &coupling)));
    if (correlation->rpa.fitted) {
        const Spectrum spectrum =
            tensor_spectrum(&correlation->tensor, team_allreduce_sum(job->team, coupling));
        correlation->rpa.count = quadrature_fit(spectrum, correlation->rpa.point);
    }
    return STATUS_OK;
}

static Status reset(Job *job)
{
    Correlation *correlation = correlation_of(job);

    for (int k = 0; k < correlation->rpa.count; k++) {
        correlation->rpa.point[k].trace = correlation->rpa.point[k].log_determinant = NAN;
    }
    if (correlation->with_rpa) {
        device_fill(job->device, rpa_factor(correlation).data, NAN_BYTE,
                    matrix_bytes(rpa_factor(correlation)));
    }
    for (int64_t k = 0;
         correlation->with_mp2 && k < correlation->own.count * correlation->tensor.occupied; k++) {
        correlation->mp2.result[k] = (PairSums){.direct = NAN, .exchange = NAN, .projection = NAN};
    }
    return STATUS_OK;
}

static Status run(Job *job, double *flops)
{
    Correlation *correlation = correlation_of(job);

    *flops = flops_of(correlation);
    TRY(correlation->with_rpa ? rpa_run(correlation) : STATUS_OK);
    return correlation->with_mp2 ? mp2_run(correlation) : STATUS_OK;
}

/* One DGEMM on the rank's own B, with all of its flops counted: B B^T, or a block of MP2's. */
static Status baseline(Job *job, double *flops)
{
    const Correlation *correlation = correlation_of(job);
    const Matrix b = correlation->b;

    if (correlation->with_rpa) {
        dense_gemm(job->device, 1, TRANSPOSE_B, b, b, 0, correlation->rpa.q[0]);
        *flops = 2.0 * (double)b.rows * correlation->tensor.occupied *
                 (double)slab_elements(&correlation->tensor);
    } else {
        const Matrix part =
            matrix_columns(b, (Range){0, smaller(b.columns, (int64_t)correlation->mp2.group *
                                                                correlation->tensor.virtuals)});
        dense_gemm(job->device, 1, TRANSPOSE_A, part, part, 0,
                   matrix_at(correlation->scratch, part.columns, part.columns, 1));
        *flops = team_allreduce_sum(job->team,
                                    2.0 * (double)(part.columns * part.columns) * (double)b.rows);
    }
    return STATUS_OK;
}

static Status checksum(Job *job, double *sum)
{
    const Correlation *correlation = correlation_of(job);

    *sum = 0;
    for (int k = 0; k < correlation->rpa.count; k++) {
        *sum += correlation->rpa.point[k].trace + correlation->rpa.point[k].log_determinant;
    }
    for (int64_t k = 0;
         correlation->with_mp2 && k < correlation->own.count * correlation->tensor.occupied; k++) {
        const PairSums *pair = &correlation->mp2.result[k];
        *sum += pair->direct + fabs(pair->exchange) + fabs(pair->projection);
    }
    return STATUS_OK;
}

static Status corrupt(Job *job)
{
    const Correlation *correlation = correlation_of(job);

    if (!correlation->with_rpa) {
        return job_corrupt(job, &correlation->mp2.result[0].projection);
    }
    const Matrix factor = rpa_factor(correlation);
    return job_corrupt(job, factor.data + factor.rows / 2 + (factor.columns - 1) * factor.stride);
}

static Status verify(Job *job)
{
    const Correlation *correlation = correlation_of(job);
    const Mp2 *mp2 = &correlation->mp2;

    if (correlation->with_rpa) {
        json_t *rows = json_array();
        for (const Point *point = correlation->rpa.point;
             point != correlation->rpa.point + correlation->rpa.count; point++) {
            json_array_append_new(
                rows, MAKE_OBJECT({"point", json_sprintf("%d", (int)json_array_size(rows) + 1)},
                                  {"frequency", json_real(point->frequency)},
                                  {"trace", number_to_json(point->trace)},
                                  {"log_determinant", number_to_json(point->log_determinant)}));
        }
        report_table(&job->report, "frequencies", rows);
        report_value(&job->report, "rpa_energy", rpa_energy(&correlation->rpa));
    }
    if (correlation->with_mp2) {
        report_value(&job->report, "mp2_energy", mp2->exchange - 2 * mp2->direct);
        report_value(&job->report, "mp2_opposite_spin", -mp2->direct);
        report_value(&job->report, "mp2_same_spin", mp2->exchange - mp2->direct);
    }
    return correlation_check(&job->report, correlation);
}

/* Rank 0 writes U by columns, so the dataset is the lower triangular L = U^T. */
static Status write_fields(Job *job, Result *result)
{
    const Correlation *correlation = correlation_of(job);

    if (!job->common->fields || !correlation->with_rpa) {
        return STATUS_OK;
    }
    const Matrix factor = rpa_factor(correlation);
    const int64_t rows = job->team->rank == 0 ? factor.rows : 0;
    double *lower = memory_small((size_t)(rows * factor.rows) + 1, sizeof *lower);
    device_read(job->device, lower, factor.data, (size_t)(rows * factor.rows) * sizeof *lower);
    for (int64_t k = 0; k < rows * factor.rows; k++) {
        lower[k] = k % factor.rows <= k / factor.rows ? lower[k] : 0;
    }
    h5_table(result_fields(result), "/fields/factor", H5T_NATIVE_DOUBLE, factor.rows,
             (int)factor.rows, (Range){0, rows}, lower);
    free(lower);
    return device_status(job->device);
}

static void destroy(Job *job)
{
    tensor_close(&correlation_of(job)->tensor);
}

/* The tolerance is for atomic additions, which come in any order. */
#define WORKLOAD(task, description)       \
    {                                     \
        .name = #task,                    \
        .about = (description),           \
        .figure = "flops",                \
        .unit = "flop/s",                 \
        .variants = correlation_variants, \
        .plan = plan_##task,              \
        .setup = setup,                   \
        .reset = reset,                   \
        .run = run,                       \
        .baseline = baseline,             \
        .checksum = checksum,             \
        .checksum_tolerance = 1e-11,      \
        .corrupt = corrupt,               \
        .verify = verify,                 \
        .write = write_fields,            \
        .destroy = destroy,               \
    }

const Workload task_correlation = WORKLOAD(correlation, "the RPA and the MP2 energy");
const Workload task_rpa =
    WORKLOAD(rpa, "direct RPA: Q = S S^T and its determinant, at each frequency");
const Workload task_mp2 =
    WORKLOAD(mp2, "RI-MP2: the integrals and the energy of each occupied pair");
