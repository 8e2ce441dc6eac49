/* The variants `plain`, with a thread for each element of C, and `warps`, with a warp for each
 * block and tensor instructions. Both read their operands through the caches. */
#include "sparse/kernels/gpu/patch.cuh"
#include "sparse/kernels/gpu/targets.cuh"

namespace {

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

template <int Units>
__global__ __launch_bounds__(256) void multiply_blocks(GPU_PARAMETER Products args, int patches)
{
    const WarpTarget own = warp_target<Units>(args, patches);
    const Target target = own.target;
    const int row = own.row, column = own.column;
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
            double2 right[Units];
#pragma unroll
            for (int j = 0; j < Units; j++) {
                right[j] =
                    places.by_columns(block_data(&args.b, b) +
                                      (k * across + min(column + j, across - 1)) * UNIT_WORDS);
            }
            patch.add(
                [&](int i) {
                    return places.by_rows(block_data(&args.a, a) +
                                          (min(row + i, down - 1) * depth + k) * UNIT_WORDS);
                },
                right);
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
    with_units(args->longest, [&](auto units) {
        gpu::launch_each(device, "products", multiply_blocks<units()>, threads_for_patches(*args),
                         *args, patches_of(*args));
    });
    return false;
}

HOST_TABLE(Kernels, kernels_gpu_plain) = {.products = products_by_threads, .launches = only_launch};
HOST_TABLE(Kernels, kernels_gpu_warps) = {.products = products_by_warps, .launches = only_launch};
