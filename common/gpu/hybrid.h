/* Runs one loop on several devices at once: a rank's GPUs, and its CPU threads.
 *
 * Device 0 is the primary one, and holds the data. The others fetch what they read, work on
 * their part of the iterations in their own memory, and deliver what they write. One host thread
 * drives them all: it queues the GPUs' parts, and then runs the CPU's part with OpenMP. */
#pragma once

#include "gpu/device.h"

BEGIN_C_DECLARATIONS

enum { PRIMARY = 0, MAX_GPUS = 9, MAX_DEVICES = MAX_GPUS + 1 };

typedef struct {
    int gpus; /* devices that share what the CPU leaves */
    Device *gpu[MAX_GPUS];
    Device *cpu;      /* the last device, or NULL; the primary device if there is no other */
    double cpu_share; /* from 0 to 1, the GPUs having equal parts of the rest; unless */
    bool balanced;    /* all shares follow the rates that hybrid_balance() measures */
} HybridConfig;

typedef struct {
    int64_t count;
    /* Does `part`, which is never empty, on one device; or queues it there. */
    void (*body)(void *context, int index, Range part);
    void *context;
} Loop;

typedef struct {
    double work; /* as declared */
    double seconds;
} DeviceTally;

typedef struct Hybrid Hybrid;

/* The devices stay the caller's. */
Hybrid *hybrid_create(HybridConfig config);
void hybrid_destroy(Hybrid *hybrid);

int hybrid_device_count(const Hybrid *hybrid);
Device *hybrid_device(const Hybrid *hybrid, int index);

/* Whether the user has fixed a share for the CPU, which it then gets whatever that costs. */
bool hybrid_insists_on_cpu(const Hybrid *hybrid);

/* Times a typical loop on each device, and then on all together; a device that does not pay is left
 * out. Later loops must have indices of the same cost. Shares then depend on a loop's count alone,
 * so that repetitions round alike. It runs the body many times, and does nothing unless `balanced`.
 */
Status hybrid_balance(Hybrid *hybrid, Loop loop);

/* What hybrid_run() gives each device of a loop: consecutive parts, the primary device's first. */
void hybrid_divide(const Hybrid *hybrid, int64_t count, Range parts[MAX_DEVICES]);

/* Runs the loop after the work that is queued on the primary device. It waits for all devices,
 * unless the primary one has the whole loop. */
Status hybrid_run(Hybrid *hybrid, Loop loop);

/* For a device's own memory. The CPU's is pinned. Failure shows in hybrid_status(). */
void *hybrid_allocate(Hybrid *hybrid, int index, size_t bytes);
Status hybrid_status(const Hybrid *hybrid);

/* For a loop's body: copies from the primary device's memory to another's, and back. */
void hybrid_fetch(Hybrid *hybrid, int index, void *to, const void *from_primary, size_t bytes);
void hybrid_deliver(Hybrid *hybrid, int index, void *to_primary, const void *from, size_t bytes);

/* Each device's work and time, for the report. Seconds are those of the loops, and any added here.
 */
void hybrid_declare(Hybrid *hybrid, int index, DeviceTally more);
DeviceTally hybrid_tally(Hybrid *hybrid, int index);
void hybrid_clear_tallies(Hybrid *hybrid);

END_C_DECLARATIONS
