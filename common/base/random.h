/* Counter-based random numbers (Philox), keyed by global index: the same on any number of ranks. */
#pragma once

#include <Random123/philox.h>
#include <stdint.h>

typedef struct {
    double value[4];
} Uniforms;

/* Draw number `draw` for item `index`: four numbers strictly between 0 and 1. */
static inline Uniforms random_uniforms(uint64_t seed, uint64_t index, uint64_t draw)
{
    const philox4x64_ctr_t counter = {{index, draw, 0, 0}};
    const philox4x64_key_t key = {{seed, 0}};
    const philox4x64_ctr_t bits = philox4x64(counter, key);
    Uniforms uniforms;

    for (int k = 0; k < 4; k++) {
        uniforms.value[k] = ((double)(bits.v[k] >> 12) + 0.5) * 0x1p-52;
    }
    return uniforms;
}
