/* What every solver works with: the kernels, the communicators, and the phase timers.
 *
 * Calls queue their work. Once the device has failed they do nothing and give NaN, and
 * device_status() tells why. */
#pragma once

#include "gpu/dense.h"
#include "parallel/communicator.h"
#include "stencil/kernels/kernels.h"
#include "stencil/method/grid/layout.h"
#include "timing/phases.h"

typedef struct {
    Phases *phases;
    Device *device;
    const Kernels *kernels;
    Layout layout;
    Communicator *workers, *same_bands, *same_box; /* for the layout's teams */
    Buffer halo[2], transposed[2];                 /* messages, as they are sent and received */
    DotProducts *products;
    double *factors;
    int merging; /* the depth of engine_begin_merged() */
    Work merged;
} Engine;

/* For at most `bands` bands a call. The layout must have been joined. */
void engine_start(Engine *engine, const Communicator *comm, const Kernels *kernels, Phases *phases,
                  int bands);
void engine_stop(Engine *engine);
double engine_bytes(int bands);

/* Zeroed device memory, which lasts as long as the device. */
double *engine_allocate(Engine *engine, int64_t words);
void engine_copy(Engine *engine, double *to, const double *from, int64_t words);
void engine_clear(Engine *engine, double *field, int64_t words);

/* A phase. Within a merged one there are no others, and their work is counted as its own: timing
 * a kernel of a few microseconds would slow it. */
void engine_begin(Engine *engine, const char *name);
void engine_end(Engine *engine, Work work);
void engine_begin_merged(Engine *engine, const char *name);
void engine_end_merged(Engine *engine);

static inline Work memory_work(double words, double flops)
{
    return (Work){.flops = flops, .bytes = words * sizeof(double), .limit = LIMIT_FP64};
}

/* An allreduce that sums device memory, timed as a phase. Collective. */
void engine_allreduce(Engine *engine, Communicator *comm, double *data, int64_t words);

/* Sends `sent[r]` to rank r of `same_box`, and receives `received[r]` from it. Collective. */
void engine_alltoallv(Engine *engine, const Matrix *sent, const Matrix *received);

/* Makes room for that call in the set-up, so that the timing does not pay for it. */
void engine_reserve_alltoallv(Engine *engine, int64_t words);

/* out = a x + b y + offset. Here `each` is in host memory. */
void engine_axpby(Engine *engine, AxpbyArgs args);

/* Sums over the whole grid, into host memory. Collective over the domains. */
void engine_dot_products(Engine *engine, const Box *box, int bands, const double *x,
                         const double *y, DotProducts *sums);
