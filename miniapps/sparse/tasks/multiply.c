/* One multiplication, of band matrices or from a .perf file: whole, or its numeric stage alone. */
#include "sparse/tasks/problem.h"

#include "sparse/tasks/tuning.h"
#include "sparse/verify/checks.h"

static Status plan_perf(Job *job, Plan *plan)
{
    Problem *problem = job->state;
    SparseSettings *settings = job->settings;
    const Perf *perf = &problem->perf;
    const Dimension *along = problem->dimension;

    TRY(team_agree(job->team, perf_read(settings->perf, &problem->perf)));
    for (problem->dimensions = 0; problem->dimensions < 3; problem->dimensions++) {
        TRY(perf_dimension(perf, problem->dimensions, &problem->dimension[problem->dimensions]));
    }
    if (perf->one_sided) {
        report_note(&job->report, "%s asks for one-sided MPI, but the panels are sent and received",
                    settings->perf);
    }
    settings->grid_columns =
        settings->grid_columns > 0 ? settings->grid_columns : perf->grid_columns;
    const double m = along[ALONG_M].count, n = along[ALONG_N].count, k = along[ALONG_K].count;
    const double meeting = (1 - perf->absent[PERF_A]) * (1 - perf->absent[PERF_B]);
    const double operands = m * k * (1 - perf->absent[PERF_A]) * (1 + perf->transposed[0]) +
                            k * n * (1 - perf->absent[PERF_B]) * (1 + perf->transposed[1]);
    const double results = m * n * (2 - perf->absent[PERF_C] * (1 + pow(1 - meeting, k)));

    snprintf(plan->problem, PLAN_TEXT,
             "%d x %d x %d elements in %.0f x %.0f x %.0f blocks, from a DBCSR description",
             perf->length[ALONG_M], perf->length[ALONG_N], perf->length[ALONG_K], m, n, k);
    snprintf(plan->work, PLAN_TEXT, "%d times about %.3g products", perf->repetitions,
             m * n * k * meeting);
    return problem_plan(job, plan, (operands + results) / 3, 3);
}

static Status plan_band(Job *job, Plan *plan)
{
    Problem *problem = job->state;
    const SparseSettings *settings = job->settings;
    const NumberList *sizes = &settings->block_sizes;
    const double rows = (double)settings->rows, band = (double)settings->band;

    if (band > rows || sizes->count == 0) {
        return FAIL(STATUS_BAD_INPUT,
                    "a band needs at least one block size, and no more blocks a row than --rows");
    }
    for (int block = 0; block < settings->rows; block++) {
        const double size = sizes->value[block % sizes->count];
        if (size != floor(size)) {
            return FAIL(STATUS_BAD_INPUT, "block-sizes needs whole numbers, not %g", size);
        }
        TRY(dimension_append(problem->dimension, (int)size));
    }
    TRY(dimension_finish(problem->dimension));
    problem->dimensions = 1;
    problem->perf = (Perf){.alpha = 1, .repetitions = 1};
    snprintf(plan->problem, PLAN_TEXT,
             "two periodic bands of %.0f block rows, with %.0f blocks in each", rows, band);
    snprintf(plan->work, PLAN_TEXT, "%.0f products", rows * band * band);
    return problem_plan(job, plan, rows * (2 * band + fmin(2 * band, rows)) / 3, 3);
}

static Status plan(Job *job, Plan *plan)
{
    SparseSettings *settings = job->settings;

    settings->filter = isnan(settings->filter) ? 0 : settings->filter;
    return settings->perf != NULL ? plan_perf(job, plan) : plan_band(job, plan);
}

static Status create_operand(Job *job, int which)
{
    static const int shape[3][2] = {{ALONG_M, ALONG_K}, {ALONG_K, ALONG_N}, {ALONG_M, ALONG_N}};
    Problem *problem = job->state;
    const SparseSettings *settings = job->settings;
    const bool transposed = which != PERF_C && problem->perf.transposed[which];

    if (settings->perf == NULL) {
        return band_create(
            &problem->algebra, problem->dimension, which == PERF_C ? 0 : (int)settings->band,
            2 * (uint64_t)settings->seed + (uint64_t)which, &problem->operand[which]);
    }
    return perf_create(&problem->algebra, &problem->perf, which,
                       &problem->dimension[shape[which][transposed]],
                       &problem->dimension[shape[which][!transposed]], &problem->operand[which]);
}

/* The numeric stage, and tuning, take operands that are already transposed. */
static Multiplication with_transposes_made(Problem *problem, BlockMatrix made[2])
{
    Multiplication call = problem->call;

    for (int k = 0; k < 2; k++) {
        if (call.transposed[k]) {
            made[k] = matrix_transposed(&problem->algebra, &problem->operand[k]);
            *(k == 0 ? &call.a : &call.b) = &made[k];
            call.transposed[k] = false;
        }
    }
    return call;
}

