/* The Barnes-Hut force calculation, for the particles that a rank holds on its device. */
#pragma once

#include "parallel/communicator.h"
#include "timing/phases.h"
#include "tree/kernels/kernels.h"

enum { MAX_RANK_PARTICLES = 2000000000 };

/* Counters and sums that the kernels write, and the host reads. */
typedef struct {
    Box box;
    int crowded, nodes, boundary;
    Interactions tally[2]; /* of the rank's own tree, and of the others */
    int64_t hash;
} Counters;

typedef struct {
    /* The caller sets these, and then calls gravity_create(). */
    Communicator *comm;
    const TreeKernels *kernels;
    Phases *phases;
    double theta, eps, total_mass;

    Frame frame;
    int count;
    Buffer bodies, motions, forces;
    Buffer spare; /* as large as the bodies */
    Buffer keys[2], order[2];

    int node_count;
    int depth; /* the greatest on any rank, once trees have been exchanged */
    Buffer nodes, edges, cells, boxes;

    /* Between ranks. */
    Buffer probes, own_boundary, boundaries, opened, offsets, exported, imported;
    int imported_trees;

    Buffer trees;       /* the rank's own, and then the imported ones */
    Counters *counters; /* on the device */
    Counters *counted;  /* pinned */
    Interactions tally; /* since the last load */
    int64_t imported_bytes;
} Gravity;

/* Returns the device memory that a rank with so many particles needs. */
double gravity_bytes(double particles, int64_t ranks);

Status gravity_create(Gravity *gravity);

/* Loads particles from host memory. The forces are then NaN. */
Status gravity_load(Gravity *gravity, const Body *bodies, const Motion *motions, int count);

/* Sorts the particles, decomposes the domain afresh, and computes the forces. Collective. */
Status gravity_evaluate(Gravity *gravity);

/* v += a kick, and then x += v drift. */
void gravity_kick_drift(Gravity *gravity, double kick, double drift);

/* Walks the last trees once more, with the plain walk and each particle as a group of its own. The
 * results are one block of host memory; free `*forces`, even after a failure. */
Status gravity_walk_again(Gravity *gravity, Force **forces, Truncation **truncation);

Status gravity_hash(Gravity *gravity, double *hash);

static inline double acceleration_unit(const Frame *frame)
{
    return frame->per_length * frame->per_length / frame->per_mass;
}

static inline double potential_unit(const Frame *frame)
{
    return frame->per_length / frame->per_mass;
}

/* ---- The stages, for this folder */

static inline Device *device_of(const Gravity *gravity)
{
    return gravity->comm->device;
}

static inline SortedParticles gravity_sorted(const Gravity *gravity)
{
    return (SortedParticles){.frame = gravity->frame,
                             .count = gravity->count,
                             .bodies = gravity->bodies.data,
                             .keys = gravity->keys[0].data};
}

static inline void swap_buffers(Buffer *a, Buffer *b)
{
    const Buffer kept = *a;
    *a = *b;
    *b = kept;
}

/* Room for `count` items, and a few more. What the buffer held may be lost. */
void *gravity_reserve(const Gravity *gravity, Buffer *buffer, int64_t count, size_t size);

/* Brings `counted` up to date. Waits. */
Status gravity_read_counters(Gravity *gravity);

Status octree_sort(Gravity *gravity);
Status octree_build(Gravity *gravity);
BuildArgs octree_of(const Gravity *gravity);

/* Sends each sorted particle to the rank that owns its key. Collective. */
Status domains_exchange(Gravity *gravity);

/* Cuts out a tree for every other rank, and starts the alltoallv of them. Collective. */
Status essential_trees_exchange(Gravity *gravity, CommRequest **request);
