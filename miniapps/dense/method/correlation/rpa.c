/* The direct RPA correlation energy, as CP2K computes it:
 *
 *   E = 1 / (2 pi) integral of ln det(I + Q(w)) - Tr Q(w)        Q = S S^T
 *
 * At each frequency, B is scaled to S a panel at a time, SYRK adds the panel to Q, and a
 * Cholesky factorisation gives the determinant. Q is small beside B. So each rank forms the Q of
 * its own orbitals, and an allreduce sums those while the next frequency's Q is formed. */
#include "dense/method/correlation/correlation.h"

#include "base/memory.h"
#include "dense/kernels/scale.h"

#include <stdlib.h>

static int matrix_count(int64_t ranks)
{
    return ranks > 1 ? 2 : 1;
}

MemoryNeeds rpa_plan(Correlation *correlation, int64_t ranks)
{
    enum { PANELS = 8, GRAIN = 16 };
    const double auxiliary = correlation->tensor.auxiliary;
    const int64_t columns = correlation->b.columns;

    correlation->rpa.depth = larger(round_up(divide_up(columns, PANELS), GRAIN), 1);
    return (MemoryNeeds){.scratch = correlation->rpa.depth * correlation->tensor.auxiliary,
                         .bytes = (matrix_count(ranks) * auxiliary * auxiliary + (double)columns) *
                                  sizeof(double)};
}

void rpa_create(Correlation *correlation)
{
    const Tensor *tensor = &correlation->tensor;
    Communicator *comm = correlation->comm;
    const int64_t columns = correlation->b.columns;
    Rpa *rpa = &correlation->rpa;
    double *gaps = memory_small((size_t)columns + 1, sizeof *gaps);

    for (int64_t k = 0; k < columns; k++) {
        gaps[k] = tensor->virtual_energies[k % tensor->virtuals] -
                  tensor->occupied_energies[correlation->own.first + k / tensor->virtuals];
    }
    rpa->gaps = device_upload(comm->device, gaps, columns, sizeof *gaps);
    free(gaps);
    for (int k = 0; k < matrix_count(comm->team->size); k++) {
        rpa->q[k] = matrix_at(NULL, tensor->auxiliary, tensor->auxiliary, 1);
        rpa->q[k].data = device_allocate(comm->device, MEMORY_DEVICE, matrix_bytes(rpa->q[k]));
    }
    comm_reserve(comm, 1, matrix_bytes(rpa->q[0]));
    rpa->diagonal =
        device_allocate(comm->device, MEMORY_PINNED, (size_t)tensor->auxiliary * sizeof(double));
}

static double syrk_flops(double order, double terms)
{
    return order * (order + 1) * terms;
}

double rpa_flops(const Correlation *correlation)
{
    const Tensor *tensor = &correlation->tensor;

    return correlation->rpa.count *
           (syrk_flops(tensor->auxiliary, (double)tensor->occupied * tensor->virtuals) +
            pow(tensor->auxiliary, 3) / 3);
}

static int slot_of(const Correlation *correlation, int point)
{
    return point % matrix_count(correlation->comm->team->size);
}

Matrix rpa_factor(const Correlation *correlation)
{
    return correlation->rpa.q[slot_of(correlation, correlation->rpa.count - 1)];
}

/* The upper triangle. `plain` computes the lower one too. */
static void form_response(Correlation *correlation, int point)
{
    const Rpa *rpa = &correlation->rpa;
    const Matrix b = correlation->b, q = rpa->q[slot_of(correlation, point)];
    Device *device = correlation->comm->device;

    device_fill(device, q.data, 0, matrix_bytes(q));
    for (int64_t first = 0; first < b.columns && device_status(device) == STATUS_OK;
         first += rpa->depth) {
        const Range columns = {first, smaller(rpa->depth, b.columns - first)};
        const Matrix s = matrix_at(correlation->scratch, b.rows, columns.count, 1);
        phase_begin(correlation->phases, "scale");
        FOR_EACH(device, scale_column, columns.count,
                 &(ScaleArgs){.b = matrix_columns(b, columns),
                              .s = s,
                              .gaps = rpa->gaps + first,
                              .frequency = rpa->point[point].frequency});
        phase_end(correlation->phases,
                  (Work){.flops = 0, .bytes = 2.0 * (double)matrix_bytes(s), .limit = LIMIT_FP64});
        phase_begin(correlation->phases, "S S^T");
        if (correlation->tuned) {
            dense_syrk(device, 1, NO_TRANSPOSE, s, 1, TRIANGLE_UPPER, q);
        } else {
            dense_gemm(device, 1, TRANSPOSE_B, s, s, 1, q);
        }
        phase_end(correlation->phases,
                  (Work){.flops = syrk_flops((double)b.rows, (double)columns.count),
                         .bytes = 0,
                         .limit = LIMIT_DGEMM});
    }
}

static Status fetch_diagonal(Device *device, Matrix q, double *diagonal)
{
    dense_copy(
        device, matrix_at(diagonal, 1, q.columns, 1),
        (Matrix){
            .data = q.data, .rows = 1, .columns = q.columns, .stride = q.stride + 1, .words = 1});
    return device_wait_for_stream(device, STREAM_COMPUTE);
}

/* Every rank has the same Q. A failed factorisation leaves a NaN, which the checks find. */
static Status factorise(Correlation *correlation, int index)
{
    Rpa *rpa = &correlation->rpa;
    Point *point = &rpa->point[index];
    const Matrix q = rpa->q[slot_of(correlation, index)];
    Device *device = correlation->comm->device;

    TRY(fetch_diagonal(device, q, rpa->diagonal));
    point->trace = 0;
    for (int64_t k = 0; k < q.rows; k++) {
        point->trace += rpa->diagonal[k];
        rpa->diagonal[k] += 1;
    }
    dense_set_diagonal(device, q, rpa->diagonal);
    point->log_determinant = dense_cholesky(device, q) ? 0 : NAN;
    TRY(fetch_diagonal(device, q, rpa->diagonal));
    for (int64_t k = 0; k < q.rows; k++) {
        point->log_determinant += 2 * log(rpa->diagonal[k]);
    }
    return STATUS_OK;
}

Status rpa_run(Correlation *correlation)
{
    Rpa *rpa = &correlation->rpa;
    const int lag = matrix_count(correlation->comm->team->size) - 1;
    const double order = correlation->tensor.auxiliary;
    Status status = STATUS_OK;

    for (int next = 0; next < rpa->count + lag && status == STATUS_OK; next++) {
        CommRequest *request = NULL;
        if (lag > 0 && next > 0) {
            const Matrix q = rpa->q[slot_of(correlation, next - 1)];
            request = comm_iallreduce(correlation->comm, q.data, q.rows * q.columns);
        }
        if (next < rpa->count) {
            form_response(correlation, next);
        }
        if (lag > 0 && next > 0) {
            phase_begin(correlation->phases, "sum over ranks");
            comm_wait(request);
            phase_end(correlation->phases, NO_WORK);
        }
        if (next >= lag) {
            phase_begin(correlation->phases, "Cholesky");
            status = factorise(correlation, next - lag);
            phase_end(correlation->phases,
                      (Work){.flops = order * order * order / 3, .bytes = 0, .limit = LIMIT_DGEMM});
        }
    }
    return status;
}

double rpa_energy(const Rpa *rpa)
{
    double sum = 0;

    for (const Point *point = rpa->point; point != rpa->point + rpa->count; point++) {
        sum += point->weight * (point->log_determinant - point->trace);
    }
    return sum / (2 * M_PI);
}
