/* The plain CPU kernel, for one type of number: a thread takes a sink, and adds up its sources. */

static inline Real NAMED(inverse_root)(Real s, Real spare, bool counts)
{
    (void)spare;
    return counts ? 1 / sqrt(s) : 0;
}

#include "nbody/kernels/pair.inc"

SHARED_INLINE void NAMED(force_on_sink)(const Cluster *cluster, int order, Block block,
                                        int64_t place)
{
    const bool mixed = sizeof(Real) == sizeof(float);
    const int64_t i = cluster->sinks[place];
    const Real *points = cluster->points;
    double predicted[MAX_POINT_WORDS];
    Real sink[MAX_POINT_WORDS];
    double force[MAX_FORCE_WORDS] = {0};

    hermite_predict(cluster, order, mixed, i, block, predicted);
    for (int word = 0; word < point_words(order, mixed); word++) {
        sink[word] = (Real)predicted[word];
    }
    for (int64_t j = 0; j < cluster->sources.count; j++) {
        Real source[MAX_POINT_WORDS];
        Real term[MAX_FORCE_WORDS] = {0};
        for (int word = 0; word < point_words(order, mixed); word++) {
            source[word] = points[word * cluster->source_stride + j];
        }
        NAMED(add_pair)
        (order, mixed, sink, source, (Real)cluster->eps2, cluster->sources.first + j != i, term);
        for (int word = 0; word < force_words(order); word++) {
            force[word] += term[word];
        }
    }
    for (int word = 0; word < force_words(order); word++) {
        cluster->forces[place * force_words(order) + word] = force[word];
    }
}

#undef Real
#undef NAMED
