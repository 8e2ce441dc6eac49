/* A group of sinks, and the opening criterion that it applies to a cell. Both back ends use it.
 *
 * A group shares one walk, and one origin for its floats. Both go wrong if the group is large
 * beside what it meets, as in a sparse halo near a dense core. It is then split, and each half
 * starts again. */
#pragma once

#include "tree/kernels/kernels.h"

typedef struct {
    int first, count;
    double origin[3];
    float centre[3], half[3]; /* of its tight box */
    float size2;              /* the square of that box's half diagonal */
    float blur2;              /* nearer than this, a float's rounding is 1e-4 of the distance */
} Group;

typedef enum {
    VERDICT_SKIP,
    VERDICT_CELL,
    VERDICT_BODIES,
    VERDICT_CHILDREN,
    VERDICT_SPLIT
} Verdict;

DEVICE_INLINE Group group_at(const Walk *walk, int first, int count)
{
    const double *middle = walk->sinks[first + count / 2].position;
    const Group group = {.first = first,
                         .count = count,
                         .origin = {middle[0], middle[1], middle[2]},
                         .centre = {0, 0, 0},
                         .half = {0, 0, 0},
                         .size2 = 0,
                         .blur2 = 0};
    return group;
}

DEVICE_INLINE void group_span(Group *group, int axis, float low, float high)
{
    group->centre[axis] = (high + low) / 2;
    group->half[axis] = (high - low) / 2;
    group->size2 += group->half[axis] * group->half[axis];
    group->blur2 = 0x1p-20F * group->size2;
}

DEVICE_INLINE bool group_holds(const Walk *walk, const Group *group, int first, int count)
{
    return walk->own && first < group->first + group->count && first + count > group->first;
}

/* `at` is the cell's centre, from the group's origin. */
DEVICE_INLINE Verdict group_judge(const Walk *walk, const Group *group, const float at[3],
                                  float mass, float opening_radius2, Links links)
{
    float distance2 = walk->frame.eps2;

    UNROLL
    for (int c = 0; c < 3; c++) {
        const float outside = fabsf(at[c] - group->centre[c]) - group->half[c];
        distance2 += outside > 0 ? outside * outside : 0;
    }
    if (mass == 0) {
        return VERDICT_SKIP;
    }
    if (distance2 > opening_radius2 && distance2 > group->blur2 && links.count > PAIRED_SIZE &&
        !group_holds(walk, group, links.first, links.count)) {
        return VERDICT_CELL;
    }
    if (opening_radius2 < 0 || (links.count >= CROWD_SIZE && opening_radius2 < group->size2)) {
        return VERDICT_SPLIT;
    }
    return links.children > 0 ? VERDICT_CHILDREN : VERDICT_BODIES;
}

/* The parts of a group, in turn. After one has been walked, the next is as large as it can be. */
typedef struct {
    int first, end;
    int size;
} Parts;

DEVICE_INLINE Parts parts_of(const Walk *walk, int64_t group)
{
    const Parts parts = {.first = (int)group * GROUP_SIZE,
                         .end = (int)smaller((group + 1) * GROUP_SIZE, walk->count),
                         .size = GROUP_SIZE};
    return parts;
}

/* One sink has no size, and is split only if its position is not a number. */
DEVICE_INLINE void parts_advance(Parts *parts, bool walked)
{
    if (walked || parts->size == 1) {
        parts->first += parts->size;
        parts->size = parts->first & -parts->first;
    } else {
        parts->size /= 2;
    }
}

/* What a float leaves out of an offset. */
DEVICE_INLINE float offset_rest(const Frame *frame, double to, double from)
{
    return (float)((to - from) * frame->per_length - frame_offset(frame, to, from));
}
