/* Element-wise loops that build the octree from the root down, and then its multipole moments
 * from the leaves up. */
#pragma once

#include "tree/kernels/arguments.h"

DEVICE_INLINE uint64_t half_key(const SortedParticles *particles, int i, KeyHalf half)
{
    return half == KEY_COARSE ? particles->keys[i]
                              : key_of(&particles->frame, &particles->bodies[i], KEY_FINE);
}

/* A node is divided at the first level where its keys differ, so none has an only child. */
DEVICE_INLINE void find_edge(const BuildArgs *args, int64_t item)
{
    const SortedParticles *particles = &args->particles;
    const Links links = args->nodes[args->first + item / 8].links;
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
    args->edges[item] =
        difference != 0 ? low : low + (int)((int64_t)links.count * (octant + 1) / 8);
}
DEFINE_FOR_EACH(find_edge, BuildArgs)

/* Returns how many children there are. With a `child` of 0, it only counts them. */
DEVICE_INLINE int list_children(const BuildArgs *args, int64_t item, int child)
{
    const int parent = args->first + (int)item;
    int start = args->nodes[parent].links.first, children = 0;

    for (int octant = 0; octant < 8; octant++) {
        const int end = args->edges[8 * item + octant];
        if (end > start &&
            (octant == 7 || args->edges[8 * item + octant + 1] - start > MERGED_SIZE)) {
            if (child > 0) {
                const Node node = {
                    .links = {.first = start, .count = end - start, .child = 0, .children = 0},
                    .parent = parent};
                args->nodes[child + children] = node;
            }
            children++;
            start = end;
        }
    }
    return children;
}

DEVICE_INLINE void make_children(const BuildArgs *args, int64_t item)
{
    Links *links = &args->nodes[args->first + item].links;

    if (links->count > LEAF_SIZE) {
        links->children = list_children(args, item, 0);
        links->child = fetch_add_int(args->node_count, links->children);
        if (links->child + links->children <= args->room) {
            list_children(args, item, links->child);
        }
    }
}
DEFINE_FOR_EACH(make_children, BuildArgs)

DEVICE_INLINE void add_moments(Cell *cell, const Frame *frame, const double position[3], float mass)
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
DEVICE_INLINE void finish_cell(const BuildArgs *args, int64_t index, Cell cell, Box box)
{
    const Frame *frame = &args->particles.frame;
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
    const float opening_radius = theta > 0 ? side / theta + sqrtf(offset2) : INFINITY;
    cell.opening_radius2 =
        fmaxf(opening_radius * opening_radius, 1e-15F); /* any nearer, r^-5 would overflow */
    cell.radius = sqrtf(corner2);
    args->cells[index] = cell;
    args->boxes[index] = box;
}

/* A centre of mass, summed about a point nearby. */
typedef struct {
    double about[3], moment[3], mass;
} MassMoment;

DEVICE_INLINE void moment_add(MassMoment *moment, const double position[3], float mass)
{
    UNROLL
    for (int c = 0; c < 3; c++) {
        moment->moment[c] += mass * (position[c] - moment->about[c]);
    }
    moment->mass += mass;
}

DEVICE_INLINE Cell cell_at_centre_of_mass(const MassMoment *moment, Links links)
{
    Cell cell = {.centre = {0, 0, 0},
                 .mass = (float)moment->mass,
                 .opening_radius2 = 0,
                 .links = links,
                 .quadrupole = {0, 0, 0, 0, 0, 0},
                 .spread = 0,
                 .radius = 0};

    UNROLL
    for (int c = 0; c < 3; c++) {
        cell.centre[c] =
            moment->about[c] + (moment->mass > 0 ? moment->moment[c] / moment->mass : 0);
    }
    return cell;
}

DEVICE_INLINE MassMoment moment_about(const BuildArgs *args, Links links)
{
    const double *about = args->particles.bodies[links.first].position;
    const MassMoment moment = {
        .about = {about[0], about[1], about[2]}, .moment = {0, 0, 0}, .mass = 0};
    return moment;
}

DEVICE_INLINE void leaf_moments(const BuildArgs *args, int64_t index)
{
    const Frame *frame = &args->particles.frame;
    const Links links = args->nodes[index].links;
    const Body *bodies = args->particles.bodies + links.first;

    if (links.children > 0) {
        return;
    }
    MassMoment moment = moment_about(args, links);
    Box box = empty_box();
    for (int k = 0; k < links.count; k++) {
        const Body body = bodies[k];
        moment_add(&moment, body.position, frame_mass(frame, &body));
        box = box_union(box, box_around(body.position));
    }
    Cell cell = cell_at_centre_of_mass(&moment, links);
    for (int k = 0; k < links.count; k++) {
        const Body body = bodies[k];
        add_moments(&cell, frame, body.position, frame_mass(frame, &body));
    }
    finish_cell(args, index, cell, box);
}
DEFINE_FOR_EACH(leaf_moments, BuildArgs)

DEVICE_INLINE void branch_moments(const BuildArgs *args, int64_t item)
{
    const Links links = args->nodes[args->first + item].links;
    const Cell *children = args->cells + links.child;

    if (links.children == 0) {
        return;
    }
    MassMoment moment = moment_about(args, links);
    Box box = empty_box();
    for (int k = 0; k < links.children; k++) {
        moment_add(&moment, children[k].centre, children[k].mass);
        box = box_union(box, args->boxes[links.child + k]);
    }
    Cell cell = cell_at_centre_of_mass(&moment, links);
    for (int k = 0; k < links.children; k++) {
        const Cell child = children[k];
        add_moments(&cell, &args->particles.frame, child.centre, child.mass);
        UNROLL
        for (int q = 0; q < 6; q++) {
            cell.quadrupole[q] += child.quadrupole[q];
        }
        cell.spread += child.spread;
    }
    finish_cell(args, args->first + item, cell, box);
}
DEFINE_FOR_EACH(branch_moments, BuildArgs)
