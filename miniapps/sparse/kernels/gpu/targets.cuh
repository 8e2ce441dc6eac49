/* For the kernels that read their operands through the caches: which block of C a thread works on,
 * and the products that reach it. */
#pragma once

#include "sparse/kernels/gpu/patch.cuh"

/* One block of a batch's tile. */
struct Target {
    int64_t batch;
    int row, column; /* in the tile */
    Block block;
};

__device__ inline Target target_of(const Products &args, int64_t item)
{
    const Format format = args.c.format;
    const int slot = (int)(item % tile_slots(format));
    Target target = {.batch = item / tile_slots(format),
                     .row = slot / format.side,
                     .column = slot % format.side};

    if (target.batch < args.list.batches) {
        target.block = args.c.block[slot_in(format, args.list.batch_tile[target.batch], target.row,
                                            target.column)];
    }
    return target;
}

/* A block larger than a patch is shared among `patches` x `patches` warps. Each has the patch that
 * starts at unit (row, column). */
struct WarpTarget {
    Target target;
    int row, column;
};

inline int patches_of(const Products &args)
{
    return (int)divide_up(in_units(args.longest), max_units);
}

/* A warp for each patch of each slot. */
inline int64_t threads_for_patches(const Products &args)
{
    return args.list.batches * tile_slots(args.c.format) * patches_of(args) * patches_of(args) *
           gpu::warp_size;
}

template <int Units> __device__ WarpTarget warp_target(const Products &args, int patches)
{
    const int64_t warp = gpu::thread_in_grid() / gpu::warp_size;

    return {.target = target_of(args, warp / (patches * patches)),
            .row = (int)(warp / patches % patches) * Units,
            .column = (int)(warp % patches) * Units};
}

template <class Multiply>
__device__ void for_each_product(const Products &args, Target target, Multiply multiply)
{
    const Format format = args.c.format;

    for (int64_t pair = args.list.batch_start[target.batch];
         pair < args.list.batch_start[target.batch + 1]; pair++) {
        const TilePair tiles = args.list.pair[pair];
        for (int k = 0; k < format.side; k++) {
            if (has_product(args.list.mask[pair * format.side + k], target.row, target.column)) {
                multiply(args.a.block[slot_in(format, tiles.a, target.row, k)],
                         args.b.block[slot_in(format, tiles.b, k, target.column)]);
            }
        }
    }
}
