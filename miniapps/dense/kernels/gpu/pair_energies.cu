/* MP2's pair energies on a GPU. Each term needs an integral and its transpose. The plain kernel
 * reads the transpose with a stride, which is not coalesced. The tuned one transposes 32 x 32
 * tiles in shared memory, padded against bank conflicts, and so reads every integral once.
 * Memory bandwidth bounds it. */
#include "dense/kernels/kernels.h"
#include "gpu/portability.cuh"

namespace {

constexpr int threads = 256;
constexpr int tile = gpu::warp_size;
constexpr int warps = threads / gpu::warp_size;

__device__ void add_to(PairSums *total, PairSums sums)
{
    gpu::atomic_add(&total->direct, sums.direct);
    gpu::atomic_add(&total->exchange, sums.exchange);
    gpu::atomic_add(&total->projection, sums.projection);
}

/* A thread for each row. Its reads of the transposed elements are not coalesced. */
__global__ void sum_rows(GPU_PARAMETER PairBlock block, int64_t rows)
{
    if (gpu::thread_in_grid() < rows) {
        const Pair pair = pair_of(&block, (int)(gpu::thread_in_grid() / block.virtuals));
        const int a = (int)(gpu::thread_in_grid() % block.virtuals);
        PairSums sums = {};
        for (int b = 0; b < block.virtuals; b++) {
            add_terms(&block, &pair, a, b, pair.v[a + b * pair.stride], pair.v[b + a * pair.stride],
                      &sums);
        }
        add_to(pair.sums, sums);
    }
}

/* A block has a row of tiles from the diagonal on. It turns each tile's mirror image in shared
 * memory, and sums both, so that every integral is read once. */
__global__ void sum_tiles(GPU_PARAMETER PairBlock block, int pairs)
{
    GPU_SHARED(double[tile][tile + 1], mirror);
    const Pair pair = pair_of(&block, (int)blockIdx.x % pairs);
    const int lane = threadIdx.x % tile, warp = threadIdx.x / tile;
    const int first_a = (int)blockIdx.x / pairs * tile, a = first_a + lane;
    PairSums sums = {};

    for (int first_b = first_a; first_b < block.virtuals; first_b += tile) {
        double v[tile / warps];
        UNROLL
        for (int k = 0; k < tile / warps; k++) {
            const int line = warp + k * warps, last = block.virtuals - 1;
            v[k] = pair.v[min(a, last) + min(first_b + line, last) * pair.stride];
            mirror[line][lane] =
                pair.v[min(first_b + lane, last) + min(first_a + line, last) * pair.stride];
        }
        __syncthreads();
        UNROLL
        for (int k = 0; k < tile / warps; k++) {
            const int b = first_b + warp + k * warps;
            const double x = mirror[lane][warp + k * warps];
            if (a < block.virtuals && b < block.virtuals) {
                add_terms(&block, &pair, a, b, v[k], x, &sums);
                if (first_b > first_a) {
                    add_terms(&block, &pair, a, b, x, v[k], &sums);
                }
            }
        }
        __syncthreads();
    }
    sums = {gpu::warp_sum(sums.direct), gpu::warp_sum(sums.exchange),
            gpu::warp_sum(sums.projection)};
    if (lane == 0) {
        add_to(pair.sums, sums);
    }
}

void sum_plain(Device *device, const PairBlock *block)
{
    const int64_t rows = (int64_t)block->count[0] * block->count[1] * block->virtuals;
    gpu::launch_each(device, "sum pairs", sum_rows, rows, *block, rows);
}

void sum_tuned(Device *device, const PairBlock *block)
{
    const int pairs = block->count[0] * block->count[1];
    gpu::launch(device, "sum pairs", sum_tiles, pairs * divide_up(block->virtuals, tile), threads,
                *block, pairs);
}

} // namespace

HOST_TABLE(EnergyKernels, energy_gpu_plain) = {.sum_pairs = sum_plain};
HOST_TABLE(EnergyKernels, energy_gpu_tuned) = {.sum_pairs = sum_tuned};
