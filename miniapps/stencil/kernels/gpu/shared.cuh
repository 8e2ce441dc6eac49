/* What the GPU's variants share. */
#pragma once

#include "gpu/portability.cuh"
#include "stencil/kernels/point.h"

/* Item `index` of a region's points, band after band, with z running fastest. */
__device__ inline Point point_of(const Region &region, int64_t index)
{
    Point point;

#pragma unroll
    for (int c = 2; c >= 0; c--) {
        point.at[c] = region.first[c] + (int)(index % region.count[c]);
        index /= region.count[c];
    }
    point.band = index;
    return point;
}

/* These fall back on a plainer kernel for what they do not cover. */
void stencil_by_bricks(Device *device, const Stencil *stencil, const Sweep *sweep);
void stencil_by_tiles(Device *device, const Stencil *stencil, const Sweep *sweep);
void transfer_by_columns(Device *device, const Transfer *transfer, const TransferArgs *move);

void project_on_spheres(Device *device, const Spheres *spheres, const Projection *args);
void add_spheres(Device *device, const Spheres *spheres, int bands, const double *weighted,
                 double *out);
