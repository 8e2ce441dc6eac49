/* A thread block's task in the tuned force sum. Each warp stages its own tiles, so the warps
 * of a thread block wait for each other only at the start and the end of a task. */
#pragma once

#include "nbody/kernels/gpu/tile.cuh"

namespace nbody {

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

} // namespace nbody
