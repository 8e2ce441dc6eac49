/* Counter-based random numbers, keyed by global index: the same on any number of ranks.
 * This is Philox4x64-10 (Salmon, Moraes, Dror and Shaw 2011), as in Random123 and NumPy. */
#pragma once

#include <stdint.h>

typedef struct {
    double value[4];
} Uniforms;

/* Draw number `draw` for item `index`: four numbers strictly between 0 and 1. */
static inline Uniforms random_uniforms(uint64_t seed, uint64_t index, uint64_t draw)
{
    uint64_t word[4] = {index, draw, 0, 0};
    Uniforms uniforms;

    for (uint64_t round = 0; round < 10; round++) {
        const __uint128_t first = (__uint128_t)0xD2E7470EE14C6C93U * word[0];
        const __uint128_t second = (__uint128_t)0xCA5A826395121157U * word[2];
        word[0] = (uint64_t)(second >> 64) ^ word[1] ^ (seed + round * 0x9E3779B97F4A7C15U);
        word[1] = (uint64_t)second;
        word[2] = (uint64_t)(first >> 64) ^ word[3] ^ (round * 0xBB67AE8584CAA73BU);
        word[3] = (uint64_t)first;
    }
    for (int k = 0; k < 4; k++) {
        uniforms.value[k] = ((double)(word[k] >> 12) + 0.5) * 0x1p-52;
    }
    return uniforms;
}
