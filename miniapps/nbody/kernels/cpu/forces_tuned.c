#include "base/simd.h"
#include "nbody/kernels/cpu/forces.h"
#include "nbody/kernels/hermite.h"

#include <string.h>

enum {
    GROUP_SINKS = 16,
    /* At most 40 kB, for the first-level cache; and a float lane sums only 32 terms. */
    TILE_SOURCES = 32 * FLOAT_LANES,
    /* Fewer take less time than starting the threads. */
    THREADED_PAIRS = 8192,
};

#define PAIR_INLINE SHARED_INLINE
#define PAIR_SCALE 1

#define Real Doubles
#define Scalar double
#define Mask DoubleMask
#define LANES DOUBLE_LANES
#define RSQRT doubles_rsqrt
#define SUM_OF_LANES doubles_sum
#define NAMED(name) name##_double
#include "nbody/kernels/cpu/forces_tuned.inc"

#define Real Floats
#define Scalar float
#define Mask FloatMask
#define LANES FLOAT_LANES
#define RSQRT floats_rsqrt
#define SUM_OF_LANES floats_sum
#define NAMED(name) name##_float
#include "nbody/kernels/cpu/forces_tuned.inc"

static void sum_group(const Cluster *cluster, Block block, Range group, Range sources,
                      double *forces)
{
    if (cluster->order == 4 && !cluster->mixed) {
        sum_group_double(cluster, 4, block, group, sources, forces);
    } else if (cluster->order == 4) {
        sum_group_float(cluster, 4, block, group, sources, forces);
    } else if (!cluster->mixed) {
        sum_group_double(cluster, 6, block, group, sources, forces);
    } else {
        sum_group_float(cluster, 6, block, group, sources, forces);
    }
}

/* A small block has too few groups for the threads, so the sources are divided among them too. */
static int64_t choose_splits(const Cluster *cluster, int64_t sinks, int64_t threads)
{
    const int64_t most =
        smaller(cluster->sources.count / TILE_SOURCES, cluster->partial_slots / sinks);
    return sinks >= 4 * threads * GROUP_SINKS ? 1 : larger(1, smaller(threads, most));
}

static Range split_sources(const Cluster *cluster, int64_t splits, int64_t split)
{
    const Range vectors = range_part(divide_up(cluster->sources.count, FLOAT_LANES), splits, split);
    const int64_t first = vectors.first * FLOAT_LANES;
    return (Range){first, smaller(vectors.count * FLOAT_LANES, cluster->sources.count - first)};
}

void cpu_forces_tuned(Device *device, const Cluster *cluster, Block block, Range part)
{
    const int words = force_words(cluster->order);
    const int64_t groups = divide_up(part.count, GROUP_SINKS);
    const int64_t splits = choose_splits(cluster, part.count, device_processors(device));
    double *forces = cluster->forces + part.first * words;
    double *sums = splits > 1 ? cluster->partials : forces;

#pragma omp parallel if (part.count * cluster->sources.count >= THREADED_PAIRS)
    {
#pragma omp for
        for (int64_t task = 0; task < splits * groups; task++) {
            const int64_t split = task / groups;
            const Range group = range_part(part.count, groups, task % groups);
            sum_group(cluster, block, (Range){part.first + group.first, group.count},
                      split_sources(cluster, splits, split),
                      sums + (split * part.count + group.first) * words);
        }
#pragma omp for nowait
        for (int64_t k = 0; k < (splits > 1 ? part.count * words : 0); k++) {
            forces[k] = 0;
            for (int64_t split = 0; split < splits; split++) {
                forces[k] += sums[split * part.count * words + k];
            }
        }
    }
}
