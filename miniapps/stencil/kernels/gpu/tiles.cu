/* The tuned GPU stencil: 2.5D blocking. A thread block holds a tile of the y-z plane, and sweeps
 * it over a span of planes along x. It also reads the halo planes at both ends of its span.
 *
 * - Planes are copied to shared memory asynchronously (cp.async), ahead of their use. Each
 * thread works out once where its points come from, so periodic and zero boundaries cost nothing
 * in the loop, and the input needs no padded copy.
 * - Neighbours along y and z are read from shared memory; those along x meet in registers.
 * - The potential, the shift and the right-hand side are fused into the same sums.
 *
 * Memory bandwidth bounds it. */
#include "stencil/kernels/gpu/tile_sums.cuh"

namespace {

/* A span is a chain of round trips to memory. On a coarse grid, one trip for all is faster. */
constexpr int fewest_words = 1 << 15;

constexpr int shared_overhead = 1024; /* that the card keeps for each block */

template <class Feed>
__global__ __launch_bounds__(Feed::threads,
                             Feed::blocks) void sweep_tiles(GPU_PARAMETER Sweep sweep,
                                                            GPU_PARAMETER Star star,
                                                            GPU_PARAMETER Tiling tiling)
{
    Feed feed(sweep, tiling);
    TileSums<Feed> sums = {.feed = feed, .star = star};
    const double centre = star.centre - (sweep.shifts != nullptr ? sweep.shifts[feed.band] : 0);

    int now = 0;
    int next = 0;

    for (int step = 0; step < TILE_STAGES - 1; step++, next += tiling.stage_lanes) {
        feed.fetch(step, feed.stages + next);
    }
    for (int step = 0; step < feed.planes + 2 * Feed::radius; step++) {
        gpu::wait_for_copy_groups<TILE_STAGES - 2>();
        feed.apply_phases(step, feed.stages + now);
        /* This plane has arrived for all, and all are done with the one before. */
        __syncthreads();
        feed.fetch(step + TILE_STAGES - 1, feed.stages + next);
        if (feed.outputs > 0) {
            sums.take_plane(step, feed.stages + now, centre);
        }
        next = now;
        now = now == (TILE_STAGES - 1) * tiling.stage_lanes ? 0 : now + tiling.stage_lanes;
    }
}

Star star_of(const Stencil *stencil)
{
    Star star = {.centre = stencil->centre, .radius = 1};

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

template <class Feed> bool launch_tiles(Device *device, const Star &star, const Sweep *sweep)
{
    const Axis *axis = sweep->box.axis;
    const TileNeeds needs = {
        {axis[0].count, axis[1].count, axis[2].count / Feed::points},
        sweep->bands,
        Feed::radius,
        Feed::margin,
        sizeof(typename Feed::Lane),
        (sweep->potential != nullptr) + (sweep->addend != nullptr) + sweep->accumulate,
        Feed::rows,
        Feed::threads,
        device_shared_bytes(device) / Feed::blocks - shared_overhead,
        device_processors(device) * Feed::blocks,
    };
    const Tiling tiling = tiling_choose(&needs);

    if (tiling.threads > 0) {
        gpu::launch_with_shared(device, "stencil", sweep_tiles<Feed>,
                                (int64_t)sweep->bands * tiling.count[0] * tiling.count[1] *
                                    tiling.count[2],
                                tiling.threads, TILE_STAGES * tiling.stage_lanes * needs.lane_bytes,
                                *sweep, star, tiling);
    }
    return tiling.threads > 0;
}

} // namespace

void stencil_by_tiles(Device *device, const Stencil *stencil, const Sweep *sweep)
{
    const Axis *axis = sweep->box.axis;
    /* A margin may cross the cell's face only once. */
    const bool wide_enough =
        smaller(axis[1].size, axis[2].size) >=
        larger(stencil->reach[0], larger(stencil->reach[1], stencil->reach[2]));
    bool launched = false;

    if (sweep->bands * box_words(&sweep->box) < fewest_words) {
        stencil_by_points(device, stencil, sweep, nullptr, box_region(&sweep->box));
        return;
    }
    if (stencil->star && wide_enough) {
        const Star star = star_of(stencil);
        static_assert(MAX_RADIUS == 6);
        gpu::with_constant<1, 2, 3, 4, 5, 6>(star.radius, [&](auto radius) {
            const bool in_pairs = (axis[2].count | axis[2].first | axis[2].size) % 2 == 0;
            launched = sweep->box.words == 2
                           ? launch_tiles<TileFeed<radius(), 2, 2>>(device, star, sweep)
                       : in_pairs ? launch_tiles<TileFeed<radius(), 2, 1>>(device, star, sweep)
                                  : launch_tiles<TileFeed<radius(), 1, 1>>(device, star, sweep);
        });
    }
    if (!launched) {
        stencil_by_bricks(device, stencil, sweep);
    }
}

HOST_TABLE(Kernels, kernels_gpu_tuned) = {
    .stencil = stencil_by_tiles, .transfer = transfer_by_columns, .common = &gpu_common};
