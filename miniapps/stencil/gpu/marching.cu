/* The marching variant: a thread walks along x, and keeps the neighbours along x in registers.
 * Those along y and z still come through the caches. */
#include "gpu/shared.cuh"

namespace {

constexpr int march = 32; /* planes; each march reads 2 Radius more */

template <int Radius, int Words>
__device__ Complex in_plane(const Star &star, const Sweep &sweep, Point point, bool near_a_face)
{
    const int64_t here = point_index(&sweep.box, point);
    Complex sum = {0, 0};

#pragma unroll
    for (int k = 0; k < 4 * Radius; k++) {
        const int distance = k / 4 + 1;
        const int step = k % 2 == 0 ? distance : -distance;
        const int dy = k % 4 < 2 ? step : 0;
        const int dz = step - dy;
        sum = plus_scaled(sum, star.weight[dy != 0 ? 1 : 2][distance - 1],
                          near_a_face
                              ? neighbour(&sweep.box, sweep.in, nullptr, point, 0, dy, dz, Words)
                              : load(sweep.in, here + dy * sweep.box.axis[2].count + dz, Words));
    }
    return sum;
}

template <int Radius, int Words>
__global__ void march_columns(GPU_PARAMETER Star star, GPU_PARAMETER Sweep sweep, Region columns)
{
    const int reach[3] = {0, Radius, Radius};
    Point point = point_of(columns, gpu::thread_in_grid());
    Complex window[2 * Radius + 1];

    if (point.band >= sweep.bands) {
        return;
    }
    const bool near_a_face = !far_from_the_faces(&sweep.box, point, reach);
    const int end = min((point.at[0] + 1) * march, sweep.box.axis[0].count);
    point.at[0] *= march;
#pragma unroll
    for (int k = 1; k <= 2 * Radius; k++) {
        window[k] = neighbour(&sweep.box, sweep.in, nullptr, point, k - Radius - 1, 0, 0, Words);
    }
    for (; point.at[0] < end; point.at[0]++) {
#pragma unroll
        for (int k = 0; k < 2 * Radius; k++) {
            window[k] = window[k + 1];
        }
        window[2 * Radius] = neighbour(&sweep.box, sweep.in, nullptr, point, Radius, 0, 0, Words);
        Complex sum = in_plane<Radius, Words>(star, sweep, point, near_a_face);
#pragma unroll
        for (int m = 1; m <= Radius; m++) {
            sum = plus_scaled(sum, star.weight[0][m - 1],
                              plus_scaled(window[Radius - m], 1, window[Radius + m]));
        }
        finish_sweep_at(&sweep, point, star.centre, sum, Words);
    }
}

void stencil(Device *device, const Stencil *stencil, const Sweep *sweep)
{
    Region columns = box_region(&sweep->box);

    if (!stencil->star) {
        stencil_by_points(device, stencil, sweep, nullptr, columns);
        return;
    }
    const Star star = star_of(stencil);
    columns.count[0] = (int)divide_up(columns.count[0], march);
    with_radius(star.radius, [&](auto radius) {
        gpu::launch_each(device, "stencil",
                         sweep->box.words == 2 ? march_columns<radius(), 2>
                                               : march_columns<radius(), 1>,
                         sweep->bands * region_points(&columns), star, *sweep, columns);
    });
}

} // namespace

const Kernels kernels_gpu_marching = {stencil, transfer_by_columns, &gpu_basics};
