/* What every solver works with: the kernels, the ranks, and the clock.
 *
 * Calls queue their work. A device's failure is kept until something waits; there, one rank among
 * several aborts the job, and a rank that is alone gets NaN and a failed device_status(). */
#pragma once

#include "gpu/dense.h"
#include "grid/layout.h"
#include "harness/app.h"
#include "kernels.h"

/* Buffers for the messages of one team. They grow to the longest. */
typedef struct {
    Exchange exchange;
    int64_t words;
    double *outgoing, *incoming;
    Channel *out, *in;
    int64_t summed_words;
    Channel *summing;
} Mailbox;

typedef struct {
    Job *job;
    Device *device;
    const Kernels *kernels;
    Layout layout;
    Mailbox workers, same_bands, same_box;
    Products *products;
    double *factors;
    int merging; /* the depth of engine_begin_merged() */
    Work merged;
} Engine;

/* For at most `bands` bands a call. The layout must have been joined. */
void engine_start(Engine *engine, Job *job, int bands);
void engine_stop(Engine *engine);
double engine_bytes(int bands);

/* Zeroed device memory, which lasts as long as the device. */
double *engine_allocate(Engine *engine, int64_t words);
void engine_copy(Engine *engine, double *to, const double *from, int64_t words);
void engine_clear(Engine *engine, double *field, int64_t words);

/* Whether a call that waited has succeeded. */
bool engine_check(Engine *engine, Status status);

/* A phase. Within a merged one there are no others, and their work is counted as its own: timing
 * a kernel of a few microseconds would slow it. */
void engine_begin(Engine *engine, const char *name);
void engine_end(Engine *engine, Work work);
void engine_begin_merged(Engine *engine, const char *name);
void engine_end_merged(Engine *engine);

static inline Work memory_work(double words, double flops)
{
    return (Work){flops, words * sizeof(double), LIMIT_FP64};
}

void mailbox_reserve(Engine *engine, Mailbox *mailbox, int64_t words);

/* Replaces device memory by its sum over a team. Collective. */
void engine_sum(Engine *engine, Mailbox *team, double *data, int64_t words);

/* Sends `given[r]` to rank r, and receives `taken[r]` from it. They must fit in what has been
 * reserved. Collective. */
void engine_trade(Engine *engine, Mailbox *team, const Matrix *given, const Matrix *taken);

/* `each` is in host memory here. */
void engine_combine(Engine *engine, Combination combination);

/* Sums over the whole grid, into host memory. Collective over the domains. */
void engine_products(Engine *engine, const Box *box, int bands, const double *x, const double *y,
                     Products *sums);
