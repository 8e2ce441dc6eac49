/* What all work on matrices shares: the kernels, the communicator, the memory pool and the
 * counts.
 *
 * Once the device has failed, every operation gives an empty matrix or NaN, and device_status()
 * tells why. So an algorithm checks only at its end. */
#pragma once

#include "gpu/algorithms.h"
#include "parallel/communicator.h"
#include "sparse/method/matrix/dimension.h"
#include "sparse/method/multiply/statistics.h"
#include "timing/phases.h"
#include "timing/progress.h"
#include "verify/perturb.h"

typedef struct {
    /* The caller sets these, and the grid, and then calls algebra_start(). */
    Communicator *comm;
    const Kernels *kernels;
    Phases *phases;
    Progress *progress;
    Perturbation perturbation; /* of the matrices that are uploaded */

    Device *device;
    const LaunchConfig *launch;
    Format format;
    int longest; /* block */
    bool uniform;
    RankGrid grid;
    Statistics statistics;
} Algebra;

/* Chooses the format for these dimensions, and distributes them.  */
void algebra_start(Algebra *algebra, Dimension *dimensions, int count);
void algebra_stop(Algebra *algebra);

/* Device memory from the pool; and the same, zeroed. */
void *algebra_allocate(Algebra *algebra, int64_t count, size_t size);
void *algebra_allocate_zeros(Algebra *algebra, int64_t count, size_t size);

/* Replaces `count` items by the sums of those before them, and returns the sum of all, which it
 * also leaves after the last. Waits. */
int64_t algebra_scan(Algebra *algebra, int64_t *items, int64_t count);

/* Sorts keys, and their pairs if there are any. Both arrays are the pool's, and may be replaced. */
void algebra_sort(Algebra *algebra, int64_t count, uint64_t **keys, TilePair **pairs);

/* The runs of equal keys, in new arrays; `count` becomes their number. Waits. */
Runs algebra_find_runs(Algebra *algebra, const uint64_t *keys, int64_t count);

static inline int rank_at(const RankGrid *grid, int row, int column)
{
    return row * grid->size[1] + column;
}
