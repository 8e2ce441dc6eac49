/* Makes the GPU's second copy of the shell pairs, as an array of structures of arrays. Eight
 * records are interleaved in pieces of 16 bytes, so threads on neighbouring kets read the same
 * cache lines. */
#include "eri/method/fock/pairs.h"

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
    int next = (int)round_up(count, INTERLEAVED);
    int64_t slots = next;

    /* The first of each eight has the most primitives. */
    for (int k = 0; k < count; k += INTERLEAVED) {
        slots += (int64_t)INTERLEAVED * pair[k].primitives;
    }
    *length = slots * QUARTERS;
    Quarter *all = memory_small((size_t)*length, sizeof *all);
    for (int k = 0, first = 0; k < count; k++) {
        ShellPair moved = pair[k];
        if (k % INTERLEAVED == 0) {
            first = next;
            next += INTERLEAVED * pair[k].primitives;
        }
        moved.primitive = first + k % INTERLEAVED;
        store(all, k, &moved);
        for (int j = 0; j < moved.primitives; j++) {
            store(all, moved.primitive + INTERLEAVED * j, &pairs->primitive[pair[k].primitive + j]);
        }
    }
    return all;
}