static Status setup(Job *job)
{
    Problem *problem = job->state;
    const SparseSettings *settings = job->settings;
    const Perf *perf = &problem->perf;
    BlockMatrix *operand = problem->operand;
    BlockMatrix transposes[2] = {{.local = {{0}}}};

    problem_setup(job);
    for (int which = PERF_A; which <= PERF_C; which++) {
        TRY(team_agree(job->team, create_operand(job, which)));
    }
    problem->call = (Multiplication){.alpha = perf->alpha,
                                     .a = &operand[PERF_A],
                                     .b = &operand[PERF_B],
                                     .filter = settings->filter,
                                     .beta = perf->beta,
                                     .c = &operand[PERF_C],
                                     .transposed = {perf->transposed[0], perf->transposed[1]}};
    const Status status =
        tuning_choose(job, settings->tune,
                      settings->tune ? with_transposes_made(problem, transposes) : problem->call);
    matrix_free(&problem->algebra, &transposes[0]);
    matrix_free(&problem->algebra, &transposes[1]);
    return status;
}

static void spoil(Job *job, const Sparse *matrix)
{
    device_fill(job->device, matrix->data, NAN_BYTE, sparse_data_bytes(matrix));
}

/* The next C will be given this one's memory, which must not hold the answer. */
static Status reset(Job *job)
{
    Problem *problem = job->state;

    spoil(job, &problem->result.local);
    matrix_free(&problem->algebra, &problem->result);
    problem_reset_statistics(job);
    return STATUS_OK;
}

static Status run(Job *job, double *flops)
{
    Problem *problem = job->state;

    for (int k = 0; k < problem->perf.repetitions; k++) {
        matrix_free(&problem->algebra, &problem->result);
        problem->result = multiply(&problem->algebra, problem->call);
        progress_update(&job->progress, (k + 1.0) / problem->perf.repetitions);
    }
    *flops = problem_flops(job);
    return STATUS_OK;
}

static Status setup_products(Job *job)
{
    Problem *problem = job->state;

    TRY(setup(job));
    problem->product = product_prepare(&problem->algebra, problem->call);
    problem->result = (BlockMatrix){.local = problem->product.addition.out,
                                    .rows = problem->dimension,
                                    .columns = problem->dimension};
    return device_status(job->device);
}

static Status reset_products(Job *job)
{
    spoil(job, &state_of(job)->result.local);
    problem_reset_statistics(job);
    return STATUS_OK;
}

static Status run_products(Job *job, double *flops)
{
    product_compute(&state_of(job)->product);
    *flops = problem_flops(job);
    return STATUS_OK;
}

static Status checksum(Job *job, double *sum)
{
    return problem_checksum(job, &state_of(job)->result, sum);
}

static Status corrupt(Job *job)
{
    return problem_corrupt(job, &state_of(job)->result);
}

static void make_checks(Job *job, const BlockMatrix *hosts)
{
    static const char *const names[2] = {"checksum", "position_checksum"};
    const Problem *problem = job->state;
    const Perf *perf = &problem->perf;
    Multiplication call = problem->call;
    double sums[2];

    call.a = &hosts[PERF_A];
    call.b = &hosts[PERF_B];
    call.c = &hosts[PERF_C];
    check_product(&job->report, call, &hosts[3]);
    perf_checksums(&hosts[3], sums);
    team_allreduce(job->team, REDUCE_SUM, sums, 2);
    for (int k = 0; k < 2; k++) {
        report_value(&job->report, names[k], sums[k]);
        if (perf->checked && call.filter == 0) {
            report_compare(&job->report, names[k], "the file's own value and tolerance", sums[k],
                           perf->checksum[k], (Tolerance){.relative = perf->tolerance});
        }
    }
    problem_report(job, &problem->result);
}

static Status verify(Job *job)
{
    Problem *problem = job->state;
    const BlockMatrix *operand = problem->operand;

    sparse_trim(&problem->algebra, &problem->result.local,
                0); /* counts the numeric stage's blocks */
    return problem_verify(
        job, (const BlockMatrix *[]){operand, operand + 1, operand + 2, &problem->result}, 4,
        make_checks);
}

static Status write_fields(Job *job, Result *result)
{
    const Problem *problem = job->state;

    TRY(problem_write(job, result, "a", &problem->operand[PERF_A]));
    TRY(problem_write(job, result, "b", &problem->operand[PERF_B]));
    return problem_write(job, result, "c", &problem->result);
}

#define SHARED_MEMBERS                                                                         \
    .figure = "useful flops", .unit = "flop/s", .variants = sparse_variants, .plan = plan,     \
    .checksum = checksum, .checksum_tolerance = SPARSE_CHECKSUM_TOLERANCE, .corrupt = corrupt, \
    .verify = verify, .write = write_fields, .destroy = problem_destroy

const Workload task_multiply = {
    .name = "multiply",
    .about = "a whole multiplication: lists, pattern, products and filter",
    .setup = setup,
    .reset = reset,
    .run = run,
    SHARED_MEMBERS,
};

const Workload task_products = {
    .name = "products",
    .about = "the numeric stage alone, of two bands with no filter",
    .setup = setup_products,
    .reset = reset_products,
    .run = run_products,
    SHARED_MEMBERS,
};
