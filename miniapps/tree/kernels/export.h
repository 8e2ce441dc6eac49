/* Element-wise loops that cut out a locally essential tree: the part of this rank's tree that
 * another rank can reach. */
#pragma once

#include "tree/kernels/arguments.h"

/* Cells at the two ends of a rank's range of keys reach into its neighbours' domains, so they
 * are always divided. */
DEVICE_INLINE bool too_coarse_for_boundary(const BuildArgs *tree, int index)
{
    const Links links = tree->nodes[index].links;
    const int count = tree->particles.count;

    return links.children > 0 && (links.count > count / BOUNDARY_PARTS || links.first == 0 ||
                                  links.first + links.count == count);
}

DEVICE_INLINE void list_boundary_box(const ExportArgs *args, int64_t index)
{
    const BuildArgs *tree = &args->tree;

    if (!too_coarse_for_boundary(tree, (int)index) &&
        (index == 0 || too_coarse_for_boundary(tree, tree->nodes[index].parent))) {
        args->boundary[fetch_add_int(args->boundary_count, 1)] = tree->boxes[index];
    }
}
DEFINE_FOR_EACH(list_boundary_box, ExportArgs)

DEVICE_INLINE void mark_opened(const ExportArgs *args, int64_t index)
{
    const Frame *frame = &args->tree.particles.frame;
    const Cell *cell = &args->tree.cells[index];
    const double centre[3] = {cell->centre[0], cell->centre[1], cell->centre[2]};
    const double opening_radius2 =
        ((double)cell->opening_radius2 - frame->eps2) / frame->per_length / frame->per_length;
    bool opened = cell->links.count <= PAIRED_SIZE;

    for (int k = 0; k < args->box_count && !opened; k++) {
        double distance2 = 0;
        UNROLL
        for (int c = 0; c < 3; c++) {
            const double below = args->boundary[k].low[c] - centre[c],
                         above = centre[c] - args->boundary[k].high[c];
            const double gap = below > 0 ? below : above > 0 ? above : 0;
            distance2 += gap * gap;
        }
        opened = distance2 <= opening_radius2;
    }
    args->opened[index] = opened && cell->mass > 0;
}
DEFINE_FOR_EACH(mark_opened, ExportArgs)

/* Counts the children or bodies that are exported because this cell and all above it are opened. */
DEVICE_INLINE void count_export(const ExportArgs *args, int64_t index)
{
    const Node *nodes = args->tree.nodes;
    bool opened = index < *args->tree.node_count;

    for (int64_t above = index; opened && above >= 0; above = nodes[above].parent) {
        opened = args->opened[above];
    }
    args->offsets[index] = !opened ? 0
                           : nodes[index].links.children > 0
                               ? (int64_t)nodes[index].links.children << 32
                               : nodes[index].links.count;
}
DEFINE_FOR_EACH(count_export, ExportArgs)

DEVICE_INLINE void export_cell(const ExportArgs *args, int64_t index)
{
    const BuildArgs *tree = &args->tree;
    const int64_t *offsets = args->offsets;
    const int parent = tree->nodes[index].parent;

    if (index > 0 && offsets[parent + 1] == offsets[parent]) {
        return;
    }
    Cell cell = tree->cells[index];
    const int first_body = (int)(offsets[index] & UINT32_MAX);
    if (offsets[index + 1] == offsets[index]) {
        cell.opening_radius2 = -1;
    } else if (cell.links.children == 0) {
        for (int k = 0; k < cell.links.count; k++) {
            args->bodies[first_body + k] = tree->particles.bodies[cell.links.first + k];
        }
    }
    cell.links.first = first_body;
    cell.links.child = 1 + (int)(offsets[index] >> 32);
    args->cells[index == 0
                    ? 0
                    : 1 + (offsets[parent] >> 32) + index - tree->nodes[parent].links.child] = cell;
}
DEFINE_FOR_EACH(export_cell, ExportArgs)
