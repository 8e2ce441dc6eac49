/* The inner loops of the tuned force sum: a warp, its sinks in registers, and one tile of sources.
 */
#pragma once

#include "nbody/kernels/gpu/method.cuh"
#include "nbody/kernels/gpu/tiling.h"

namespace nbody {

/* One thread block to a multiprocessor. More sinks to a thread mean fewer reads of each source and
 * more independent arithmetic, but more registers, and so fewer threads. These are the fastest of
 * those tried on Hopper; unrolling further made the compiler place its registers badly. */
template <class M> struct Shape {
    static constexpr int threads = M::mixed ? 384 : 256;
    static constexpr int sinks = !M::mixed ? 4 : M::order == 4 ? 3 : 2;
    static constexpr int unroll = (M::mixed ? 4 : 2) / (M::order == 4 ? 1 : 2);
    static constexpr int warps = threads / gpu::warp_size;

    static GridShape grid(int blocks)
    {
        return {blocks, gpu::warp_size, sinks};
    }
};

/* A point for each lane, in slices of 16 bytes: neither writing nor reading has bank conflicts. */
template <class M> struct Tile {
    static constexpr int slices = sizeof(Point<M>) / sizeof(uint4);
    uint4 slice[slices][gpu::warp_size];

    __device__ void put(int k, const Point<M> &point)
    {
        uint4 parts[slices];
        memcpy(parts, &point, sizeof point);
        UNROLL
        for (int s = 0; s < slices; s++) {
            slice[s][k] = parts[s];
        }
    }

    __device__ Point<M> get(int k) const
    {
        uint4 parts[slices];
        Point<M> point;
        UNROLL
        for (int s = 0; s < slices; s++) {
            parts[s] = slice[s][k];
        }
        memcpy(&point, parts, sizeof point);
        return point;
    }
};

/* What a thread keeps in registers. */
template <class M> struct Sinks {
    Point<M> point[Shape<M>::sinks];
    Force<M> force[Shape<M>::sinks];
    int64_t self[Shape<M>::sinks]; /* each one's own place among the sources */
};

/* The sum over one tile. Mixed precision takes it in float and then adds it in double, since
 * converting every term would be slower than working in double throughout. */
template <class M> struct TileSum {
    typename M::Real word[Shape<M>::sinks][M::force_words];

    __device__ explicit TileSum(const Sinks<M> &sinks)
    {
        UNROLL
        for (int k = 0; k < Shape<M>::sinks * M::force_words; k++) {
            const double so_far = sinks.force[k / M::force_words].word[k % M::force_words];
            word[k / M::force_words][k % M::force_words] = M::mixed ? 0 : (typename M::Real)so_far;
        }
    }

    __device__ void add_to(Sinks<M> &sinks) const
    {
        UNROLL
        for (int k = 0; k < Shape<M>::sinks * M::force_words; k++) {
            double &force = sinks.force[k / M::force_words].word[k % M::force_words];
            const double sum = word[k / M::force_words][k % M::force_words];
            force = M::mixed ? force + sum : sum;
        }
    }
};

/* Nearly every tile of a large block: no tests, and addresses known when compiling. */
template <class M, bool LowParts>
__device__ __forceinline__ void add_whole_tile(TileSum<M> &sum, const Sinks<M> &sinks,
                                               const Tile<M> &tile, typename M::Real eps2)
{
#pragma unroll Shape < M> ::unroll
    for (int k = 0; k < gpu::warp_size; k++) {
        const Point<M> source = tile.get(k);
        UNROLL
        for (int s = 0; s < Shape<M>::sinks; s++) {
            add_pair(M::order, LowParts, sinks.point[s].word, source.word, eps2, true, sum.word[s]);
        }
    }
}

/* `sources` are the tile's real ones; `far` says that their low parts cannot matter. */
template <class M>
__device__ __forceinline__ void add_tile(Sinks<M> &sinks, const Tile<M> &tile, Range sources,
                                         bool far, int lanes, typename M::Real eps2)
{
    const int count = (int)sources.count;
    TileSum<M> sum(sinks);
    int self[Shape<M>::sinks];
    bool meets_itself = false;

    UNROLL
    for (int s = 0; s < Shape<M>::sinks; s++) {
        const bool here = (uint64_t)(sinks.self[s] - sources.first) < gpu::warp_size;
        self[s] = here ? (int)(sinks.self[s] - sources.first) : -1;
        meets_itself |= here;
    }
    const bool whole =
        lanes == gpu::warp_size && count == gpu::warp_size && !gpu::any_in_warp(meets_itself);
    if (whole && far) {
        add_whole_tile<M, false>(sum, sinks, tile, eps2);
    } else if (whole) {
        add_whole_tile<M, M::mixed>(sum, sinks, tile, eps2);
    } else {
        const int first = threadIdx.x % gpu::warp_size / lanes;
        const int stride = gpu::warp_size / lanes;
#pragma unroll 2
        for (int turn = 0; turn < lanes; turn++) {
            const int k = first + turn * stride;
            const Point<M> source = tile.get(k);
            UNROLL
            for (int s = 0; s < Shape<M>::sinks; s++) {
                add_pair(M::order, M::mixed, sinks.point[s].word, source.word, eps2,
                         k < count && k != self[s], sum.word[s]);
            }
        }
    }
    sum.add_to(sinks);
}

} // namespace nbody
