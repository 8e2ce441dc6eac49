/* One loop on several sides at once: a rank's GPUs, and its CPU threads.
 *
 * Side 0 is home: it holds the data. The others fetch what they read, work on their part of the
 * indices in memory of their own, and deliver what they write. One host thread does it all: it
 * queues the GPUs' parts, and then leads the CPU's threads through theirs. */
#pragma once

#include "gpu/device.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { HOME = 0, MOST_GPUS = 9, MOST_SIDES = MOST_GPUS + 1 };

typedef struct {
    int gpus; /* sides that share what the CPU leaves */
    Device *gpu[MOST_GPUS];
    Device *cpu;      /* the last side, or NULL; home if there is no other */
    double cpu_share; /* from 0 to 1, the GPUs having equal parts of the rest; unless */
    bool balanced;    /* all shares follow the rates that hybrid_balance() measures */
} Sides;

typedef struct {
    int64_t count;
    /* Does `part`, which is never empty, on one side; or queues it there. */
    void (*body)(void *context, int side, Range part);
    void *context;
} Loop;

typedef struct {
    double work; /* as declared */
    double seconds;
} SideTally;

typedef struct Hybrid Hybrid;

/* The devices stay the caller's. */
Hybrid *hybrid_create(Sides sides);
void hybrid_destroy(Hybrid *hybrid);

int hybrid_sides(const Hybrid *hybrid);
Device *hybrid_device(const Hybrid *hybrid, int side);

/* The CPU has been given a share, whatever that costs. */
bool hybrid_insists_on_cpu(const Hybrid *hybrid);

/* Times a typical loop on each side, and then on all together; a side that does not pay is left
 * out. Later loops must have indices of the same cost. Shares then depend on a loop's count alone,
 * so that repetitions round alike. It runs the body many times, and does nothing unless `balanced`.
 */
Status hybrid_balance(Hybrid *hybrid, Loop loop);

/* What hybrid_run() gives each side of a loop: consecutive parts, home's first. */
void hybrid_divide(const Hybrid *hybrid, int64_t count, Range parts[MOST_SIDES]);

/* After the work queued at home. Waits for all sides, unless home has the whole loop. */
Status hybrid_run(Hybrid *hybrid, Loop loop);

/* For a side's own memory. The CPU's is pinned. Failure shows in hybrid_status(). */
void *hybrid_allocate(Hybrid *hybrid, int side, size_t bytes);
Status hybrid_status(const Hybrid *hybrid);

/* In a body: from home's memory to a side's, and back. */
void hybrid_fetch(Hybrid *hybrid, int side, void *to, const void *from_home, size_t bytes);
void hybrid_deliver(Hybrid *hybrid, int side, void *to_home, const void *from, size_t bytes);

/* Each side's work and time, for the report. Seconds are those of the loops, and any added here. */
void hybrid_declare(Hybrid *hybrid, int side, SideTally more);
SideTally hybrid_tally(Hybrid *hybrid, int side);
void hybrid_clear_tallies(Hybrid *hybrid);

#ifdef __cplusplus
}
#endif
