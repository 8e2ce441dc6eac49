/* The kernels that a distributed product needs beside BLAS. */
#pragma once

#include "gpu/dense.h"
#include "pblas/cyclic.h"

typedef enum { SHAPE_FULL, SHAPE_UPPER, SHAPE_LOWER } Shape;

/* Rows or columns of a matrix: list[k] + shift, or with no list, k + shift. */
typedef struct {
    const int *list;
    int64_t shift;
} Picks;

/* Which elements of a process's part of C are to be set. */
typedef struct {
    Shape shape;
    Cyclic axis[2];
    int place[2];
    Range local[2];
} Patch;

typedef struct {
    /* Copies the picked elements of `spread` to all of `packed`, or back. */
    void (*pick)(Device *, bool packing, Matrix packed, Matrix spread, Picks rows, Picks columns);

    /* C = product + beta C, in the patch. Both matrices are the patch's size. */
    void (*merge)(Device *, const Patch *, Matrix product, double beta, Matrix c);
} PblasKernels;

C_LINKAGE const PblasKernels pblas_cpu_kernels, pblas_gpu_kernels;
C_LINKAGE const PblasKernels *kernels_for(const Device *device);

SHARED_INLINE int64_t picked(Picks picks, int64_t k)
{
    return (picks.list != NULL ? picks.list[k] : k) + picks.shift;
}

/* The rows to be set in a column. Both count from the patch's corner. */
SHARED_INLINE Range patch_rows(const Patch *patch, int64_t column)
{
    const Range all = {0, patch->local[0].count};

    if (patch->shape == SHAPE_FULL) {
        return all;
    }
    const bool upper = patch->shape == SHAPE_UPPER;
    const int64_t diagonal =
        cyclic_global(&patch->axis[1], patch->place[1], patch->local[1].first + column);
    const int64_t above =
        cyclic_before(&patch->axis[0], patch->place[0], diagonal + upper) - patch->local[0].first;
    const int64_t edge = smaller(larger(above, 0), all.count);
    const Range rows = {upper ? 0 : edge, upper ? edge : all.count - edge};
    return rows;
}

/* With beta = 0, C is not read. */
SHARED_INLINE void merge_one(double product, double beta, double *c)
{
    *c = beta == 0 ? product : product + beta * *c;
}
