/* The baseline: one DGEMM on each device, with nothing to fetch. */
#include "products/plan.h"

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
    device_copy_now(device, data, host, (size_t)smaller(PERIOD, count) * sizeof *data);
    for (int64_t filled = PERIOD; filled < count; filled *= 2) {
        device_copy(device, STREAM_COMPUTE, data + filled, data,
                    (size_t)smaller(filled, count - filled) * sizeof *data);
    }
    free(host);
    return matrix_at(data, rows, columns, 1);
}

Status bare_create(Products *products)
{
    Bare *bare = &products->bare;
    Device *device = products->pipeline.worker;

    for (int matrix = 0; matrix < MATRICES; matrix++) {
        int64_t extent[2] = {bare->size[0], bare->size[1]};
        if (matrix != MATRIX_C) {
            extent[outer_axis(&products->at_home, matrix)] = bare->size[matrix];
            extent[!outer_axis(&products->at_home, matrix)] = bare->size[2];
        }
        bare->matrix[matrix] = bare->borrowed ? operand(&products->at_home, matrix)->local
                                              : random_matrix(device, extent[0], extent[1]);
    }
    return device_status(device);
}

double bare_run(const Products *products)
{
    const Bare *bare = &products->bare;
    const Product *product = &products->at_home;
    double flops = product_flops(product) * product->grid.parts[0] * product->grid.parts[1];

    dense_multiply(products->pipeline.worker, 1, product_form(product), bare->matrix[MATRIX_A],
                   bare->matrix[MATRIX_B], 0, bare->matrix[MATRIX_C]);
    for (int c = 0; c < 3; c++) {
        flops *= (double)bare->size[c] / (double)product->size[c];
    }
    return flops;
}
