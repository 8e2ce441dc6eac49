/* Which rank and which device takes which bras. Their cost falls steeply along a list, so no one
 * gets a contiguous range. They go round-robin to the ranks, and a rank's go round-robin to
 * slices, which its GPUs and CPU share. */
#pragma once

#include "base/inline.h"

/* Neighbouring slices are a golden section apart in the list, so that any run of them is a fair
 * sample even of a short one. The two numbers have no common factor. */
enum { SLICES = 200, SLICE_STEP = 123 };

typedef struct {
    int rank, ranks;
    int first_slice, slices;
} BraShare;

/* The number of bras in a share. The last few may lie past the end of the list. */
SHARED_INLINE int share_length(BraShare share, int bras)
{
    const int own = (bras + share.ranks - 1 - share.rank) / share.ranks;

    return share.slices == SLICES ? own : (own + SLICES - 1) / SLICES * share.slices;
}

SHARED_INLINE int share_bra(BraShare share, int index)
{
    const int own = share.slices == SLICES
                        ? index
                        : index / share.slices * SLICES +
                              (share.first_slice + index % share.slices) * SLICE_STEP % SLICES;

    return own * share.ranks + share.rank;
}
