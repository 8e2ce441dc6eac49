/* A rank's particles on its device, and the forces on them. */
#pragma once

#include "kernels.h"
#include "mail.h"
#include "timing/phases.h"

enum { MOST_A_RANK = 2000000000 };

/* Small things that the device counts. */
typedef struct {
    Box box;
    int crowded, nodes, outline;
    Tally tally[2]; /* of the rank's own tree, and of the others */
    int64_t digest;
} Counters;

typedef struct {
    /* Set these. */
    const Exchange *exchange;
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
    Mail mail;
    Buffer soundings, outlines, opened, offsets, exported, imported;
    int imported_trees;

    Buffer trees;       /* the rank's own, and then the imported ones */
    Counters *counters; /* on the device */
    Counters *counted;  /* pinned */
    Tally tally;        /* since the last load */
    int64_t imported_bytes;
} Gravity;

/* For a rank with so many particles. */
double gravity_bytes(double particles, int64_t ranks);

Status gravity_create(Gravity *gravity);
void gravity_destroy(Gravity *gravity);

/* From host memory. The forces are then NaN. */
Status gravity_load(Gravity *gravity, const Body *bodies, const Motion *motions, int count);

/* Sorts the particles, shares them out afresh, and finds their forces. Collective. */
Status gravity_evaluate(Gravity *gravity);

/* v += a kick, and then x += v drift. */
void gravity_leap(Gravity *gravity, double kick, double drift);

/* Walks the last trees once more, with the plain walk and each particle as a group of its own. The
 * results are one block of host memory; free `*forces`, even after a failure. */
Status gravity_walk_again(Gravity *gravity, Force **forces, Truncation **truncation);

Status gravity_digest(Gravity *gravity, double *digest);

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
    return gravity->exchange->device;
}

static inline Sorted gravity_sorted(const Gravity *gravity)
{
    return (Sorted){gravity->frame, gravity->count, gravity->bodies.data, gravity->keys[0].data};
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
Building octree_of(const Gravity *gravity);

/* Sends each sorted particle to the rank whose stretch of the curve it is on. Collective. */
Status domains_exchange(Gravity *gravity);

/* Cuts out a tree for every other rank, and posts them. Collective. */
Status essential_trees_post(Gravity *gravity);
