/* The variants `plain`, with a thread for each element of C, and `warps`, with a warp for each
 * block and tensor instructions or FMA. Both read their operands through the caches. */
#include "sparse/kernels/gpu/patch.cuh"

namespace {

/* One block of a batch's tile. */
struct Target {
    int64_t batch;
    int row, column; /* in the tile */
    Block block;
};

__device__ Target target_of(const Products &args, int64_t item)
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

__global__ void multiply_elements(GPU_PARAMETER Products args)
{
    const Target target = target_of(args, blockIdx.x);
    const int across = in_units(target.block.columns) * PAD;

    for (int element = threadIdx.x; element < block_units(target.block) * UNIT_WORDS;
         element += blockDim.x) {
        const int i = element / across;
        const int j = element % across;
        double sum = 0;
        for_each_product(args, target, [&](Block a, Block b) {
            for (int k = 0; k < a.columns; k++) {
                sum += *element_of(&args.a, a, i, k) * *element_of(&args.b, b, k, j);
            }
        });
        double *out = element_of(&args.c, target.block, i, j);
        *out = (args.accumulate ? *out : 0) + args.alpha * sum;
    }
}

/* A block larger than a patch is shared among `patches` x `patches` warps. */
template <int Units>
__global__ __launch_bounds__(256) void multiply_blocks(GPU_PARAMETER Products args, int patches)
{
    const int64_t warp = gpu::thread_in_grid() / gpu::warp_size;
    const Target target = target_of(args, warp / (patches * patches));
    const int row = (int)(warp / patches % patches) * Units;
    const int column = (int)(warp % patches) * Units;
    const int down = in_units(target.block.rows);
    const int across = in_units(target.block.columns);
    const LanePlaces places;
    Patch<Units> patch;

    if (row >= down || column >= across) {
        return;
    }
    for_each_product(args, target, [&](Block a, Block b) {
        const int depth = in_units(a.columns);
        for (int k = 0; k < depth; k++) {
            /* Past the block's edge, its last unit stands in. Those sums are not stored. */
            const auto left = [&](int i) {
                return block_data(&args.a, a) + (min(row + i, down - 1) * depth + k) * UNIT_WORDS;
            };
            const auto right = [&](int j) {
                return block_data(&args.b, b) +
                       (k * across + min(column + j, across - 1)) * UNIT_WORDS;
            };
            if constexpr (gpu::has_tensor_instructions) {
                double2 held[Units];
#pragma unroll
                for (int j = 0; j < Units; j++) {
                    held[j] = places.by_columns(right(j));
                }
                patch.add([&](int i) { return places.by_rows(left(i)); }, held);
            } else {
                patch.add_by_fma(left, right);
            }
        }
    });
    patch.store(args, places, target.block, row, column);
}

bool products_by_threads(Device *device, const Products *args, const LaunchConfig *)
{
    gpu::launch(device, "products", multiply_elements,
                args->list.batches * tile_slots(args->c.format), 64, *args);
    return false;
}

const LaunchConfig *only_launch(Device *, int)
{
    static const LaunchConfig only[] = {{.name = "through the caches"}, {}};
    return only;
}

} // namespace

bool products_by_warps(Device *device, const Products *args, const LaunchConfig *)
{
    const int patches = (int)divide_up(in_units(args->longest), max_units);

    with_units(args->longest, [&](auto units) {
        gpu::launch_each(device, "products", multiply_blocks<units()>,
                         args->list.batches * tile_slots(args->c.format) * patches * patches *
                             gpu::warp_size,
                         *args, patches);
    });
    return false;
}

HOST_TABLE(Kernels, kernels_gpu_plain) = {.products = products_by_threads, .launches = only_launch};
HOST_TABLE(Kernels, kernels_gpu_warps) = {.products = products_by_warps, .launches = only_launch};
