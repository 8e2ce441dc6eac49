/* Block-cyclic indices along one axis of a matrix. For host and device. */
#pragma once

#include "base/inline.h"

/* Indices count from 0, at `offset` in the whole matrix. Local ones are those of the whole. */
typedef struct {
    int64_t first_block; /* its length */
    int64_t block;
    int source; /* the process with the first block */
    int processes;
    int64_t offset;
} Cyclic;

/* A process's turn among the blocks after the first. */
SHARED_INLINE int cyclic_turn(const Cyclic *axis, int process)
{
    return (process - axis->source - 1 + 2 * axis->processes) % axis->processes;
}

SHARED_INLINE int cyclic_owner(const Cyclic *axis, int64_t index)
{
    const int64_t rest = index + axis->offset - axis->first_block;
    return rest < 0 ? axis->source
                    : (int)((axis->source + 1 + rest / axis->block) % axis->processes);
}

/* How many indices a process has before this one. For its own, that is the local index. */
SHARED_INLINE int64_t cyclic_before(const Cyclic *axis, int process, int64_t index)
{
    const int64_t rest = larger(index + axis->offset - axis->first_block, 0);
    const int64_t round = axis->block * axis->processes;
    const int64_t in_last_round = rest % round - cyclic_turn(axis, process) * axis->block;

    return (process == axis->source ? index + axis->offset - rest : 0) +
           rest / round * axis->block + smaller(larger(in_last_round, 0), axis->block);
}

SHARED_INLINE Range cyclic_local(const Cyclic *axis, int process, Range indices)
{
    const int64_t first = cyclic_before(axis, process, indices.first);
    const Range local = {first,
                         cyclic_before(axis, process, indices.first + indices.count) - first};
    return local;
}

SHARED_INLINE int64_t cyclic_global(const Cyclic *axis, int process, int64_t local)
{
    const int64_t rest = local - (process == axis->source ? axis->first_block : 0);

    if (rest < 0) {
        return local - axis->offset;
    }
    return axis->first_block +
           (rest / axis->block * axis->processes + cyclic_turn(axis, process)) * axis->block +
           rest % axis->block - axis->offset;
}
