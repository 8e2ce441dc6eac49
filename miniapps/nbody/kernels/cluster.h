/* The particles as the kernels see them, in device memory.
 *
 * Every rank holds, schedules and corrects all particles, and sums the forces from its own share of
 * the sources. A block step then costs one reduction, the least that it can. */
#pragma once

#include "nbody/kernels/schedule.h"

#include <stdbool.h>

/* Derivatives of position. A method of order p keeps the first p, predicts the first p / 2, and
 * computes the p / 2 that start with ACCELERATION. */
enum { POSITION, VELOCITY, ACCELERATION, JERK, SNAP, CRACKLE };

/* A point is what a pair needs of a particle: its mass, its predicted vectors and, in mixed
 * precision, what rounding to float took from its position.
 * A force is the potential, then the computed vectors. In both, vector k starts at word 1 + 3 k. */
enum { MASS = 0, POTENTIAL = 0, MAX_POINT_WORDS = 13, MAX_FORCE_WORDS = 10 };

SHARED_INLINE int word_of(int vector, int axis)
{
    return 1 + 3 * vector + axis;
}

SHARED_INLINE int force_words(int order)
{
    return word_of(order / 2, 0);
}

SHARED_INLINE int point_words(int order, bool mixed)
{
    return word_of(order / 2 + (mixed ? 1 : 0), 0);
}

/* How the GPU's tuned force kernel divides a block; see tiling.h. */
typedef struct {
    uint16_t lanes;
    uint16_t splits;
} Tiling;

typedef struct {
    int order;
    bool mixed;
    double eps2;
    double eta;
    double tick;       /* in time units */
    int highest_level; /* no step is longer than this level's */
    double total_mass;
    double lightest_mass;
    double radius;            /* the mean distance of the mass from its centre, at the start */
    double frame_velocity[3]; /* of the centre of mass; taken off before rounding to float */

    int64_t count;
    int64_t massive; /* these come first, and are the only sources */
    int64_t stride;  /* between the rows of `motion` */
    double *mass;
    double *motion; /* [derivative][axis][particle], at each particle's last step */
    uint8_t *level;
    Schedule *schedule;

    Range sources; /* this rank's */
    int64_t source_stride;
    void *points; /* [word][source], predicted; double or float; zero beyond the last */

    int64_t *sinks;   /* the particles of the block */
    double *forces;   /* [place in the block][word] */
    double *partials; /* room for `partial_slots` forces from parts of the sources */
    int64_t partial_slots;

    int64_t small_block; /* the most sinks that the device steps on its own */
    Tiling *tilings;     /* for each count up to that */
} Cluster;

SHARED_INLINE double *motion_row(const Cluster *cluster, int derivative, int axis)
{
    return cluster->motion + (3 * derivative + axis) * cluster->stride;
}
