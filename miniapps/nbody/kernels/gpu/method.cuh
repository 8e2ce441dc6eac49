/* What the GPU's kernels share: the order and precision as a type, points, pairs and updates. */
#pragma once

#include "gpu/portability.cuh"

#include <type_traits>

#include "nbody/kernels/elementwise.h"

namespace nbody {

constexpr double sqrt3 = 1.7320508075688772;

/* sqrt(3 / s): an estimate y, times the series of sqrt(3 / (1 - e)) in its defect e = 1 - s y^2.
 * Five FP64 instructions, where rsqrt() also spends some on special cases. */
__device__ __forceinline__ double inverse_root(double s, double spare, bool counts)
{
    const double y = counts ? gpu::rsqrt_estimate(s, spare) : 0.0;
    const double e = 1 - s * (y * y);
    return y * (sqrt3 + e * (sqrt3 / 2 + e * (3 * sqrt3 / 8)));
}

__device__ __forceinline__ float inverse_root(float s, float /* spare */, bool counts)
{
    return counts ? gpu::rsqrt_estimate(s) : 0.0F;
}

#define Scalar Real
#define Mask bool
#define NAMED(name) name
#define PAIR_INLINE template <class Real> __device__ __forceinline__
#define PAIR_SCALE (sizeof(Real) == sizeof(double) ? 3 : 1)
#include "nbody/kernels/pair.inc"
#undef Scalar
#undef Mask
#undef NAMED

template <int Order, bool Mixed> struct Method {
    using Real = std::conditional_t<Mixed, float, double>;
    static constexpr int order = Order;
    static constexpr bool mixed = Mixed;
    static constexpr int force_words = 1 + 3 * (Order / 2);
    static constexpr int point_words = force_words + (Mixed ? 3 : 0);
};

/* Calls `action` with the cluster's Method. */
template <class Action> void with_method(const Cluster *cluster, Action action)
{
    if (cluster->order == 4) {
        cluster->mixed ? action(Method<4, true>()) : action(Method<4, false>());
    } else {
        cluster->mixed ? action(Method<6, true>()) : action(Method<6, false>());
    }
}

template <class M> struct alignas(16) Point {
    typename M::Real word[M::point_words];
};

template <class M> struct Force {
    double word[M::force_words];
};

template <class M>
__device__ __forceinline__ Point<M> predict(const Cluster &cluster, int64_t i, Block block)
{
    double exact[MAX_POINT_WORDS];
    Point<M> point = {};

    hermite_predict(&cluster, M::order, M::mixed, i, block, exact);
    UNROLL
    for (int word = 0; word < M::point_words; word++) {
        point.word[word] = (typename M::Real)exact[word];
    }
    return point;
}

/* Source j of this rank, as the predict kernel left it. */
template <class M> __device__ __forceinline__ Point<M> load_point(const Cluster &cluster, int64_t j)
{
    const auto *points = static_cast<const typename M::Real *>(cluster.points);
    Point<M> point = {};

    UNROLL
    for (int word = 0; word < M::point_words; word++) {
        point.word[word] = points[word * cluster.source_stride + j];
    }
    return point;
}

/* Takes the scale of inverse_root() out of a sum of pairs. */
template <class M> __device__ __forceinline__ double unscaled(double sum, int word)
{
    return M::mixed ? sum : sum * (word == POTENTIAL ? sqrt3 / 3 : sqrt3 / 9);
}

void forces_plain(Device *device, const Cluster *cluster, Block block, Range part);
void forces_tiled(Device *device, const Cluster *cluster, Block block, Range part);
void forces_split(Device *device, const Cluster *cluster, Block block, Range part);
void run_small_blocks(Device *device, const Cluster *cluster, int64_t now, int64_t stop);
void plan_small_blocks(const Device *device, const Cluster *cluster, Tiling *tilings);

} // namespace nbody
