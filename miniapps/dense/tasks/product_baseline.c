/* The baseline: one DGEMM on each device, with nothing to fetch. */
#include "dense/tasks/product_plan.h"

#include "base/memory.h"
#include "base/random.h"

#include <stdlib.h>

/* Zeros would let the card run faster. */
static Matrix random_matrix(Device *device, int64_t rows, int64_t columns)
{
    enum { PERIOD = 262139 };
    const int64_t count = rows * columns;
    double *host = memory_small(PERIOD, sizeof *host);
    double *data = device_allocate(device, MEMORY_DEVICE, (size_t)count * sizeof *data);

    for (int64_t k = 0; k < smaller(PERIOD, count); k++) {
        host[k] = random_uniforms(0, (uint64_t)k, 0).value[0] - 0.5;
    }
    device_write(device, data, host, (size_t)smaller(PERIOD, count) * sizeof *data);
    for (int64_t filled = PERIOD; filled < count; filled *= 2) {
        device_copy(device, STREAM_COMPUTE, data + filled, data,
                    (size_t)smaller(filled, count - filled) * sizeof *data);
    }
    free(host);
    return matrix_at(data, rows, columns, 1);
}

Status baseline_create(Products *products)
{
    Baseline *baseline = &products->baseline;
    Device *device = products->pipeline.worker;

    for (int matrix = 0; matrix < MATRICES; matrix++) {
        int64_t extent[2] = {baseline->size[0], baseline->size[1]};
        if (matrix != MATRIX_C) {
            extent[outer_axis(&products->timed, matrix)] = baseline->size[matrix];
            extent[!outer_axis(&products->timed, matrix)] = baseline->size[2];
        }
        baseline->matrix[matrix] = baseline->borrowed ? operand(&products->timed, matrix)->local
                                                      : random_matrix(device, extent[0], extent[1]);
    }
    return device_status(device);
}

double baseline_run(const Products *products)
{
    const Baseline *baseline = &products->baseline;
    const Product *product = &products->timed;
    double flops = product_flops(product) * product->grid.parts[0] * product->grid.parts[1];

    dense_gemm(products->pipeline.worker, 1, product_form(product), baseline->matrix[MATRIX_A],
               baseline->matrix[MATRIX_B], 0, baseline->matrix[MATRIX_C]);
    for (int c = 0; c < 3; c++) {
        flops *= (double)baseline->size[c] / (double)product->size[c];
    }
    return flops;
}
