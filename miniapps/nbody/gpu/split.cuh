/* The tuned force sum, divided as tiling.h describes. Each warp stages its own tiles, so the warps
 * of a thread block wait for each other only at the start and the end of a task. */
#pragma once

#include "method.cuh"
#include "tiling.h"

namespace nbody {

#ifndef DT
#define DT 512
#define DS 2
#define DU 4
#define MT 256
#define MS 4
#define MU 8
#define ST 384
#define SS 2
#define SU 2
#endif

/* One thread block to a multiprocessor. More sinks to a thread mean fewer reads of each source and
 * more independent arithmetic, but more registers, and so fewer threads. */
template <class M> struct Shape {
    static constexpr int threads = M::mixed ? MT : M::order == 4 ? DT : ST;
    static constexpr int sinks = M::order == 6 ? SS : M::mixed ? MS : DS;
    static constexpr int unroll = M::order == 6 ? SU : M::mixed ? MU : DU;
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

template <class M> struct Workspace {
    Tile<M> sinks[Shape<M>::sinks];
    int64_t self[Shape<M>::sinks][gpu::warp_size];
    union {
        Tile<M> sources;
        double sums[M::force_words][gpu::warp_size];
    } warp[Shape<M>::warps];
};

/* What a thread keeps in registers. */
template <class M> struct Sinks {
    Point<M> point[Shape<M>::sinks];
    Force<M> force[Shape<M>::sinks];
    int64_t self[Shape<M>::sinks]; /* each one's own place among the sources */
};

/* A thread block's piece of work. */
struct Task {
    Range group; /* places in the block */
    Range tiles;
    int lanes;
    double *sums; /* [sink of the group][word][split], already moved to this split */
    int splits;
};

template <class M>
__device__ __forceinline__ Task make_task(const Cluster &cluster, Range part, Tiling tiling,
                                          int number, double *sums)
{
    const int group_size = tiling.lanes * Shape<M>::sinks;
    const int split = number % tiling.splits;
    const int64_t first = (int64_t)(number / tiling.splits) * group_size;

    return {{part.first + first, smaller(group_size, part.count - first)},
            range_part(divide_up(cluster.sources.count, gpu::warp_size), tiling.splits, split),
            tiling.lanes,
            sums + first * M::force_words * tiling.splits + split,
            tiling.splits};
}

template <class M> __host__ __device__ int64_t count_tasks(int64_t sinks, Tiling tiling)
{
    return divide_up(sinks, (int64_t)tiling.lanes * Shape<M>::sinks) * tiling.splits;
}

/* A few threads predict the group, and all read it. Places past its end repeat the last sink. */
template <class M>
__device__ __forceinline__ Sinks<M> load_sinks(const Cluster &cluster, Block block,
                                               const Task &task, Workspace<M> &shared)
{
    const int warp = threadIdx.x / gpu::warp_size;
    const int lane = threadIdx.x % gpu::warp_size;
    Sinks<M> sinks = {};

    if (warp < Shape<M>::sinks && lane < task.lanes) {
        const int64_t i =
            cluster
                .sinks[task.group.first + smaller(warp * task.lanes + lane, task.group.count - 1)];
        shared.sinks[warp].put(lane, predict<M>(cluster, i, block));
        shared.self[warp][lane] = i - cluster.sources.first;
    }
    __syncthreads();
    UNROLL
    for (int s = 0; s < Shape<M>::sinks; s++) {
        sinks.point[s] = shared.sinks[s].get(lane & (task.lanes - 1));
        sinks.self[s] = shared.self[s][lane & (task.lanes - 1)];
    }
    return sinks;
}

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

/* `first` is the tile's first source, and `count` how many of its points are real. */
template <class M>
__device__ __forceinline__ void add_tile(Sinks<M> &sinks, const Tile<M> &tile, int64_t first,
                                         int count, int lanes, typename M::Real eps2)
{
    constexpr int held = Shape<M>::sinks;
    TileSum<M> sum(sinks);
    int self[held];
    bool meets_itself = false;

    UNROLL
    for (int s = 0; s < held; s++) {
        const bool here = (uint64_t)(sinks.self[s] - first) < gpu::warp_size;
        self[s] = here ? (int)(sinks.self[s] - first) : -1;
        meets_itself |= here;
    }
    if (lanes == gpu::warp_size && count == gpu::warp_size && !gpu::any_in_warp(meets_itself)) {
        /* Nearly every tile of a large block: no tests, and addresses known when compiling. */
#pragma unroll Shape < M> ::unroll
        for (int k = 0; k < gpu::warp_size; k++) {
            const Point<M> source = tile.get(k);
            UNROLL
            for (int s = 0; s < held; s++) {
                add_pair(M::order, sinks.point[s].word, source.word, eps2, true, sum.word[s]);
            }
        }
    } else {
        const int shift = __ffs(lanes) - 1;
#pragma unroll 2
        for (int turn = 0; turn < lanes; turn++) {
            const int k = (turn * gpu::warp_size + (int)threadIdx.x % gpu::warp_size) >> shift;
            const Point<M> source = tile.get(k);
            UNROLL
            for (int s = 0; s < held; s++) {
                add_pair(M::order, sinks.point[s].word, source.word, eps2,
                         k < count && k != self[s], sum.word[s]);
            }
        }
    }
    sum.add_to(sinks);
}

/* Over the lanes that share a sink, then over the warps: always in the same order. */
template <class M>
__device__ __forceinline__ void store_sums(Sinks<M> &sinks, const Task &task, Workspace<M> &shared)
{
    const int lane = threadIdx.x % gpu::warp_size;

    for (int mask = task.lanes; mask < gpu::warp_size; mask *= 2) {
        UNROLL
        for (int k = 0; k < Shape<M>::sinks * M::force_words; k++) {
            double &sum = sinks.force[k / M::force_words].word[k % M::force_words];
            sum += gpu::shuffle_xor(sum, mask);
        }
    }
    UNROLL
    for (int s = 0; s < Shape<M>::sinks; s++) {
        UNROLL
        for (int word = 0; word < M::force_words; word++) {
            shared.warp[threadIdx.x / gpu::warp_size].sums[word][lane] = sinks.force[s].word[word];
        }
        __syncthreads();
        const int sink = s * task.lanes + lane;
        for (int word = threadIdx.x / gpu::warp_size; word < M::force_words;
             word += Shape<M>::warps) {
            double sum = 0;
            UNROLL
            for (int warp = 0; warp < Shape<M>::warps; warp++) {
                sum += shared.warp[warp].sums[word][lane];
            }
            if (lane < task.lanes && sink < task.group.count) {
                task.sums[(sink * M::force_words + word) * task.splits] = unscaled<M>(sum, word);
            }
        }
        __syncthreads();
    }
}

/* `source(j)` gives the point of this rank's source j. */
template <class M, class Source>
__device__ __forceinline__ void run_task(const Cluster &cluster, Block block, const Task &task,
                                         Workspace<M> &shared, Source source)
{
    const int warp = threadIdx.x / gpu::warp_size;
    const int lane = threadIdx.x % gpu::warp_size;
    Tile<M> &tile = shared.warp[warp].sources;
    Sinks<M> sinks = load_sinks(cluster, block, task, shared);

    for (int64_t number = warp; number < task.tiles.count; number += Shape<M>::warps) {
        const int64_t first = (task.tiles.first + number) * gpu::warp_size;
        const int count = (int)smaller(gpu::warp_size, cluster.sources.count - first);
        tile.put(lane, source(first + min(lane, count - 1)));
        gpu::sync_warp();
        add_tile(sinks, tile, first, count, task.lanes, (typename M::Real)cluster.eps2);
        gpu::sync_warp();
    }
    store_sums(sinks, task, shared);
}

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
