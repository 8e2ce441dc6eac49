/* Two force kernels to read first. Both give each sink one thread, so a small block leaves most of
 * the GPU idle. */
#include "nbody/kernels/gpu/method.cuh"

namespace nbody {
namespace {

constexpr int tile_size = 256;

template <class M>
__device__ void add_source(Force<M> &force, const Point<M> &sink, const Point<M> &source,
                           double eps2, bool counts)
{
    using Real = typename M::Real;

    if constexpr (M::mixed) {
        Real term[M::force_words] = {};
        add_pair(M::order, M::mixed, sink.word, source.word, (Real)eps2, counts, term);
        for (int word = 0; word < M::force_words; word++) {
            force.word[word] += term[word];
        }
    } else {
        add_pair(M::order, M::mixed, sink.word, source.word, eps2, counts, force.word);
    }
}

template <class M>
__device__ void store(const Cluster &cluster, int64_t place, const Force<M> &force)
{
    for (int word = 0; word < M::force_words; word++) {
        cluster.forces[place * M::force_words + word] = unscaled<M>(force.word[word], word);
    }
}

/* Every thread reads every source from global memory. */
template <class M> __global__ void sum_plain(Cluster cluster, Block block, Range part)
{
    const int64_t place = part.first + gpu::thread_in_grid();
    if (place >= part.first + part.count) {
        return;
    }
    const int64_t i = cluster.sinks[place];
    const Point<M> sink = predict<M>(cluster, i, block);
    Force<M> force = {};

    for (int64_t j = 0; j < cluster.sources.count; j++) {
        add_source(force, sink, load_point<M>(cluster, j), cluster.eps2,
                   cluster.sources.first + j != i);
    }
    store(cluster, place, force);
}

/* The threads of a block load a tile of sources into shared memory together, then all read it. */
template <class M> __global__ void sum_tiled(Cluster cluster, Block block, Range part)
{
    GPU_SHARED(Point<M>[tile_size], tile);

    /* Threads past the last sink repeat it: the others need them to load the tiles. */
    const int64_t place = part.first + smaller(gpu::thread_in_grid(), part.count - 1);
    const int64_t i = cluster.sinks[place];
    const Point<M> sink = predict<M>(cluster, i, block);
    Force<M> force = {};

    for (int64_t first = 0; first < cluster.sources.count; first += tile_size) {
        const int count = (int)smaller(tile_size, cluster.sources.count - first);
        const int self = (int)larger(-1, smaller(i - cluster.sources.first - first, tile_size));
        if ((int)threadIdx.x < count) {
            tile[threadIdx.x] = load_point<M>(cluster, first + threadIdx.x);
        }
        __syncthreads();
        for (int k = 0; k < count; k++) {
            add_source(force, sink, tile[k], cluster.eps2, k != self);
        }
        __syncthreads();
    }
    if (gpu::thread_in_grid() < part.count) {
        store(cluster, place, force);
    }
}

} // namespace

void forces_plain(Device *device, const Cluster *cluster, Block block, Range part)
{
    with_method(cluster, [&](auto method) {
        gpu::launch_each(device, "forces", sum_plain<decltype(method)>, part.count, *cluster, block,
                         part);
    });
}

void forces_tiled(Device *device, const Cluster *cluster, Block block, Range part)
{
    with_method(cluster, [&](auto method) {
        gpu::launch(device, "forces", sum_tiled<decltype(method)>, divide_up(part.count, tile_size),
                    tile_size, *cluster, block, part);
    });
}

} // namespace nbody
