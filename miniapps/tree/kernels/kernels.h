/* The table of the tree's hot kernel, the walk, which each variant fills. */
#pragma once

#include "gpu/device.h"
#include "tree/kernels/arguments.h"

enum { PAIR_FLOPS = 23, CELL_FLOPS = 65 };

/* Interactions that were computed, for all sinks. */
typedef struct {
    int64_t pairs, cells;
    int64_t splits; /* of groups */
} Interactions;

/* What the plain walk finds for the checks, in the frame's units. */
typedef struct {
    float acceleration, potential; /* the most that leaving out higher moments can have cost */
    float tidal;                   /* the sum of m / r^3 */
} Truncation;

typedef struct {
    Frame frame;
    const Body *sinks;
    int count;
    /* The rank's own tree sets the results. Those of other ranks add to them. */
    bool own;
    const Tree *trees;
    int tree_count;
    int depth; /* of the deepest tree */
    Force *forces;
    Motion *motions;        /* for the costs; may be NULL */
    Truncation *truncation; /* only the plain walk gives it; may be NULL */
    Interactions *tally;
    int group_size; /* in the plain walk: how many neighbours must all be far from a cell */
} Walk;

typedef void Walker(Device *, const Walk *);

typedef struct {
    Walker *walk;
    Walker *plain_walk; /* for the checks */
} TreeKernels;

C_LINKAGE Walker walk_cpu_plain;
C_LINKAGE Walker walk_cpu_groups;
C_LINKAGE Walker walk_gpu_plain;
C_LINKAGE Walker walk_gpu_groups;

/* `work` is in flops, for the time that the sink has taken. */
SHARED_INLINE void walk_store(const Walk *walk, int sink, Force force, int64_t work)
{
    enum { FLOPS_A_COST = 64, HIGHEST_COST = (1 << 24) - 1 };

    if (!walk->own) {
        const Force earlier = walk->forces[sink];
        UNROLL
        for (int c = 0; c < 3; c++) {
            force.acceleration[c] += earlier.acceleration[c];
        }
        force.potential += earlier.potential;
    }
    walk->forces[sink] = force;
    if (walk->motions != NULL) {
        const int64_t earlier = walk->own ? 1 : (int64_t)walk->motions[sink].cost;
        walk->motions[sink].cost =
            (uint64_t)smaller(earlier + work / FLOPS_A_COST, HIGHEST_COST) & HIGHEST_COST;
    }
}
