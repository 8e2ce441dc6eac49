/* The Barnes-Hut walk of one sink: the variant `plain`, on both back ends. Include terms.inc first.
 */
#pragma once

#include "kernels.h"

typedef struct {
    double sum[4];
    Truncation truncation;
    Tally tally;
} Sink;

STEP void sink_add(Sink *sink, Pull pull)
{
    sink->sum[0] += pull.x;
    sink->sum[1] += pull.y;
    sink->sum[2] += pull.z;
    sink->sum[3] += pull.potential;
}

/* The bounds of Salmon and Warren (1994), for all the spread at the cell's radius and in line with
 * the sink. A term's rounding is added to them. */
STEP void sink_bound(Sink *sink, float mass, float spread, float radius, float inverse)
{
    const float rounding = 2e-4F * mass, ratio = radius * inverse;
    const float third = spread * inverse * inverse * ratio / (1 - ratio);

    sink->truncation.potential += (third + rounding) * inverse;
    sink->truncation.acceleration +=
        (third * (4 - 3 * ratio) / (1 - ratio) + rounding) * inverse * inverse;
}

STEP void meet_bodies(const Walk *walk, int index, const Body *bodies, Links links, Sink *sink)
{
    const Frame *frame = &walk->frame;
    const double *at = walk->sinks[index].position;
    Pull pull = {0, 0, 0, 0};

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

STEP void walk_tree(const Walk *walk, int index, Tree tree, Sink *sink)
{
    const Frame *frame = &walk->frame;
    const double *at = walk->sinks[index].position;
    int stack[7 * MOST_DEPTH + 1];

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
        if (square > cell->reach2 && !holds_sink && links.count > PAIRED_SIZE) {
            Pull pull = {0, 0, 0, 0};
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

STEP void walk_alone(const Walk *walk, int index)
{
    Sink sink = {{0, 0, 0, 0}, {0, 0}, {0, 0, 0}};

    if (!walk->own && walk->truncation != NULL) {
        sink.truncation = walk->truncation[index];
    }
    for (int k = 0; k < walk->tree_count; k++) {
        walk_tree(walk, index, walk->trees[k], &sink);
    }
    const Force force = {{(float)sink.sum[0], (float)sink.sum[1], (float)sink.sum[2]},
                         (float)sink.sum[3]};
    walk_store(walk, index, force, PAIR_FLOPS * sink.tally.pairs + CELL_FLOPS * sink.tally.cells);
    if (walk->truncation != NULL) {
        walk->truncation[index] = sink.truncation;
    }
    count_up_long(&walk->tally->pairs, sink.tally.pairs);
    count_up_long(&walk->tally->cells, sink.tally.cells);
}
