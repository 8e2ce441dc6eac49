/* E = 1 / (2 pi) integral of ln det(I + Q(w)) - Tr Q(w), where Q = S S^T.
 *
 * Q is small beside B. So each rank forms the Q of its own orbitals and those are summed, which
 * moves far less than panels of S would. */
#include "correlation/correlation.h"

#include "base/memory.h"

#include <stdlib.h>

static int matrix_count(int64_t ranks)
{
    return ranks > 1 ? 2 : 1;
}

Needs rpa_plan(Correlation *correlation, int64_t ranks)
{
    enum { PANELS = 8, GRAIN = 16 };
    const double auxiliary = correlation->tensor.auxiliary;
    const int64_t columns = correlation->b.columns;

    correlation->rpa.depth = larger(round_up(divide_up(columns, PANELS), GRAIN), 1);
    return (Needs){correlation->rpa.depth * correlation->tensor.auxiliary,
                   (matrix_count(ranks) * auxiliary * auxiliary + (double)columns) *
                       sizeof(double)};
}

void rpa_create(Correlation *correlation)
{
    const Tensor *tensor = &correlation->tensor;
    const Exchange *exchange = correlation->exchange;
    const int64_t columns = correlation->b.columns;
    Rpa *rpa = &correlation->rpa;
    double *gaps = memory_small((size_t)columns + 1, sizeof *gaps);

    for (int64_t k = 0; k < columns; k++) {
        gaps[k] = tensor->virtual_energies[k % tensor->virtuals] -
                  tensor->occupied_energies[correlation->own.first + k / tensor->virtuals];
    }
    rpa->gaps = device_upload(exchange->device, gaps, columns, sizeof *gaps);
    free(gaps);
    for (int k = 0; k < matrix_count(exchange->team->size); k++) {
        rpa->q[k] = matrix_at(NULL, tensor->auxiliary, tensor->auxiliary, 1);
        rpa->q[k].data = device_allocate(exchange->device, MEMORY_DEVICE, matrix_bytes(rpa->q[k]));
        rpa->channel[k] =
            exchange->team->size > 1 ? channel_create(exchange, matrix_bytes(rpa->q[k])) : NULL;
    }
    rpa->diagonal = device_allocate(exchange->device, MEMORY_PINNED,
                                    (size_t)tensor->auxiliary * sizeof(double));
}

static double gram_flops(double order, double terms)
{
    return order * (order + 1) * terms;
}

double rpa_flops(const Correlation *correlation)
{
    const Tensor *tensor = &correlation->tensor;

    return correlation->rpa.count *
           (gram_flops(tensor->auxiliary, (double)tensor->occupied * tensor->virtuals) +
            pow(tensor->auxiliary, 3) / 3);
}

static int slot_of(const Correlation *correlation, int point)
{
    return point % matrix_count(correlation->exchange->team->size);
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
    Device *device = correlation->exchange->device;

    device_fill(device, q.data, 0, matrix_bytes(q));
    for (int64_t first = 0; first < b.columns && device_status(device) == STATUS_OK;
         first += rpa->depth) {
        const Range columns = {first, smaller(rpa->depth, b.columns - first)};
        const Matrix s = matrix_at(correlation->scratch, b.rows, columns.count, 1);
        phase_begin(correlation->phases, "scale");
        correlation->kernels->scale(device, matrix_columns(b, columns), rpa->gaps + first,
                                    rpa->point[point].frequency, s);
        phase_end(correlation->phases, (Work){0, 2.0 * (double)matrix_bytes(s), LIMIT_FP64});
        phase_begin(correlation->phases, "S S^T");
        if (correlation->tuned) {
            dense_gram(device, 1, AS_IT_IS, s, 1, TRIANGLE_UPPER, q);
        } else {
            dense_multiply(device, 1, SECOND_ADJOINT, s, s, 1, q);
        }
        phase_end(correlation->phases,
                  (Work){gram_flops((double)b.rows, (double)columns.count), 0, LIMIT_DGEMM});
    }
}

static Status fetch_diagonal(Device *device, Matrix q, double *diagonal)
{
    dense_copy(device, matrix_at(diagonal, 1, q.columns, 1),
               (Matrix){q.data, 1, q.columns, q.stride + 1, 1});
    return device_wait_for_stream(device, STREAM_COMPUTE);
}

/* Every rank has the same Q. A failed factorisation leaves a NaN, which the checks find. */
static Status factorise(Correlation *correlation, int index)
{
    Rpa *rpa = &correlation->rpa;
    Point *point = &rpa->point[index];
    const Matrix q = rpa->q[slot_of(correlation, index)];
    Device *device = correlation->exchange->device;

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
    const int lag = matrix_count(correlation->exchange->team->size) - 1;
    const double order = correlation->tensor.auxiliary;
    Status status = STATUS_OK;

    for (int next = 0; next < rpa->count + lag && status == STATUS_OK; next++) {
        if (lag > 0 && next > 0) {
            const int slot = slot_of(correlation, next - 1);
            channel_load(rpa->channel[slot], rpa->q[slot].data, matrix_bytes(rpa->q[slot]));
        }
        if (next < rpa->count) {
            form_response(correlation, next);
        }
        if (lag > 0 && next > 0) {
            phase_begin_on_host(correlation->phases, "sum over ranks");
            status = channel_sum(rpa->channel[slot_of(correlation, next - 1)]);
            phase_end(correlation->phases, NO_WORK);
        }
        if (next >= lag && status == STATUS_OK) {
            phase_begin(correlation->phases, "Cholesky");
            status = factorise(correlation, next - lag);
            phase_end(correlation->phases, (Work){order * order * order / 3, 0, LIMIT_DGEMM});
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
