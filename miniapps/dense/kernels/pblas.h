/* The element-wise loops that a distributed product needs beside BLAS. A row of a loop is a
 * column of a matrix. */
#pragma once

#include "dense/kernels/cyclic.h"
#include "gpu/dense.h"
#include "gpu/for_each.h"

typedef enum { SHAPE_FULL, SHAPE_UPPER, SHAPE_LOWER } Shape;

/* Rows or columns of a matrix: list[k] + shift, or with no list, k + shift. */
typedef struct {
    const int *list;
    int64_t shift;
} IndexMap;

/* Which elements of a process's part of C are to be set. */
typedef struct {
    Shape shape;
    Cyclic axis[2];
    int place[2];
    Range local[2];
} Patch;

SHARED_INLINE int64_t picked(IndexMap picks, int64_t k)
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

typedef struct {
    bool packing;
    Matrix packed, spread;
    IndexMap rows, columns;
} PickArgs;

/* Copies the picked elements of `spread` to all of `packed`, or back. */
DEVICE_INLINE void pick_element(const PickArgs *args, int64_t j, int64_t i)
{
    double *packed = args->packed.data + i + j * args->packed.stride;
    double *spread =
        args->spread.data + picked(args->rows, i) + picked(args->columns, j) * args->spread.stride;

    if (args->packing) {
        *packed = *spread;
    } else {
        *spread = *packed;
    }
}
DEFINE_FOR_EACH_2D(pick_element, PickArgs)

/* Both matrices have the patch's size. */
typedef struct {
    Patch patch;
    Matrix product, c;
    double beta;
} MergeArgs;

/* C = product + beta C, within the patch. With beta = 0, C is not read. */
DEVICE_INLINE void merge_column(const MergeArgs *args, int64_t j, int lane)
{
    const Range rows = patch_rows(&args->patch, j);
    const double *product = args->product.data + j * args->product.stride;
    double *c = args->c.data + j * args->c.stride;

    LANE_LOOP
    for (int64_t i = rows.first + lane; i < rows.first + rows.count; i += LANES) {
        c[i] =
            args->beta == 0 ? READ_ONLY(product + i) : READ_ONLY(product + i) + args->beta * c[i];
    }
}
DEFINE_FOR_EACH_WARP(merge_column, MergeArgs)
