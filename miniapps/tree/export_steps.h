/* The steps that cut out the part of a tree that another rank needs. */
#pragma once

#include "steps.h"

/* Cells at the two ends of a rank's stretch of the curve reach into its neighbours' domains. */
STEP bool too_coarse_for_outline(const Building *tree, int index)
{
    const Links links = tree->nodes[index].links;
    const int count = tree->particles.count;

    return links.children > 0 && (links.count > count / OUTLINE_PARTS || links.first == 0 ||
                                  links.first + links.count == count);
}

STEP void outline_cell(const Exporting *call, int64_t index)
{
    const Building *tree = &call->tree;

    if (!too_coarse_for_outline(tree, (int)index) &&
        (index == 0 || too_coarse_for_outline(tree, tree->nodes[index].parent))) {
        call->outline[count_up(call->outline_count, 1)] = tree->boxes[index];
    }
}

STEP void mark_opened(const Exporting *call, int64_t index)
{
    const Frame *frame = &call->tree.particles.frame;
    const Cell *cell = &call->tree.cells[index];
    const double centre[3] = {cell->centre[0], cell->centre[1], cell->centre[2]};
    const double reach2 =
        ((double)cell->reach2 - frame->eps2) / frame->per_length / frame->per_length;
    bool opened = cell->links.count <= PAIRED_SIZE;

    for (int k = 0; k < call->box_count && !opened; k++) {
        double distance2 = 0;
        UNROLL
        for (int c = 0; c < 3; c++) {
            const double below = call->outline[k].low[c] - centre[c],
                         above = centre[c] - call->outline[k].high[c];
            const double gap = below > 0 ? below : above > 0 ? above : 0;
            distance2 += gap * gap;
        }
        opened = distance2 <= reach2;
    }
    call->opened[index] = opened && cell->mass > 0;
}

/* What goes out because this cell is opened, as are all above it. */
STEP void count_export(const Exporting *call, int64_t index)
{
    const Node *nodes = call->tree.nodes;
    bool opened = index < *call->tree.node_count;

    for (int64_t above = index; opened && above >= 0; above = nodes[above].parent) {
        opened = call->opened[above];
    }
    call->offsets[index] = !opened ? 0
                           : nodes[index].links.children > 0
                               ? (int64_t)nodes[index].links.children << 32
                               : nodes[index].links.count;
}

STEP void export_cell(const Exporting *call, int64_t index)
{
    const Building *tree = &call->tree;
    const int64_t *offsets = call->offsets;
    const int parent = tree->nodes[index].parent;

    if (index > 0 && offsets[parent + 1] == offsets[parent]) {
        return;
    }
    Cell cell = tree->cells[index];
    const int first_body = (int)(offsets[index] & UINT32_MAX);
    if (offsets[index + 1] == offsets[index]) {
        cell.reach2 = -1;
    } else if (cell.links.children == 0) {
        for (int k = 0; k < cell.links.count; k++) {
            call->bodies[first_body + k] = tree->particles.bodies[cell.links.first + k];
        }
    }
    cell.links.first = first_body;
    cell.links.child = 1 + (int)(offsets[index] >> 32);
    call->cells[index == 0
                    ? 0
                    : 1 + (offsets[parent] >> 32) + index - tree->nodes[parent].links.child] = cell;
}
