/* Hilbert keys, by the method of Skilling (2004). Neighbours along the curve are neighbours in
 * space, and each cell of the octree is one range of keys. */
#pragma once

#include "tree/kernels/tree.h"

/* The fine half only matters where many particles share the coarse one, as when an outlier has made
 * the cube huge. */
typedef enum { KEY_COARSE, KEY_FINE } KeyHalf;

typedef struct {
    uint64_t half[2];
} Key;

/* Puts two zeros between each two of the lowest 21 bits. */
SHARED_INLINE uint64_t spread_bits(uint64_t bits)
{
    bits &= 0x1fffff;
    bits = (bits | bits << 32) & 0x001f00000000ffffU;
    bits = (bits | bits << 16) & 0x001f0000ff0000ffU;
    bits = (bits | bits << 8) & 0x100f00f00f00f00fU;
    bits = (bits | bits << 4) & 0x10c30c30c30c30c3U;
    return (bits | bits << 2) & 0x1249249249249249U;
}

SHARED_INLINE uint64_t key_of(const Frame *frame, const Body *body, KeyHalf half)
{
    const int levels = KEY_LEVELS * (1 + (int)half);
    const double most = (double)((UINT64_C(1) << 2 * KEY_LEVELS) - 1);
    uint64_t axis[3];

    UNROLL
    for (int c = 0; c < 3; c++) {
        const double place = (body->position[c] - frame->corner[c]) * frame->to_key;
        axis[c] =
            (uint64_t)(place > 0 ? place < most ? place : most : 0) >> (2 * KEY_LEVELS - levels);
    }
    /* Each level's octant mirrors or turns all that lies inside it. */
    for (int level = levels - 1; level > 0; level--) {
        const uint64_t inside = (UINT64_C(1) << level) - 1;
        UNROLL
        for (int c = 0; c < 3; c++) {
            const uint64_t upper = 0 - (axis[c] >> level & 1);
            const uint64_t swapped = (axis[0] ^ axis[c]) & inside & ~upper;
            axis[0] ^= (inside & upper) | swapped;
            axis[c] ^= swapped;
        }
    }
    /* What is left is a Gray code. */
    axis[1] ^= axis[0];
    axis[2] ^= axis[1];
    uint64_t above = axis[2] >> 1;
    UNROLL
    for (int shift = 1; shift < 64; shift *= 2) {
        above ^= above >> shift;
    }
    return spread_bits(axis[0] ^ above) << 2 | spread_bits(axis[1] ^ above) << 1 |
           spread_bits(axis[2] ^ above);
}
