/* Adding up the forces that different thread blocks found for one sink, always in the same order.
 */
#pragma once

#include "nbody/kernels/gpu/method.cuh"

namespace nbody {

/* The threads, a power of two within a warp, that add up the partial forces of one sink. */
__host__ __device__ inline int crew_size(int splits)
{
    int size = 1;

    while (size < gpu::warp_size && 4 * size < splits) {
        size *= 2;
    }
    return size;
}

/* A whole warp calls this, and each crew gets its own sink's force. */
template <class M>
__device__ __forceinline__ Force<M> add_partials(const double *partials, int64_t sink, int splits,
                                                 int crew)
{
    Force<M> force = {};

#pragma unroll 4
    for (int split = threadIdx.x & (crew - 1); split < splits; split += crew) {
        UNROLL
        for (int word = 0; word < M::force_words; word++) {
            force.word[word] += partials[(sink * M::force_words + word) * splits + split];
        }
    }
    for (int mask = 1; mask < crew; mask *= 2) {
        UNROLL
        for (int word = 0; word < M::force_words; word++) {
            force.word[word] += gpu::shuffle_xor(force.word[word], mask);
        }
    }
    return force;
}

} // namespace nbody
