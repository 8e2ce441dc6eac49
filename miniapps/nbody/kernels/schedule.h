/* Block time steps.
 *
 * A run is a whole number of eras, each one longest step. A particle at level L steps by 2^-L eras,
 * and only ever stands at a multiple of its step. So its level alone says where it is and when it
 * is due, a count of the particles at each level gives the next block, and all meet at an era's
 * end. */
#pragma once

#include "base/inline.h"

enum { DEEPEST_LEVEL = 40, LEVELS = DEEPEST_LEVEL + 1 };

/* Time is counted in ticks, the step of the deepest level, from the start of the era. */
#define ERA_TICKS (INT64_C(1) << DEEPEST_LEVEL)

/* The particles at `level` and deeper, which are due at `time`. */
typedef struct {
    int64_t now; /* the time of the block before */
    int64_t time;
    int64_t count;
    int level;
} Block;

typedef enum { FAULT_STEP_TOO_SHORT, FAULT_NOT_FINITE } Fault;

/* What a kernel that takes many steps has done. */
typedef struct {
    int64_t now;
    int64_t blocks;
    int64_t steps;
    int64_t select_nanoseconds;
    int64_t force_nanoseconds;
    int64_t correct_nanoseconds;
} PersistentRun;

/* Kept on the device, and read by the host between blocks. */
typedef struct {
    int64_t population[LEVELS];
    int64_t fault; /* 0, or 1 + 2 particle + Fault */
    int64_t massless_steps;
    int64_t selected;
    PersistentRun persistent;
} Schedule;

SHARED_INLINE int64_t level_ticks(int level)
{
    return ERA_TICKS >> level;
}

/* The ticks from a particle's last step to the block's time. */
SHARED_INLINE int64_t ticks_to_block(int level, Block block)
{
    return block.time - (block.now & -level_ticks(level));
}

SHARED_INLINE Block schedule_next_block(const Schedule *schedule, int64_t now)
{
    Block block = {.now = now, .time = now, .count = 0, .level = DEEPEST_LEVEL};

    while (block.level > 0 && schedule->population[block.level] == 0) {
        block.level--;
    }
    block.time = now + level_ticks(block.level);
    block.count = schedule->population[block.level];
    while (block.level > 0 && (block.time & level_ticks(block.level)) == 0) {
        block.level--;
        block.count += schedule->population[block.level];
    }
    return block;
}
