/* The element-wise loops around a J and K build. */
#pragma once

#include "eri/kernels/kernels.h"
#include "gpu/for_each.h"

/* Finds the largest density element of a pair of shells, for screening. It is rounded up, so that
 * it stays a bound. */
DEVICE_INLINE void bound_density(const Matrices *m, int64_t row, int64_t column)
{
    double largest = 0;

    for (int i = m->shell_start[row]; i < m->shell_start[row + 1]; i++) {
        for (int j = m->shell_start[column]; j < m->shell_start[column + 1]; j++) {
            largest = fmax(largest, fabs(m->density[element_at(m, i, j)]));
        }
    }
    m->largest[row * m->shells + column] = (float)(largest * (1 + 0x1p-22));
}
DEFINE_FOR_EACH_2D(bound_density, Matrices)

typedef struct {
    double *matrix;
    int64_t order;
} SymmetriseArgs;

/* A += A^T. Each element of the lower triangle sees to its mirror image too. */
DEVICE_INLINE void symmetrise(const SymmetriseArgs *args, int64_t row, int64_t column)
{
    if (column <= row) {
        double *lower = &args->matrix[row * args->order + column],
               *upper = &args->matrix[column * args->order + row];
        const double sum = *lower + *upper;
        *lower = *upper = sum;
    }
}
DEFINE_FOR_EACH_2D(symmetrise, SymmetriseArgs)

typedef struct {
    double a;
    const double *x;
    double *y;
} AxpyArgs;

DEVICE_INLINE void axpy(const AxpyArgs *args, int64_t i)
{
    args->y[i] += args->a * args->x[i];
}
DEFINE_FOR_EACH(axpy, AxpyArgs)
