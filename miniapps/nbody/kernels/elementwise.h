/* The element-wise parts of a block step: the predictor, and the corrector with the new step
 * size. Each order and precision has a loop of its own, so that its inner loops unroll. */
#pragma once

#include "gpu/for_each.h"
#include "nbody/kernels/hermite.h"
#include "nbody/kernels/kernels.h"

/* Applies a particle's new forces, and enters its next step in the schedule. */
DEVICE_INLINE void update_particle(const Cluster *cluster, int order, Update update, int64_t i,
                                   const double *force, Block block)
{
    Schedule *schedule = cluster->schedule;
    const int old_level = cluster->level[i];
    double sum = 0;

    UNROLL
    for (int word = 0; word < force_words(order); word++) {
        sum += force[word];
    }
    if (!isfinite(sum)) {
        raise_atomically(&schedule->fault, 1 + 2 * i + FAULT_NOT_FINITE);
        return;
    }

    const int level = update == UPDATE_BEGIN ? hermite_begin(cluster, order, i, force)
                                             : hermite_correct(cluster, order, i, force, block);
    if (level > DEEPEST_LEVEL) {
        raise_atomically(&schedule->fault, 1 + 2 * i + FAULT_STEP_TOO_SHORT);
    } else if (level != old_level) {
        cluster->level[i] = (uint8_t)level;
        fetch_add_int64(&schedule->population[old_level], -1);
        fetch_add_int64(&schedule->population[level], 1);
    }
    if (update == UPDATE_CORRECT && i >= cluster->massive) {
        fetch_add_int64(&schedule->massless_steps, 1);
    }
}

typedef struct {
    Cluster cluster;
    Block block;
    Update update;
} StepArgs;

DEVICE_INLINE void predict_source(const StepArgs *args, int64_t j, int order, bool mixed)
{
    const Cluster *cluster = &args->cluster;
    double point[MAX_POINT_WORDS];

    hermite_predict(cluster, order, mixed, cluster->sources.first + j, args->block, point);
    UNROLL
    for (int word = 0; word < point_words(order, mixed); word++) {
        if (mixed) {
            ((float *)cluster->points)[word * cluster->source_stride + j] = (float)point[word];
        } else {
            ((double *)cluster->points)[word * cluster->source_stride + j] = point[word];
        }
    }
}

DEVICE_INLINE void predict_4_double(const StepArgs *args, int64_t j)
{
    predict_source(args, j, 4, false);
}
DEFINE_FOR_EACH(predict_4_double, StepArgs)

DEVICE_INLINE void predict_4_mixed(const StepArgs *args, int64_t j)
{
    predict_source(args, j, 4, true);
}
DEFINE_FOR_EACH(predict_4_mixed, StepArgs)

DEVICE_INLINE void predict_6_double(const StepArgs *args, int64_t j)
{
    predict_source(args, j, 6, false);
}
DEFINE_FOR_EACH(predict_6_double, StepArgs)

DEVICE_INLINE void predict_6_mixed(const StepArgs *args, int64_t j)
{
    predict_source(args, j, 6, true);
}
DEFINE_FOR_EACH(predict_6_mixed, StepArgs)

DEVICE_INLINE void update_sink(const StepArgs *args, int64_t place, int order)
{
    const Cluster *cluster = &args->cluster;

    update_particle(cluster, order, args->update, cluster->sinks[place],
                    cluster->forces + place * force_words(order), args->block);
}

DEVICE_INLINE void update_4(const StepArgs *args, int64_t place)
{
    update_sink(args, place, 4);
}
DEFINE_FOR_EACH(update_4, StepArgs)

DEVICE_INLINE void update_6(const StepArgs *args, int64_t place)
{
    update_sink(args, place, 6);
}
DEFINE_FOR_EACH(update_6, StepArgs)
