/* The steps that sort, move and share out particles. The includer defines STEP and count_up(). */
#pragma once

#include "steps.h"

#include <string.h>

STEP void make_key(const Keying *call, int64_t i)
{
    const Body *body = &call->particles.bodies[call->fresh ? i : call->order[i]];

    /* Each half apart, so that the number of levels is a constant. */
    call->particles.keys[i] = call->half == KEY_COARSE
                                  ? key_of(&call->particles.frame, body, KEY_COARSE)
                                  : key_of(&call->particles.frame, body, KEY_FINE);
    if (call->fresh) {
        call->order[i] = (uint32_t)i;
    }
}

/* Do more particles share a key than a leaf may have? */
STEP void find_crowd(const Keying *call, int64_t i)
{
    if (call->particles.keys[i] == call->particles.keys[i + LEAF_SIZE]) {
        count_up(call->crowded, 1);
    }
}

STEP void permute(const Permuting *call, int64_t i)
{
    call->to[i] = call->from[call->order[i]];
}

STEP void leap(const Leaping *call, int64_t i)
{
    const Force force = call->forces[i];
    Motion motion = call->motions[i];
    Body body = call->bodies[i];

    UNROLL
    for (int c = 0; c < 3; c++) {
        motion.velocity[c] += call->kick * force.acceleration[c];
        body.position[c] += call->drift * motion.velocity[c];
    }
    call->motions[i] = motion;
    call->bodies[i] = body;
}

/* A run repeats to the last bit, so its checksum is a hash. */
STEP void digest_batch(const Leaping *call, int64_t batch)
{
    uint64_t hash = 0;

    for (int64_t i = batch * DIGEST_BATCH; i < smaller((batch + 1) * DIGEST_BATCH, call->count);
         i++) {
        uint64_t words[8];
        memcpy(words, call->bodies[i].position, 3 * sizeof(double));
        memcpy(words + 3, call->motions[i].velocity, 3 * sizeof(double));
        memcpy(words + 6, &call->forces[i], sizeof(Force));
        for (int k = 0; k < 8; k++) {
            hash = (hash ^ words[k] ^ hash >> 29) * 0x9E3779B97F4A7C15U;
        }
    }
    count_up_long(call->digest, (int64_t)(hash >> 38));
}

/* One item more than there are particles, so that a scan gives the total. */
STEP void list_cost(const Searching *call, int64_t i)
{
    call->costs[i] = i < call->particles.count ? (int64_t)call->motions[i].cost : 0;
}

STEP void sound_key(const Searching *call, int64_t k)
{
    const Sorted *particles = &call->particles;
    Sounding *sounding = &call->soundings[k];
    int low = 0, high = particles->count;

    while (low < high) {
        const int middle = low + (high - low) / 2;
        const uint64_t coarse = particles->keys[middle];
        const bool before = coarse != sounding->key.half[KEY_COARSE]
                                ? coarse < sounding->key.half[KEY_COARSE]
                                : key_of(&particles->frame, &particles->bodies[middle], KEY_FINE) <
                                      sounding->key.half[KEY_FINE];
        low = before ? middle + 1 : low;
        high = before ? high : middle;
    }
    sounding->before = low;
    sounding->cost = call->costs[low];
}
