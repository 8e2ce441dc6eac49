/* The Barnes-Hut walk of one sink: the variant `plain`, on both back ends. Include terms.inc first.
 */
#pragma once

#include "tree/kernels/kernels.h"

typedef struct {
    float low[3], high[3]; /* the box around its group, from the sink */
    float size2;           /* the square of that box's half diagonal */
    double sum[4];
    Truncation truncation;
    Interactions tally;
} Sink;

DEVICE_INLINE void sink_add(Sink *sink, ForceSum pull)
{
    sink->sum[0] += pull.x;
    sink->sum[1] += pull.y;
    sink->sum[2] += pull.z;
    sink->sum[3] += pull.potential;
}

/* The bounds of Salmon and Warren (1994), for all the spread at the cell's radius and in line with
 * the sink. A term's rounding is added to them. */
DEVICE_INLINE void sink_bound(Sink *sink, float mass, float spread, float radius, float inverse)
{
    const float rounding = 2e-4F * mass, ratio = radius * inverse;
    const float third = spread * inverse * inverse * ratio / (1 - ratio);

    sink->truncation.potential += (third + rounding) * inverse;
    sink->truncation.acceleration +=
        (third * (4 - 3 * ratio) / (1 - ratio) + rounding) * inverse * inverse;
    sink->truncation.tidal += mass * inverse * inverse * inverse;
}

DEVICE_INLINE void sink_find_group(const Walk *walk, int index, Sink *sink)
{
    const int first = index / walk->group_size * walk->group_size;
    const double *at = walk->sinks[index].position;

    for (int k = first; k < first + walk->group_size && k < walk->count; k++) {
        for (int c = 0; c < 3; c++) {
            const float offset = frame_offset(&walk->frame, walk->sinks[k].position[c], at[c]);
            sink->low[c] = offset < sink->low[c] ? offset : sink->low[c];
            sink->high[c] = offset > sink->high[c] ? offset : sink->high[c];
        }
    }
    for (int c = 0; c < 3; c++) {
        sink->size2 += (sink->high[c] - sink->low[c]) * (sink->high[c] - sink->low[c]) / 4;
    }
}

/* A cell at (x, y, z) must be far from the sink's whole group, as in the tuned walk, so that one
 * theta gives one accuracy in both. At a clump that is smaller than the group, where the tuned walk
 * splits the group, the sink judges for itself. */
DEVICE_INLINE bool is_far(const Sink *sink, const Cell *cell, float x, float y, float z, float eps2)
{
    const float at[3] = {x, y, z};
    float distance2 = eps2;

    if (cell->links.count >= CROWD_SIZE && cell->opening_radius2 < sink->size2) {
        return softened_square(x, y, z, eps2) > cell->opening_radius2;
    }
    for (int c = 0; c < 3; c++) {
        const float below = sink->low[c] - at[c], above = at[c] - sink->high[c];
        const float outside = below > above ? below : above;
        distance2 += outside > 0 ? outside * outside : 0;
    }
    return distance2 > cell->opening_radius2;
}

DEVICE_INLINE void meet_bodies(const Walk *walk, int index, const Body *bodies, Links links,
                               Sink *sink)
{
    const Frame *frame = &walk->frame;
    const double *at = walk->sinks[index].position;
    ForceSum pull = {.x = 0, .y = 0, .z = 0, .potential = 0};

    for (int k = links.first; k < links.first + links.count; k++) {
        const float mass = frame_mass(frame, &bodies[k]);
        if (mass > 0 && !(walk->own && k == index)) {
            const float x = frame_offset(frame, bodies[k].position[0], at[0]);
            const float y = frame_offset(frame, bodies[k].position[1], at[1]);
            const float z = frame_offset(frame, bodies[k].position[2], at[2]);
            const float inverse = inverse_root(softened_square(x, y, z, frame->eps2));
            add_pair(&pull, x, y, z, inverse, mass);
            sink_bound(sink, mass, 0, 0, inverse);
            sink->tally.pairs++;
        }
    }
    sink_add(sink, pull);
}

DEVICE_INLINE void walk_tree(const Walk *walk, int index, Tree tree, Sink *sink)
{
    const Frame *frame = &walk->frame;
    const double *at = walk->sinks[index].position;
    int stack[7 * MAX_DEPTH + 1];

    stack[0] = 0;
    for (int top = 1; top > 0;) {
        const Cell *cell = &tree.cells[stack[--top]];
        const Links links = cell->links;
        const float x = frame_offset(frame, cell->centre[0], at[0]);
        const float y = frame_offset(frame, cell->centre[1], at[1]);
        const float z = frame_offset(frame, cell->centre[2], at[2]);
        const float square = softened_square(x, y, z, frame->eps2);
        const bool holds_sink =
            walk->own && index >= links.first && index < links.first + links.count;

        if (cell->mass == 0) {
            continue;
        }
        if (is_far(sink, cell, x, y, z, frame->eps2) && !holds_sink && links.count > PAIRED_SIZE) {
            ForceSum pull = {.x = 0, .y = 0, .z = 0, .potential = 0};
            add_cell(&pull, x, y, z, frame->eps2, cell->mass, cell->quadrupole,
                     -frame->eps2 * cell->spread);
            sink_add(sink, pull);
            sink_bound(sink, cell->mass, cell->spread, cell->radius, inverse_root(square));
            sink->tally.cells++;
        } else if (links.children == 0) {
            meet_bodies(walk, index, tree.bodies, links, sink);
        } else {
            for (int k = 0; k < links.children; k++) {
                stack[top++] = links.child + k;
            }
        }
    }
}

DEVICE_INLINE void walk_alone(const Walk *walk, int index)
{
    Sink sink = {.low = {0, 0, 0},
                 .high = {0, 0, 0},
                 .size2 = 0,
                 .sum = {0, 0, 0, 0},
                 .truncation = {.acceleration = 0, .potential = 0, .tidal = 0},
                 .tally = {.pairs = 0, .cells = 0, .splits = 0}};

    sink_find_group(walk, index, &sink);
    if (!walk->own && walk->truncation != NULL) {
        sink.truncation = walk->truncation[index];
    }
    for (int k = 0; k < walk->tree_count; k++) {
        walk_tree(walk, index, walk->trees[k], &sink);
    }
    const Force force = {
        .acceleration = {(float)sink.sum[0], (float)sink.sum[1], (float)sink.sum[2]},
        .potential = (float)sink.sum[3]};
    walk_store(walk, index, force, PAIR_FLOPS * sink.tally.pairs + CELL_FLOPS * sink.tally.cells);
    if (walk->truncation != NULL) {
        walk->truncation[index] = sink.truncation;
    }
    fetch_add_int64(&walk->tally->pairs, sink.tally.pairs);
    fetch_add_int64(&walk->tally->cells, sink.tally.cells);
}
