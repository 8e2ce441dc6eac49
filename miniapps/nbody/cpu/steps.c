/* The CPU's kernels, all but the forces. */
#include "cpu/forces.h"

static inline void add_atomically(int64_t *sum, int64_t term)
{
#pragma omp atomic
    *sum += term;
}

static inline void raise_atomically(int64_t *highest, int64_t value)
{
#pragma omp critical
    *highest = larger(*highest, value);
}

#include "update.h"

/* Below these counts, starting the threads costs more than they save. */
enum { THREADED_SOURCES = 1024, THREADED_SINKS = 64, PREDICTED_AT_ONCE = 256 };

static void select_block(Device *device, const Cluster *cluster, Block block)
{
    const uint8_t *level = cluster->level;
    int64_t *sinks = cluster->sinks;

    (void)device;
    for (int64_t i = 0, found = 0; found < block.count; i++) {
        if (level[i] >= block.level) {
            sinks[found++] = i;
        }
    }
}

/* The cluster comes by value, which tells the compiler that no store here changes it. */
SHARED_INLINE void predict_some(Cluster cluster, int order, bool mixed, Block block, Range some)
{
    INDEPENDENT_ITERATIONS
    for (int64_t j = some.first; j < some.first + some.count; j++) {
        double point[MOST_POINT_WORDS];
        hermite_predict(&cluster, order, mixed, cluster.sources.first + j, block, point);
        UNROLL
        for (int word = 0; word < point_words(order, mixed); word++) {
            if (mixed) {
                ((float *)cluster.points)[word * cluster.source_stride + j] = (float)point[word];
            } else {
                ((double *)cluster.points)[word * cluster.source_stride + j] = point[word];
            }
        }
    }
}

static void predict(Device *device, const Cluster *cluster, Block block)
{
    const int64_t count = cluster->sources.count;

    (void)device;
#pragma omp parallel for if (count >= THREADED_SOURCES)
    for (int64_t first = 0; first < count; first += PREDICTED_AT_ONCE) {
        const Range some = {first, smaller(PREDICTED_AT_ONCE, count - first)};
        if (cluster->order == 4 && !cluster->mixed) {
            predict_some(*cluster, 4, false, block, some);
        } else if (cluster->order == 4) {
            predict_some(*cluster, 4, true, block, some);
        } else if (!cluster->mixed) {
            predict_some(*cluster, 6, false, block, some);
        } else {
            predict_some(*cluster, 6, true, block, some);
        }
    }
}

static void update(Device *device, const Cluster *cluster, Block block, Update what)
{
    (void)device;
#pragma omp parallel for if (block.count >= THREADED_SINKS)
    for (int64_t place = 0; place < block.count; place++) {
        const double *force = cluster->forces + place * force_words(cluster->order);
        if (cluster->order == 4) {
            update_particle(cluster, 4, what, cluster->sinks[place], force, block);
        } else {
            update_particle(cluster, 6, what, cluster->sinks[place], force, block);
        }
    }
}

const Kernels kernels_cpu_plain = {
    .select = select_block, .predict = predict, .forces = cpu_forces_plain, .update = update};
const Kernels kernels_cpu_tuned = {
    .select = select_block, .predict = predict, .forces = cpu_forces_tuned, .update = update};
