/* Particles and their octree, as they lie on a device. */
#pragma once

#include "base/inline.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    GROUP_SIZE = 64,              /* neighbours along the curve that walk the tree together */
    CROWD_SIZE = 64 * GROUP_SIZE, /* too many to open for a group that is larger than they are */
    LEAF_SIZE = 32,               /* a cell with more is divided */
    MERGED_SIZE = 16,             /* neighbouring octants with no more between them make one leaf */
    PAIRED_SIZE = 2,              /* so few are cheaper one by one than as a cell */
    KEY_LEVELS = 21,              /* in each half of a key */
    MAX_DEPTH = 2 * KEY_LEVELS + 11, /* equal keys are divided by their number */
};

#define ALIGNED __attribute__((aligned(16)))

typedef struct ALIGNED {
    double position[3];
    double mass;
} Body;

typedef struct ALIGNED {
    double velocity[3];
    uint64_t place : 40; /* in the input */
    uint64_t cost : 24;  /* of its last walk */
} Motion;

/* Lengths and masses are in the frame's units. */
typedef struct ALIGNED {
    float acceleration[3];
    float potential;
} Force;

/* The cube that keys are taken in, and the units that floats are in. The total mass is 1, and
 * lengths are such that r^-5 stays in range from the whole system down to its doubles' last bit. */
typedef struct {
    double corner[3];
    double to_key;
    double per_length, per_mass;
    float eps2;
    float theta;
} Frame;

typedef struct ALIGNED {
    int first, count;    /* of its bodies */
    int child, children; /* they are consecutive; a leaf has none */
} Links;

typedef struct ALIGNED {
    double centre[3]; /* of mass */
    float mass;
    float opening_radius2; /* it is opened for a sink within this; negative if it came without its
                              inside */
    Links links;
    float quadrupole[6]; /* the sum of m (3 d d - d^2): xx, yy, zz, xy, xz, yz */
    float spread;        /* of m d^2 */
    float radius;        /* no body is further from the centre */
} Cell;

typedef struct {
    double low[3], high[3];
} Box;

/* Cell 0 is the root. */
typedef struct {
    const Cell *cells;
    const Body *bodies;
} Tree;

SHARED_INLINE Box box_around(const double point[3])
{
    const Box box = {.low = {point[0], point[1], point[2]}, .high = {point[0], point[1], point[2]}};
    return box;
}

SHARED_INLINE Box empty_box(void)
{
    const Box box = {.low = {INFINITY, INFINITY, INFINITY},
                     .high = {-INFINITY, -INFINITY, -INFINITY}};
    return box;
}

SHARED_INLINE Box box_union(Box a, Box b)
{
    UNROLL
    for (int c = 0; c < 3; c++) {
        a.low[c] = b.low[c] < a.low[c] ? b.low[c] : a.low[c];
        a.high[c] = b.high[c] > a.high[c] ? b.high[c] : a.high[c];
    }
    return a;
}

SHARED_INLINE float frame_mass(const Frame *frame, const Body *body)
{
    return (float)(body->mass * frame->per_mass);
}

/* The difference is taken in double, so it is as good far from the origin as near it. */
SHARED_INLINE float frame_offset(const Frame *frame, double to, double from)
{
    return (float)((to - from) * frame->per_length);
}
