#include "sparse/tasks/problem.h"

#include "base/memory.h"
#include "sparse/verify/checks.h"

#include <stdlib.h>

static double mean_padded_size(const Dimension *dimension)
{
    double sum = 0;

    for (int block = 0; block < dimension->count; block++) {
        sum += in_units(dimension->size[block]) * PAD;
    }
    return sum / dimension->count;
}

Status problem_plan(Job *job, Plan *plan, double blocks, double matrices)
{
    enum { INDEX_BYTES = 32, HOST_MATRICES = 3 };
    Problem *problem = job->state;
    SparseSettings *settings = job->settings;
    int64_t columns = settings->grid_columns;
    double longest = 0;

    for (int64_t rows = 1; settings->grid_columns == 0 && rows * rows <= plan->ranks; rows++) {
        columns = plan->ranks % rows == 0 ? plan->ranks / rows : columns;
    }
    if (columns == 0 || plan->ranks % columns != 0) {
        return FAIL(STATUS_BAD_INPUT,
                    "%lld ranks cannot make a grid of %lld columns; change --grid-columns",
                    (long long)plan->ranks, (long long)columns);
    }
    settings->grid_columns = columns;
    problem->algebra.grid =
        (RankGrid){.size = {(int)(plan->ranks / columns), (int)columns},
                   .place = {job->team->rank / (int)columns, job->team->rank % (int)columns}};
    snprintf(plan->decomposition, PLAN_TEXT, "a grid of %d x %d ranks",
             problem->algebra.grid.size[0], (int)columns);

    for (int k = 0; k < problem->dimensions; k++) {
        longest = fmax(longest, mean_padded_size(&problem->dimension[k]));
    }
    const double bytes =
        blocks * (longest * longest * sizeof(double) + INDEX_BYTES) / (double)plan->ranks;
    /* Two panels of each operand, beside the rank's own part. An MPI that takes device memory gets
     * them from four plain allocations, with a quarter to spare. */
    const double panels = job->comm != NULL && job->comm->stages_pool ? 4 + 5 : 4;
    plan->device_bytes = bytes * (matrices + (plan->ranks > 1 ? panels : 0));
    plan->host_bytes = bytes * fmin(matrices, HOST_MATRICES);
    return STATUS_OK;
}

void problem_reset_statistics(Job *job)
{
    Problem *problem = job->state;
    const Dimension *m = problem->dimension;
    const bool square = problem->dimensions == 1;

    statistics_start(&problem->algebra.statistics, m, square ? m : m + ALONG_N,
                     square ? m : m + ALONG_K);
}

void problem_setup(Job *job)
{
    Problem *problem = job->state;

    Algebra *algebra = &problem->algebra;

    algebra->comm = job->comm;
    algebra->kernels = job->variant->kernels;
    algebra->phases = job->phases;
    algebra->progress = &job->progress;
    algebra->perturbation = job->common->perturb;
    algebra_start(algebra, problem->dimension, problem->dimensions);
    problem_reset_statistics(job);
}

double problem_flops(const Job *job)
{
    return team_allreduce_sum(job->team, state_of(job)->algebra.statistics.flops);
}

Status problem_checksum(Job *job, const BlockMatrix *matrix, double *sum)
{
    *sum = device_absolute_sum(job->device, matrix->local.data, matrix->local.units * UNIT_WORDS);
    return device_status(job->device);
}

/* The first element of the last block. A rank with none has no output to spoil, so it says so. */
Status problem_corrupt(Job *job, const BlockMatrix *matrix)
{
    for (int64_t slot = sparse_slots(&matrix->local) - 1; slot >= 0; slot--) {
        Block block;
        TRY(device_copy_now(job->device, &block, matrix->local.block + slot, sizeof block));
        if (block.rows > 0) {
            return job_corrupt(job, block_data(&matrix->local, block));
        }
    }
    return FAIL(STATUS_CANNOT_RUN,
                "--inject-fault found no block on rank 0 to corrupt; use fewer ranks");
}

