/* RPA's element-wise loop: S(P, ia) = B(P, ia) sqrt(4 D / (D^2 + w^2)), with D the gap of ia. */
#pragma once

#include "gpu/dense.h"
#include "gpu/for_each.h"

#include <math.h>

typedef struct {
    Matrix b, s;
    const double *gaps;
    double frequency;
} ScaleArgs;

DEVICE_INLINE void scale_column(const ScaleArgs *args, int64_t column, int lane)
{
    const double gap = args->gaps[column];
    const double factor = sqrt(4 * gap / (gap * gap + args->frequency * args->frequency));
    const double *from = args->b.data + column * args->b.stride;
    double *to = args->s.data + column * args->s.stride;

    LANE_LOOP
    for (int row = lane; row < (int)args->b.rows; row += LANES) {
        to[row] = factor * READ_ONLY(from + row);
    }
}
DEFINE_FOR_EACH_WARP(scale_column, ScaleArgs)
