/* The tuned force sum, divided as tiling.h describes. Each warp stages its own tiles, so the warps
 * of a thread block wait for each other only at the start and the end of a task. */
#pragma once

#include "method.cuh"
#include "tiling.h"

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

/* Sinks go word by word. Read 16 bytes at a time, they would fall in the same register banks as the
 * sources, and every subtraction would wait a cycle for its operands. */
template <class M> struct Workspace {
    typename M::Real sinks[Shape<M>::sinks][M::point_words][gpu::warp_size];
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

/* A part of a block, and how it is to be summed. */
struct Batch {
    Range part;
    Tiling tiling;
    const int64_t *order; /* in which its sinks are grouped; null for their own */
    double *sums;         /* [sink of the part][word][split] */
};

/* A thread block's piece of a batch. */
struct Task {
    Batch batch;
    Range group;
    Range tiles;
    int split;

    /* Within the part. Places past the end of the group repeat its last sink. */
    __device__ int64_t sink(int place) const
    {
        const int64_t k = group.first + smaller(place, group.count - 1);
        return batch.order != nullptr ? batch.order[k] : k;
    }
};

template <class M> __host__ __device__ int64_t count_tasks(const Batch &batch)
{
    return divide_up(batch.part.count, (int64_t)batch.tiling.lanes * Shape<M>::sinks) *
           batch.tiling.splits;
}

template <class M>
__device__ __forceinline__ Task make_task(const Cluster &cluster, const Batch &batch, int number)
{
    const int group_size = batch.tiling.lanes * Shape<M>::sinks;
    const int split = number % batch.tiling.splits;
    const int64_t first = (int64_t)(number / batch.tiling.splits) * group_size;

    return {
        batch,
        {first, smaller(group_size, batch.part.count - first)},
        range_part(divide_up(cluster.sources.count, gpu::warp_size), batch.tiling.splits, split),
        split};
}

/* A few threads predict the group, and all read it. */
template <class M>
__device__ __forceinline__ Sinks<M> load_sinks(const Cluster &cluster, Block block,
                                               const Task &task, Workspace<M> &shared)
{
    const int lanes = task.batch.tiling.lanes;
    const int warp = threadIdx.x / gpu::warp_size;
    const int lane = threadIdx.x % gpu::warp_size;
    Sinks<M> sinks = {};

    if (warp < Shape<M>::sinks && lane < lanes) {
        const int64_t i = cluster.sinks[task.batch.part.first + task.sink(warp * lanes + lane)];
        const Point<M> point = predict<M>(cluster, i, block);
        UNROLL
        for (int word = MASS + 1; word < M::point_words; word++) {
            shared.sinks[warp][word][lane] = point.word[word];
        }
        shared.self[warp][lane] = i - cluster.sources.first;
    }
    __syncthreads();
    UNROLL
    for (int s = 0; s < Shape<M>::sinks; s++) {
        UNROLL
        for (int word = MASS + 1; word < M::point_words; word++) {
            sinks.point[s].word[word] = shared.sinks[s][word][lane & (lanes - 1)];
        }
        sinks.self[s] = shared.self[s][lane & (lanes - 1)];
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

/* Over the lanes that share a sink, then over the warps: always in the same order. */
template <class M>
__device__ __forceinline__ void store_sums(Sinks<M> &sinks, const Task &task, Workspace<M> &shared)
{
    const Tiling tiling = task.batch.tiling;
    const int lane = threadIdx.x % gpu::warp_size;

    for (int mask = tiling.lanes; mask < gpu::warp_size; mask *= 2) {
        UNROLL
        for (int k = 0; k < Shape<M>::sinks * M::force_words; k++) {
            double &sum = sinks.force[k / M::force_words].word[k % M::force_words];
            sum += gpu::shuffle_xor(sum, mask);
        }
    }
    /* A warp's worth of places at a time. */
    for (int first = 0; first < task.group.count; first += gpu::warp_size) {
        UNROLL
        for (int s = 0; s < Shape<M>::sinks; s++) {
            const int column = s * tiling.lanes + lane - first;
            if (lane < tiling.lanes && column >= 0 && column < gpu::warp_size) {
                UNROLL
                for (int word = 0; word < M::force_words; word++) {
                    shared.warp[threadIdx.x / gpu::warp_size].sums[word][column] =
                        sinks.force[s].word[word];
                }
            }
        }
        __syncthreads();
        for (int word = threadIdx.x / gpu::warp_size;
             word < M::force_words && first + lane < task.group.count; word += Shape<M>::warps) {
            double sum = 0;
            UNROLL
            for (int warp = 0; warp < Shape<M>::warps; warp++) {
                sum += shared.warp[warp].sums[word][lane];
            }
            task.batch.sums[(task.sink(first + lane) * M::force_words + word) * tiling.splits +
                            task.split] = unscaled<M>(sum, word);
        }
        __syncthreads();
    }
}

/* Leaves points as they are. neighbourhood.cuh has a frame that does more. */
struct GlobalFrame {
    template <class M> __device__ explicit GlobalFrame(Sinks<M> &)
    {
    }

    /* Returns whether every source of the warp's tile is far. */
    template <class M> __device__ bool enter(Point<M> &) const
    {
        return false;
    }
};

/* `source(j)` gives the point of this rank's source j. */
template <class M, class Frame, class Source>
__device__ __forceinline__ void run_task(const Cluster &cluster, Block block, const Task &task,
                                         Workspace<M> &shared, Source source)
{
    constexpr int stride = Shape<M>::warps * gpu::warp_size;
    const int warp = threadIdx.x / gpu::warp_size;
    const int lane = threadIdx.x % gpu::warp_size;
    const int64_t end =
        smaller(cluster.sources.count, (task.tiles.first + task.tiles.count) * gpu::warp_size);
    Tile<M> &tile = shared.warp[warp].sources;
    Sinks<M> sinks = load_sinks(cluster, block, task, shared);
    const Frame frame(sinks);

    for (int64_t first = (task.tiles.first + warp) * gpu::warp_size; first < end; first += stride) {
        const int count = (int)smaller(gpu::warp_size, end - first);
        Point<M> point = source(first + min(lane, count - 1));
        const bool far = frame.enter(point);
        tile.put(lane, point);
        gpu::sync_warp();
        add_tile(sinks, tile, {first, count}, far, task.batch.tiling.lanes,
                 (typename M::Real)cluster.eps2);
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
