/* The tuned CPU kernel, for one type of number. The lanes of a vector hold different sources, so
 * they are full however small the block is. */

static inline Real NAMED(inverse_root)(Real s, Real spare, Mask counts)
{
    (void)spare;
    return (Real)((Mask)RSQRT(s) & counts);
}

#include "nbody/kernels/pair.inc"

/* Adds a tile of sources to `force`. `self` is the sink's own place among the sources. */
SHARED_INLINE void NAMED(add_tile)(const Cluster *cluster, int order, const double *point,
                                   int64_t self, Range tile, double *force)
{
    const bool mixed = sizeof(Scalar) == sizeof(float);
    const Scalar *points = (const Scalar *)cluster->points + tile.first;
    const int32_t self_in_tile = (int32_t)larger(-1, smaller(self - tile.first, tile.count));
    const Real zero = {0};
    const Real eps2 = zero + (Scalar)cluster->eps2;
    Real sink[MAX_POINT_WORDS];
    Real sum[MAX_FORCE_WORDS];
    Mask index;

    UNROLL
    for (int word = 0; word < point_words(order, mixed); word++) {
        sink[word] = (Scalar)point[word] - zero;
    }
    UNROLL
    for (int word = 0; word < force_words(order); word++) {
        sum[word] = zero;
    }
    for (int lane = 0; lane < LANES; lane++) {
        index[lane] = lane;
    }
    for (int64_t j = 0; j < tile.count; j += LANES, index += (int32_t)LANES) {
        Real source[MAX_POINT_WORDS];
        UNROLL
        for (int word = 0; word < point_words(order, mixed); word++) {
            memcpy(&source[word], points + word * cluster->source_stride + j, sizeof(Real));
        }
        const Mask counts = (index != self_in_tile) & (index < (int32_t)tile.count);
        NAMED(add_pair)(order, mixed, sink, source, eps2, counts, sum);
    }
    UNROLL
    for (int word = 0; word < force_words(order); word++) {
        force[word] += SUM_OF_LANES(sum[word]);
    }
}

/* The forces of some sources on a group of sinks. Each tile stays in cache for the whole group. */
SHARED_INLINE void NAMED(sum_group)(const Cluster *cluster, int order, Block block, Range group,
                                    Range sources, double *forces)
{
    const bool mixed = sizeof(Scalar) == sizeof(float);
    const int64_t *sinks = cluster->sinks + group.first;
    const int64_t end = sources.first + sources.count;
    double points[GROUP_SINKS][MAX_POINT_WORDS];

    for (int64_t k = 0; k < group.count; k++) {
        hermite_predict(cluster, order, mixed, sinks[k], block, points[k]);
    }
    memset(forces, 0, (size_t)(group.count * force_words(order)) * sizeof *forces);
    for (int64_t first = sources.first; first < end; first += TILE_SOURCES) {
        const Range tile = {first, smaller(TILE_SOURCES, end - first)};
        for (int64_t k = 0; k < group.count; k++) {
            NAMED(add_tile)
            (cluster, order, points[k], sinks[k] - cluster->sources.first, tile,
             forces + k * force_words(order));
        }
    }
}

#undef Real
#undef Scalar
#undef Mask
#undef LANES
#undef RSQRT
#undef SUM_OF_LANES
#undef NAMED
