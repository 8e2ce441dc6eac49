/* A particle's step, entered in the schedule. Many threads do this at once; the includer defines
 * add_atomically() and raise_atomically() for its back end. */
#pragma once

#include "hermite.h"
#include "kernels.h"

#ifdef GPU_SOURCE
#define UPDATE_INLINE static __device__ __forceinline__
#else
#define UPDATE_INLINE SHARED_INLINE
#endif

UPDATE_INLINE void update_particle(const Cluster *cluster, int order, Update update, int64_t i,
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
        add_atomically(&schedule->population[old_level], -1);
        add_atomically(&schedule->population[level], 1);
    }
    if (update == UPDATE_CORRECT && i >= cluster->massive) {
        add_atomically(&schedule->massless_steps, 1);
    }
}
