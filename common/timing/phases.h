/* Where one rank's time goes: nested, named phases, each with the work that it declares. */
#pragma once

#include "base/units.h"
#include "gpu/device.h"

#include <jansson.h>

BEGIN_C_DECLARATIONS

/* The machine's limits, against which work is judged. */
typedef enum {
    LIMIT_MEMORY, /* B/s, read plus written */
    LIMIT_FP64,   /* flop/s */
    LIMIT_FP32,
    LIMIT_DGEMM,
    LIMIT_COUNT,
    LIMIT_NONE = LIMIT_COUNT, /* bytes that cross a link, not the memory bus */
} Limit;

/* Their measured values. */
typedef struct {
    double rate[LIMIT_COUNT];
    Label date;
    /* The share of a compute limit that a run still had after it was measured again. */
    double excess;
} Limits;

/* Useful flops and compulsory bytes: what the method needs, not what a kernel happens to do. */
typedef struct {
    double flops;
    double bytes;
    Limit limit; /* the unit that does the flops */
} Work;

#define NO_WORK ((Work){0, 0, LIMIT_NONE})

typedef struct Phases Phases;

Phases *phases_create(Device *device, int samples);
void phases_destroy(Phases *phases);

/* Forgets all samples. */
void phases_clear(Phases *phases);

/* Phases are timed between these two calls, and ignored elsewhere. Stopping waits for the device.
 */
void phases_start_sample(Phases *phases);
void phases_stop_sample(Phases *phases);

/* Timed by events on the compute stream, so nothing waits. `name` must outlive the phases. */
void phase_begin(Phases *phases, const char *name);

/* Timed by the host's clock, for waiting and for MPI. */
void phase_begin_on_host(Phases *phases, const char *name);

void phase_end(Phases *phases, Work work);

/* Calls that were timed elsewhere, such as inside a kernel. */
void phase_add(Phases *phases, const char *name, double seconds, int64_t calls, Work work);

/* This rank's median over the samples, for a phase at the top level; NaN if it never ran. */
double phases_median_seconds(const Phases *phases, const char *name);

/* {name: {seconds: [each sample], calls, flops, bytes, limit}}; a child is named "parent/child". */
json_t *phases_to_json(const Phases *phases);

END_C_DECLARATIONS
