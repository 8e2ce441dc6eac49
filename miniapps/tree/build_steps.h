/* The steps that build the octree from the top, and weigh it from the bottom. */
#pragma once

#include "steps.h"

STEP uint64_t half_key(const Sorted *particles, int i, KeyHalf half)
{
    return half == KEY_COARSE ? particles->keys[i]
                              : key_of(&particles->frame, &particles->bodies[i], KEY_FINE);
}

/* A node is divided at the first level where its keys differ, so none has an only child. */
STEP void find_edge(const Building *call, int64_t item)
{
    const Sorted *particles = &call->particles;
    const Links links = call->nodes[call->first + item / 8].links;
    const int octant = (int)(item % 8);
    int low = links.first, high = links.first + links.count;

    if (links.count <= LEAF_SIZE) {
        return;
    }
    const KeyHalf half = particles->keys[low] != particles->keys[high - 1] ? KEY_COARSE : KEY_FINE;
    const uint64_t difference =
        half_key(particles, low, half) ^ half_key(particles, high - 1, half);
    int shift = 0;
    while (difference >> shift > 7) {
        shift += 3;
    }
    while (low < high && difference != 0) {
        const int middle = low + (high - low) / 2;
        const bool inside = (int)(half_key(particles, middle, half) >> shift & 7) <= octant;
        low = inside ? middle + 1 : low;
        high = inside ? high : middle;
    }
    call->edges[item] =
        difference != 0 ? low : low + (int)((int64_t)links.count * (octant + 1) / 8);
}

/* Returns how many children there are. With a `child` of 0, it only counts them. */
STEP int list_children(const Building *call, int64_t item, int child)
{
    const int parent = call->first + (int)item;
    int start = call->nodes[parent].links.first, children = 0;

    for (int octant = 0; octant < 8; octant++) {
        const int end = call->edges[8 * item + octant];
        if (end > start &&
            (octant == 7 || call->edges[8 * item + octant + 1] - start > MERGED_SIZE)) {
            if (child > 0) {
                const Node node = {{start, end - start, 0, 0}, parent};
                call->nodes[child + children] = node;
            }
            children++;
            start = end;
        }
    }
    return children;
}

STEP void make_children(const Building *call, int64_t item)
{
    Links *links = &call->nodes[call->first + item].links;

    if (links->count > LEAF_SIZE) {
        links->children = list_children(call, item, 0);
        links->child = count_up(call->node_count, links->children);
        if (links->child + links->children <= call->room) {
            list_children(call, item, links->child);
        }
    }
}

STEP void add_moments(Cell *cell, const Frame *frame, const double position[3], float mass)
{
    const float x = frame_offset(frame, position[0], cell->centre[0]);
    const float y = frame_offset(frame, position[1], cell->centre[1]);
    const float z = frame_offset(frame, position[2], cell->centre[2]);
    const float square = x * x + y * y + z * z;
    const float terms[6] = {3 * x * x - square, 3 * y * y - square, 3 * z * z - square,
                            3 * x * y,          3 * x * z,          3 * y * z};

    UNROLL
    for (int k = 0; k < 6; k++) {
        cell->quadrupole[k] += mass * terms[k];
    }
    cell->spread += mass * square;
}

/* Bonsai opens a cell within l / theta + s, where l is the longest side of its tight box and s the
 * offset of its centre of mass. Heavy cells cause most of the error, and light ones most of the
 * work. So, after Dehnen (2000), theta here is that of a cell with 1% of the mass, and goes as
 * m^(-1/20). For the same accuracy that saves 30% of the work. */
STEP void finish_cell(const Building *call, int64_t index, Cell cell, Box box)
{
    const Frame *frame = &call->particles.frame;
    const float widest = fminf(1.75F * frame->theta, 1);
    const float theta = fminf(frame->theta * powf(100 * cell.mass, -0.05F), widest);
    float side = 0, offset2 = 0, corner2 = 0;

    UNROLL
    for (int c = 0; c < 3; c++) {
        const float above = frame_offset(frame, box.high[c], cell.centre[c]),
                    below = frame_offset(frame, cell.centre[c], box.low[c]);
        side = fmaxf(side, above + below);
        offset2 += (above - below) * (above - below) / 4;
        corner2 += fmaxf(above * above, below * below);
    }
    const float reach = theta > 0 ? side / theta + sqrtf(offset2) : INFINITY;
    cell.reach2 = fmaxf(reach * reach, 1e-15F); /* any nearer, r^-5 would overflow */
    cell.radius = sqrtf(corner2);
    call->cells[index] = cell;
    call->boxes[index] = box;
}

/* A centre of mass, summed about a point nearby. */
typedef struct {
    double about[3], moment[3], mass;
} Balance;

STEP void balance_add(Balance *balance, const double position[3], float mass)
{
    UNROLL
    for (int c = 0; c < 3; c++) {
        balance->moment[c] += mass * (position[c] - balance->about[c]);
    }
    balance->mass += mass;
}

STEP Cell balanced_cell(const Balance *balance, Links links)
{
    Cell cell = {{0, 0, 0}, (float)balance->mass, 0, links, {0, 0, 0, 0, 0, 0}, 0, 0};

    UNROLL
    for (int c = 0; c < 3; c++) {
        cell.centre[c] =
            balance->about[c] + (balance->mass > 0 ? balance->moment[c] / balance->mass : 0);
    }
    return cell;
}

STEP Balance balance_at(const Building *call, Links links)
{
    const double *about = call->particles.bodies[links.first].position;
    const Balance balance = {{about[0], about[1], about[2]}, {0, 0, 0}, 0};
    return balance;
}

STEP void weigh_leaf(const Building *call, int64_t index)
{
    const Frame *frame = &call->particles.frame;
    const Links links = call->nodes[index].links;
    const Body *bodies = call->particles.bodies + links.first;

    if (links.children > 0) {
        return;
    }
    Balance balance = balance_at(call, links);
    Box box = box_of_nothing();
    for (int k = 0; k < links.count; k++) {
        const Body body = bodies[k];
        balance_add(&balance, body.position, frame_mass(frame, &body));
        box = box_union(box, box_around(body.position));
    }
    Cell cell = balanced_cell(&balance, links);
    for (int k = 0; k < links.count; k++) {
        const Body body = bodies[k];
        add_moments(&cell, frame, body.position, frame_mass(frame, &body));
    }
    finish_cell(call, index, cell, box);
}

STEP void weigh_branch(const Building *call, int64_t item)
{
    const Links links = call->nodes[call->first + item].links;
    const Cell *children = call->cells + links.child;

    if (links.children == 0) {
        return;
    }
    Balance balance = balance_at(call, links);
    Box box = box_of_nothing();
    for (int k = 0; k < links.children; k++) {
        balance_add(&balance, children[k].centre, children[k].mass);
        box = box_union(box, call->boxes[links.child + k]);
    }
    Cell cell = balanced_cell(&balance, links);
    for (int k = 0; k < links.children; k++) {
        const Cell child = children[k];
        add_moments(&cell, &call->particles.frame, child.centre, child.mass);
        UNROLL
        for (int q = 0; q < 6; q++) {
            cell.quadrupole[q] += child.quadrupole[q];
        }
        cell.spread += child.spread;
    }
    finish_cell(call, call->first + item, cell, box);
}
