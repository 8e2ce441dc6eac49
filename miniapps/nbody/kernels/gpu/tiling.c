#include "nbody/kernels/gpu/tiling.h"

/* Times are in units of one pair for each lane of a warp, some 60 cycles. */
enum {
    SCHEDULERS = 4, /* a multiprocessor's; each runs its warps one instruction at a time */
    TILE_LOAD = 8,  /* the least for a tile, set by the cache's bandwidth */
    TASK_OVERHEAD = 40,
    MAX_WAVES = 12,
};

static int64_t modelled_time(GridShape grid, int64_t groups, int64_t tiles, Tiling tiling)
{
    const int64_t waves = divide_up(groups * tiling.splits, grid.blocks);
    /* A scheduler needs two warps to cover the latency of its arithmetic. */
    const int64_t turns = larger(2, divide_up(divide_up(tiles, tiling.splits), SCHEDULERS));
    const int64_t tile_time = larger(TILE_LOAD, (int64_t)tiling.lanes * grid.sinks_per_thread + 1);

    return waves * (turns * tile_time + TASK_OVERHEAD);
}

Tiling tiling_choose(GridShape grid, int64_t sinks, int64_t sources, int64_t slots)
{
    const int64_t tiles = divide_up(sources, grid.warp_size);
    const int64_t max_splits =
        larger(1, smaller(UINT16_MAX, smaller(slots / sinks, divide_up(tiles, SCHEDULERS))));
    int64_t least = INT64_MAX;
    Tiling best = {.lanes = 1, .splits = 1};

    for (int lanes = grid.warp_size; lanes >= 1; lanes /= 2) {
        const int64_t groups = divide_up(sinks, (int64_t)lanes * grid.sinks_per_thread);
        for (int64_t waves = 1; waves <= MAX_WAVES; waves++) {
            const int64_t splits = smaller(max_splits, larger(waves, waves * grid.blocks / groups));
            const Tiling tiling = {.lanes = (uint16_t)lanes, .splits = (uint16_t)splits};
            const int64_t time = modelled_time(grid, groups, tiles, tiling);
            if (time < least) {
                least = time;
                best = tiling;
            }
        }
    }
    return best;
}
