/* What the GPU's variants share. */
#pragma once

#include "gpu/portability.cuh"
#include "point.h"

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

/* The operators of point.h over a region; see there for `halo`. */
void stencil_by_points(Device *device, const Stencil *stencil, const Sweep *sweep, const Halo *halo,
                       Region region);
void transfer_by_points(Device *device, const Transfer *transfer, const Move *move,
                        const Halo *halo, Region region);

/* These two fall back on the above for what they do not cover. */
void stencil_by_tiles(Device *device, const Stencil *stencil, const Sweep *sweep);
void transfer_by_columns(Device *device, const Transfer *transfer, const Move *move);

void project_on_spheres(Device *device, const Spheres *spheres, const Projection *call);
void add_spheres(Device *device, const Spheres *spheres, int bands, const double *weighted,
                 double *out);

extern const Basics gpu_basics;

/* A stencil whose steps all lie along the axes. */
struct Star {
    double centre;
    double weight[3][LARGEST_RADIUS]; /* by axis and distance */
    int radius;
};

inline Star star_of(const Stencil *stencil)
{
    Star star = {stencil->centre, {}, 1};

    for (int k = 0; k < stencil->pairs; k++) {
        const int *step = stencil->pair[k].step;
        const int distance = abs(step[0] + step[1] + step[2]);
        star.weight[step[0] != 0   ? 0
                    : step[1] != 0 ? 1
                                   : 2][distance - 1] += stencil->pair[k].weight;
        star.radius = (int)larger(star.radius, distance);
    }
    return star;
}

/* Calls `action` with the radius as a type, so that it can instantiate a kernel. */
template <int Radius = 1, class Action> void with_radius(int radius, Action action)
{
    if (radius == Radius) {
        action(std::integral_constant<int, Radius>());
    } else if constexpr (Radius < LARGEST_RADIUS) {
        with_radius<Radius + 1>(radius, action);
    }
}
