/* Who takes which bras. Their cost falls steeply along a list, so no one gets a stretch of it: they
 * are dealt in turn to the ranks, and a rank's in turn to slices, which its GPUs and CPU share. */
#pragma once

#include "base/inline.h"

/* Neighbouring slices are a golden section apart in the list, so that any run of them is a fair
 * sample even of a short one. The two numbers have no common factor. */
enum { SLICES = 200, SLICE_STEP = 123 };

typedef struct {
    int rank, ranks;
    int first_slice, slices;
} Deal;

/* A few turns may name a bra past the end of the list. */
SHARED_INLINE int deal_turns(Deal deal, int bras)
{
    const int own = (bras + deal.ranks - 1 - deal.rank) / deal.ranks;

    return deal.slices == SLICES ? own : (own + SLICES - 1) / SLICES * deal.slices;
}

SHARED_INLINE int deal_bra(Deal deal, int turn)
{
    const int own = deal.slices == SLICES
                        ? turn
                        : turn / deal.slices * SLICES +
                              (deal.first_slice + turn % deal.slices) * SLICE_STEP % SLICES;

    return own * deal.ranks + deal.rank;
}
