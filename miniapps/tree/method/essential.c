/* Locally essential trees (Warren and Salmon, 1993).
 *
 * Each rank describes its domain by a few boundary boxes, and an allgatherv gives those to all.
 * From its own tree, a rank then cuts out for each other rank the cells that a sink in those
 * boxes could reach, with the bodies of the leaves that it could open. One alltoallv exchanges
 * these trees, so that no walk needs any further communication. */
#include "tree/method/gravity.h"

#include "base/memory.h"
#include "gpu/algorithms.h"
#include "tree/kernels/export.h"

#include <stdlib.h>

/* A message is its cells, and then its bodies. */
typedef struct {
    int64_t cells, bodies;
} Contents;

typedef struct {
    Gravity *gravity;
    int *box_counts, *first_boxes; /* by rank */
    Contents *contents[2];         /* out, and in */
    int64_t *bytes[2];
} Round;

static int64_t bytes_of(Contents contents)
{
    return contents.cells * (int64_t)sizeof(Cell) + contents.bodies * (int64_t)sizeof(Body);
}

/* Leaves every rank's boundary boxes on the device. */
static Status gather_boundaries(const Round *round)
{
    Gravity *gravity = round->gravity;
    const Team *team = gravity->comm->team;
    const ExportArgs args = {.tree = octree_of(gravity),
                             .boundary = gravity_reserve(gravity, &gravity->own_boundary,
                                                         MAX_BOUNDARY_BOXES, sizeof(Box)),
                             .boundary_count = &gravity->counters->boundary};
    int total = 0;

    FOR_EACH(device_of(gravity), list_boundary_box, gravity->node_count, &args);
    TRY(gravity_read_counters(gravity));
    int *counts = team_allgather(team, &gravity->counted->boundary, sizeof(int));
    for (int rank = 0; rank < team->size; total += counts[rank++]) {
        round->box_counts[rank] = counts[rank];
        round->first_boxes[rank] = total;
        round->bytes[0][rank] = counts[rank] * (int64_t)sizeof(Box);
    }
    free(counts);
    comm_allgatherv(gravity->comm, args.boundary,
                    gravity_reserve(gravity, &gravity->boundaries, total, sizeof(Box)),
                    round->bytes[0]);
    return device_status(device_of(gravity));
}

/* Makes room after what has been exported so far. */
static char *extend_exports(Gravity *gravity, int64_t used, int64_t more)
{
    if ((size_t)(used + more) > gravity->exported.bytes) {
        Buffer longer = {0};
        device_write(device_of(gravity), gravity_reserve(gravity, &longer, used + more, 1),
                     gravity->exported.data, (size_t)used);
        device_free(device_of(gravity), gravity->exported.data);
        gravity->exported = longer;
    }
    return (char *)gravity->exported.data + used;
}

static Status export_to(const Round *round, int rank, int64_t used)
{
    Gravity *gravity = round->gravity;
    Device *device = device_of(gravity);
    const int nodes = gravity->node_count;
    ExportArgs args = {.tree = octree_of(gravity),
                       .boundary = (Box *)gravity->boundaries.data + round->first_boxes[rank],
                       .boundary_count = NULL,
                       .box_count = round->box_counts[rank],
                       .opened = gravity_reserve(gravity, &gravity->opened, nodes, sizeof(bool)),
                       .offsets =
                           gravity_reserve(gravity, &gravity->offsets, nodes + 1, sizeof(int64_t))};
    int64_t total = 0;

    FOR_EACH(device, mark_opened, nodes, &args);
    FOR_EACH(device, count_export, nodes + 1, &args);
    device_exclusive_scan(device, args.offsets, nodes + 1);
    TRY(device_copy_now(device, &total, args.offsets + nodes, sizeof total));

    const Contents contents = round->contents[0][rank] =
        (Contents){.cells = 1 + (total >> 32), .bodies = total & UINT32_MAX};
    args.cells = (Cell *)extend_exports(gravity, used, bytes_of(contents));
    args.bodies = (Body *)(args.cells + contents.cells);
    FOR_EACH(device, export_cell, nodes, &args);
    return STATUS_OK;
}

/* Lists the imported trees at the places where they will arrive. */
static Status expect_imports(const Round *round)
{
    Gravity *gravity = round->gravity;
    const int ranks = gravity->comm->team->size;
    Tree *trees = memory_small((size_t)ranks, sizeof *trees);
    int64_t total = 0;

    for (int rank = 0; rank < ranks; rank++) {
        total += round->bytes[1][rank] = bytes_of(round->contents[1][rank]);
    }
    const char *next = gravity_reserve(gravity, &gravity->imported, total, 1);
    gravity->imported_trees = 0;
    gravity->imported_bytes += total;
    for (int rank = 0; rank < ranks; next += round->bytes[1][rank++]) {
        if (round->bytes[1][rank] > 0) {
            const Cell *cells = (const Cell *)next;
            trees[gravity->imported_trees++] = (Tree){
                .cells = cells, .bodies = (const Body *)(cells + round->contents[1][rank].cells)};
        }
    }
    device_write(device_of(gravity), (Tree *)gravity->trees.data + 1, trees,
                 (size_t)gravity->imported_trees * sizeof *trees);
    free(trees);
    return device_status(device_of(gravity));
}

static Status exchange_trees(const Round *round, CommRequest **request)
{
    Gravity *gravity = round->gravity;
    const Team *team = gravity->comm->team;
    int64_t used = 0;

    TRY(gather_boundaries(round));
    for (int rank = 0; rank < team->size; rank++) {
        if (rank != team->rank && round->box_counts[rank] > 0 && gravity->count > 0) {
            TRY(export_to(round, rank, used));
        }
        used += round->bytes[0][rank] = bytes_of(round->contents[0][rank]);
    }
    team_alltoall(team, round->contents[0], round->contents[1], sizeof(Contents));
    gravity->depth = (int)team_allreduce_max(team, gravity->depth);
    TRY(expect_imports(round));
    *request = comm_ialltoallv(gravity->comm, gravity->exported.data, round->bytes[0],
                               gravity->imported.data, round->bytes[1]);
    return STATUS_OK;
}

Status essential_trees_exchange(Gravity *gravity, CommRequest **request)
{
    const size_t ranks = (size_t)gravity->comm->team->size;
    int *boxes = memory_small(2 * ranks, sizeof *boxes);
    Contents *contents = memory_small(2 * ranks, sizeof *contents);
    int64_t *bytes = memory_small(2 * ranks, sizeof *bytes);
    const Status status = exchange_trees(&(Round){.gravity = gravity,
                                                  .box_counts = boxes,
                                                  .first_boxes = boxes + ranks,
                                                  .contents = {contents, contents + ranks},
                                                  .bytes = {bytes, bytes + ranks}},
                                         request);

    free(boxes);
    free(contents);
    free(bytes);
    return status;
}
