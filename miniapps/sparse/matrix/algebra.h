/* What all work on matrices shares: the kernels, the ranks, memory and the counts.
 *
 * A device's failure is kept until something waits. There, one rank among several aborts the job. A
 * rank that is alone goes on with empty matrices and NaN, and device_status() tells why. */
#pragma once

#include "harness/app.h"
#include "matrix/dimension.h"
#include "multiply/statistics.h"

/* A channel that grows to the longest message. */
typedef struct {
    Channel *channel;
    size_t bytes;
} Link;

typedef struct {
    Job *job;
    Device *device;
    const Kernels *kernels;
    const Bookkeeping *steps;
    const Launch *launch;
    Format format;
    int longest; /* block */
    bool uniform;
    RankGrid grid;
    Link out[2], in[2]; /* for the left and the right operand */
    Statistics statistics;
} Algebra;

/* Chooses the format for these dimensions, and distributes them. The grid must have been set. */
void algebra_start(Algebra *algebra, Job *job, Dimension *dimensions, int count);
void algebra_stop(Algebra *algebra);

bool algebra_check(Algebra *algebra, Status status);

/* Device memory from the pool; and the same, zeroed. */
void *algebra_take(Algebra *algebra, int64_t count, size_t size);
void *algebra_take_zeros(Algebra *algebra, int64_t count, size_t size);

/* Waits. Gives zeros if the device has failed. */
void algebra_read(Algebra *algebra, void *host, const void *from, int64_t count, size_t size);

/* Replaces `count` items by the sums of those before them, and returns the sum of all, which it
 * also leaves after the last. Waits. */
int64_t algebra_scan(Algebra *algebra, int64_t *items, int64_t count);

/* Sorts keys, and their pairs if there are any. Both arrays are the pool's, and may be replaced. */
void algebra_sort(Algebra *algebra, int64_t count, uint64_t **keys, TilePair **pairs);

/* The runs of equal keys, in new arrays; `count` becomes their number. Waits. */
Runs algebra_find_runs(Algebra *algebra, const uint64_t *keys, int64_t count);

Channel *algebra_channel(Algebra *algebra, Link *link, size_t bytes);

static inline int rank_at(const RankGrid *grid, int row, int column)
{
    return row * grid->size[1] + column;
}
