#include "fock/pairs.h"

#include "base/memory.h"

#include <string.h>

static void store(Quarter *all, int slot, const void *record)
{
    for (int k = 0; k < QUARTERS; k++) {
        memcpy(all + quarter_at(slot, k), (const Quarter *)record + k, sizeof(Quarter));
    }
}

Quarter *pairs_interleave(const Pairs *pairs, int kind, int64_t *length)
{
    const ShellPair *pair = pairs->pair + pairs->start[kind];
    const int count = pairs->start[kind + 1] - pairs->start[kind];
    int next = (int)round_up(count, ABREAST);
    int64_t slots = next;

    /* The first of those abreast has the most primitives. */
    for (int k = 0; k < count; k += ABREAST) {
        slots += (int64_t)ABREAST * pair[k].primitives;
    }
    *length = slots * QUARTERS;
    Quarter *all = memory_small((size_t)*length, sizeof *all);
    for (int k = 0, first = 0; k < count; k++) {
        ShellPair moved = pair[k];
        if (k % ABREAST == 0) {
            first = next;
            next += ABREAST * pair[k].primitives;
        }
        moved.primitive = first + k % ABREAST;
        store(all, k, &moved);
        for (int j = 0; j < moved.primitives; j++) {
            store(all, moved.primitive + ABREAST * j, &pairs->primitive[pair[k].primitive + j]);
        }
    }
    return all;
}
