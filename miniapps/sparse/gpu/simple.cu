/* The variants `plain`, with a thread for each element of C, and `warps`, with a warp for each
 * block and tensor instructions. Both read their operands through the caches. */
#include "gpu/shared.cuh"

namespace {

/* One block of a batch's tile. */
struct Target {
    int64_t batch;
    int row, column; /* in the tile */
    Block block;
};

__device__ Target target_of(const Products &call, int64_t item)
{
    const Format format = call.c.format;
    const int slot = (int)(item % tile_slots(format));
    Target target = {item / tile_slots(format), slot / format.side, slot % format.side, {}};

    if (target.batch < call.list.batches) {
        target.block = call.c.block[slot_in(format, call.list.batch_tile[target.batch], target.row,
                                            target.column)];
    }
    return target;
}

template <class Multiply>
__device__ void for_each_product(const Products &call, Target target, Multiply multiply)
{
    const Format format = call.c.format;

    for (int64_t pair = call.list.batch_start[target.batch];
         pair < call.list.batch_start[target.batch + 1]; pair++) {
        const TilePair tiles = call.list.pair[pair];
        for (int k = 0; k < format.side; k++) {
            if (has_product(call.list.mask[pair * format.side + k], target.row, target.column)) {
                multiply(call.a.block[slot_in(format, tiles.a, target.row, k)],
                         call.b.block[slot_in(format, tiles.b, k, target.column)]);
            }
        }
    }
}

__global__ void multiply_elements(GPU_PARAMETER Products call)
{
    const Target target = target_of(call, blockIdx.x);
    const int across = in_units(target.block.columns) * PAD;

    for (int element = threadIdx.x; element < block_units(target.block) * UNIT_WORDS;
         element += blockDim.x) {
        const int i = element / across;
        const int j = element % across;
        double sum = 0;
        for_each_product(call, target, [&](Block a, Block b) {
            for (int k = 0; k < a.columns; k++) {
                sum += *element_of(&call.a, a, i, k) * *element_of(&call.b, b, k, j);
            }
        });
        double *out = element_of(&call.c, target.block, i, j);
        *out = (call.accumulate ? *out : 0) + call.alpha * sum;
    }
}

/* A block larger than a patch is shared among `patches` x `patches` warps. */
template <int Units>
__global__ __launch_bounds__(256) void multiply_blocks(GPU_PARAMETER Products call, int patches)
{
    const int64_t warp = gpu::thread_in_grid() / gpu::warp_size;
    const Target target = target_of(call, warp / (patches * patches));
    const int row = (int)(warp / patches % patches) * Units;
    const int column = (int)(warp % patches) * Units;
    const int down = in_units(target.block.rows);
    const int across = in_units(target.block.columns);
    const LanePlaces places;
    Patch<Units> patch;

    if (row >= down || column >= across) {
        return;
    }
    for_each_product(call, target, [&](Block a, Block b) {
        const int depth = in_units(a.columns);
        for (int k = 0; k < depth; k++) {
            /* Past the block's edge, its last unit stands in. Those sums are not stored. */
            double2 right[Units];
#pragma unroll
            for (int j = 0; j < Units; j++) {
                right[j] =
                    places.by_columns(block_data(&call.b, b) +
                                      (k * across + min(column + j, across - 1)) * UNIT_WORDS);
            }
            patch.add(
                [&](int i) {
                    return places.by_rows(block_data(&call.a, a) +
                                          (min(row + i, down - 1) * depth + k) * UNIT_WORDS);
                },
                right);
        }
    });
    patch.store(call, places, target.block, row, column);
}

bool products_by_threads(Device *device, const Products *call, const Launch *)
{
    gpu::launch(device, "products", multiply_elements,
                call->list.batches * tile_slots(call->c.format), 64, *call);
    return false;
}

const Launch *only_launch(Device *, int)
{
    static const Launch only[] = {{"through the caches", 0, 0, 0}, {}};
    return only;
}

} // namespace

bool products_by_warps(Device *device, const Products *call, const Launch *)
{
    const int patches = (int)divide_up(in_units(call->longest), most_units);

    with_units(call->longest, [&](auto units) {
        gpu::launch_each(device, "products", multiply_blocks<units()>,
                         call->list.batches * tile_slots(call->c.format) * patches * patches *
                             gpu::warp_size,
                         *call, patches);
    });
    return false;
}

HOST_TABLE(Kernels, kernels_gpu_plain) = {products_by_threads, only_launch, &gpu_bookkeeping};
HOST_TABLE(Kernels, kernels_gpu_warps) = {products_by_warps, only_launch, &gpu_bookkeeping};