void problem_report(Job *job, const BlockMatrix *matrix)
{
    const Algebra *algebra = &state_of(job)->algebra;

    report_value(&job->report, "blocks_a_row",
                 matrix_blocks(algebra, matrix) / matrix->rows->count);
    statistics_report(&algebra->statistics, job->machine->backend, &job->report);
    report_value(&job->report, "peak_bytes",
                 team_allreduce_max(job->team, (double)device_peak_bytes(job->device)));
    report_unit(&job->report, "peak_bytes", "B");
}

Status problem_verify(Job *job, const BlockMatrix *const *matrices, int count,
                      void (*checks)(Job *, const BlockMatrix *hosts))
{
    BlockMatrix *hosts = memory_small((size_t)count, sizeof *hosts);
    Status status = STATUS_OK;

    for (int k = 0; k < count && status == STATUS_OK; k++) {
        status = host_download(&state_of(job)->algebra, matrices[k], &hosts[k]);
    }
    if (status == STATUS_OK) {
        checks(job, hosts);
    }
    for (int k = 0; k < count; k++) {
        host_free(&hosts[k]);
    }
    free(hosts);
    return status;
}

/* With no arrays, it only counts. */
static int64_t list_elements(const BlockMatrix *host, int32_t (*places)[2], double *values)
{
    const Operand operand = {.host = host};
    int64_t count = 0;

    for (int64_t slot = 0; slot < sparse_slots(&host->local); slot++) {
        const Piece piece = piece_of(&operand, slot);
        for (int k = 0; values != NULL && k < piece.rows * piece.columns; k++) {
            places[count + k][0] = (int32_t)(host->rows->start[piece.row] + k / piece.columns);
            places[count + k][1] =
                (int32_t)(host->columns->start[piece.column] + k % piece.columns);
            values[count + k] = piece_element(&piece, k / piece.columns, k % piece.columns);
        }
        count += piece.rows * piece.columns;
    }
    return count;
}

static void write_elements(const Team *team, H5File *file, const char *name, int64_t count,
                           const void *places, const double *values)
{
    const int64_t total = (int64_t)team_allreduce_sum(team, (double)count);
    const Range mine = {team_exscan(team, count), count};
    char path[64];

    snprintf(path, sizeof path, "/fields/%s/places", name);
    h5_table(file, path, H5T_NATIVE_INT32, total, 2, mine, places);
    snprintf(path, sizeof path, "/fields/%s/values", name);
    h5_table(file, path, H5T_NATIVE_DOUBLE, total, 0, mine, values);
}

Status problem_write(Job *job, Result *result, const char *name, const BlockMatrix *matrix)
{
    BlockMatrix host = {0};

    if (!job->common->fields) {
        return STATUS_OK;
    }
    Status status = host_download(&state_of(job)->algebra, matrix, &host);
    const int64_t count = status == STATUS_OK ? list_elements(&host, NULL, NULL) : 0;
    int32_t(*places)[2] = memory_large((size_t)count + 1, sizeof *places);
    double *values = memory_large((size_t)count + 1, sizeof *values);
    const bool room = places != NULL && values != NULL;

    status = team_agree(job->team, room ? status : STATUS_CANNOT_RUN);
    if (status == STATUS_OK && room) {
        list_elements(&host, places, values);
        write_elements(job->team, result_fields(result), name, count, places, values);
    }
    free(places);
    free(values);
    host_free(&host);
    return status;
}

/* The device frees the matrices when it closes. */
void problem_destroy(Job *job)
{
    Problem *problem = job->state;

    product_discard(&problem->product);
    algebra_stop(&problem->algebra);
    for (int k = 0; k < COUNT_OF(problem->dimension); k++) {
        dimension_destroy(&problem->dimension[k]);
    }
}
