/* Element-wise loops over a rank's particles: Hilbert keys, the permutation into their order,
 * the leapfrog, and the search for the splitters between ranks. */
#pragma once

#include "tree/kernels/arguments.h"

#include <string.h>

SHARED_INLINE Box box_of_body(const SortedParticles *args, int64_t i)
{
    return box_around(args->bodies[i].position);
}
DEFINE_REDUCE(box_of_body, SortedParticles, Box, box_union, empty_box)

DEVICE_INLINE void make_key(const KeyArgs *args, int64_t i)
{
    const Body *body = &args->particles.bodies[args->fresh ? i : args->order[i]];

    /* Each half apart, so that the number of levels is a constant. */
    args->particles.keys[i] = args->half == KEY_COARSE
                                  ? key_of(&args->particles.frame, body, KEY_COARSE)
                                  : key_of(&args->particles.frame, body, KEY_FINE);
    if (args->fresh) {
        args->order[i] = (uint32_t)i;
    }
}
DEFINE_FOR_EACH(make_key, KeyArgs)

/* Counts the places where more particles share a coarse key than a leaf may hold. */
DEVICE_INLINE void find_crowd(const KeyArgs *args, int64_t i)
{
    if (args->particles.keys[i] == args->particles.keys[i + LEAF_SIZE]) {
        fetch_add_int(args->crowded, 1);
    }
}
DEFINE_FOR_EACH(find_crowd, KeyArgs)

DEVICE_INLINE void permute(const PermuteArgs *args, int64_t i)
{
    args->to[i] = args->from[args->order[i]];
}
DEFINE_FOR_EACH(permute, PermuteArgs)

DEVICE_INLINE void kick_drift(const LeapfrogArgs *args, int64_t i)
{
    const Force force = args->forces[i];
    Motion motion = args->motions[i];
    Body body = args->bodies[i];

    UNROLL
    for (int c = 0; c < 3; c++) {
        motion.velocity[c] += args->kick * force.acceleration[c];
        body.position[c] += args->drift * motion.velocity[c];
    }
    args->motions[i] = motion;
    args->bodies[i] = body;
}
DEFINE_FOR_EACH(kick_drift, LeapfrogArgs)

/* A run repeats to the last bit, so its checksum is a hash. */
DEVICE_INLINE void hash_batch(const LeapfrogArgs *args, int64_t batch)
{
    uint64_t hash = 0;

    for (int64_t i = batch * HASH_BATCH; i < smaller((batch + 1) * HASH_BATCH, args->count); i++) {
        uint64_t words[8];
        memcpy(words, args->bodies[i].position, 3 * sizeof(double));
        memcpy(words + 3, args->motions[i].velocity, 3 * sizeof(double));
        memcpy(words + 6, &args->forces[i], sizeof(Force));
        for (int k = 0; k < 8; k++) {
            hash = (hash ^ words[k] ^ hash >> 29) * 0x9E3779B97F4A7C15U;
        }
    }
    fetch_add_int64(args->hash, (int64_t)(hash >> 38));
}
DEFINE_FOR_EACH(hash_batch, LeapfrogArgs)

/* It runs over one index more than there are particles, so that a scan gives the total. */
DEVICE_INLINE void list_cost(const SplitterArgs *args, int64_t i)
{
    args->costs[i] = i < args->particles.count ? (int64_t)args->motions[i].cost : 0;
}
DEFINE_FOR_EACH(list_cost, SplitterArgs)

/* Finds a probe's key among the sorted particles, by binary search. */
DEVICE_INLINE void locate_probe(const SplitterArgs *args, int64_t k)
{
    const SortedParticles *particles = &args->particles;
    SplitterProbe *probe = &args->probes[k];
    int low = 0, high = particles->count;

    while (low < high) {
        const int middle = low + (high - low) / 2;
        const uint64_t coarse = particles->keys[middle];
        const bool before = coarse != probe->key.half[KEY_COARSE]
                                ? coarse < probe->key.half[KEY_COARSE]
                                : key_of(&particles->frame, &particles->bodies[middle], KEY_FINE) <
                                      probe->key.half[KEY_FINE];
        low = before ? middle + 1 : low;
        high = before ? high : middle;
    }
    probe->before = low;
    probe->cost = args->costs[low];
}
DEFINE_FOR_EACH(locate_probe, SplitterArgs)
