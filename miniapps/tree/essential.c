/* Locally essential trees. Each rank outlines its particles by some boxes, and gets from every
 * other rank the cells that a sink in those could reach, and the bodies of the leaves that it could
 * open. */
#include "gravity.h"

#include "base/memory.h"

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

/* Leaves every rank's outline on the device. */
static Status share_outlines(const Round *round)
{
    Gravity *gravity = round->gravity;
    const Team *team = gravity->exchange->team;
    const Exporting call = {octree_of(gravity),
                            gravity_reserve(gravity, &gravity->outlines, MOST_OUTLINE, sizeof(Box)),
                            &gravity->counters->outline};
    MPI_Datatype box_type;
    int total = 0;

    gravity->kernels->steps->outline_cell(device_of(gravity), &call, gravity->node_count);
    TRY(gravity_read_counters(gravity));
    MPI_Allgather(&gravity->counted->outline, 1, MPI_INT, round->box_counts, 1, MPI_INT, team->all);
    for (int rank = 0; rank < team->size; rank++) {
        round->first_boxes[rank] = total;
        total += round->box_counts[rank];
    }
    Box *boxes = memory_small((size_t)total + 1, sizeof *boxes);
    device_copy_now(device_of(gravity), boxes + round->first_boxes[team->rank], call.outline,
                    (size_t)round->box_counts[team->rank] * sizeof *boxes);
    MPI_Type_contiguous(sizeof(Box), MPI_BYTE, &box_type);
    MPI_Type_commit(&box_type);
    MPI_Allgatherv(MPI_IN_PLACE, 0, box_type, boxes, round->box_counts, round->first_boxes,
                   box_type, team->all);
    MPI_Type_free(&box_type);
    device_copy_now(device_of(gravity),
                    gravity_reserve(gravity, &gravity->outlines, total, sizeof(Box)), boxes,
                    (size_t)total * sizeof *boxes);
    free(boxes);
    return device_status(device_of(gravity));
}

/* Makes room after what has been exported so far. */
static char *extend_exports(Gravity *gravity, int64_t used, int64_t more)
{
    if ((size_t)(used + more) > gravity->exported.bytes) {
        Buffer longer = {0};
        device_copy_now(device_of(gravity), gravity_reserve(gravity, &longer, used + more, 1),
                        gravity->exported.data, (size_t)used);
        device_free(device_of(gravity), gravity->exported.data);
        gravity->exported = longer;
    }
    return (char *)gravity->exported.data + used;
}

static Status export_to(const Round *round, int rank, int64_t used)
{
    Gravity *gravity = round->gravity;
    const TreeSteps *steps = gravity->kernels->steps;
    Device *device = device_of(gravity);
    const int nodes = gravity->node_count;
    Exporting call = {octree_of(gravity),
                      (Box *)gravity->outlines.data + round->first_boxes[rank],
                      NULL,
                      round->box_counts[rank],
                      gravity_reserve(gravity, &gravity->opened, nodes, sizeof(bool)),
                      gravity_reserve(gravity, &gravity->offsets, nodes + 1, sizeof(int64_t))};
    int64_t total = 0;

    steps->mark_opened(device, &call, nodes);
    steps->count_export(device, &call, nodes + 1);
    steps->scan(device, call.offsets, nodes + 1);
    TRY(device_copy_now(device, &total, call.offsets + nodes, sizeof total));

    const Contents contents = round->contents[0][rank] =
        (Contents){1 + (total >> 32), total & UINT32_MAX};
    call.cells = (Cell *)extend_exports(gravity, used, bytes_of(contents));
    call.bodies = (Body *)(call.cells + contents.cells);
    steps->export_cell(device, &call, nodes);
    return STATUS_OK;
}

/* Lists the trees where they will lie. */
static Status expect_imports(const Round *round)
{
    Gravity *gravity = round->gravity;
    const int ranks = gravity->exchange->team->size;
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
            trees[gravity->imported_trees++] =
                (Tree){cells, (const Body *)(cells + round->contents[1][rank].cells)};
        }
    }
    device_copy_now(device_of(gravity), (Tree *)gravity->trees.data + 1, trees,
                    (size_t)gravity->imported_trees * sizeof *trees);
    free(trees);
    return device_status(device_of(gravity));
}

static Status post(const Round *round)
{
    Gravity *gravity = round->gravity;
    const Team *team = gravity->exchange->team;
    int64_t used = 0;

    TRY(share_outlines(round));
    for (int rank = 0; rank < team->size; rank++) {
        if (rank != team->rank && round->box_counts[rank] > 0 && gravity->count > 0) {
            TRY(export_to(round, rank, used));
        }
        used += round->bytes[0][rank] = bytes_of(round->contents[0][rank]);
    }
    MPI_Alltoall(round->contents[0], 2, MPI_INT64_T, round->contents[1], 2, MPI_INT64_T, team->all);
    gravity->depth = (int)team_largest(team, gravity->depth);
    TRY(expect_imports(round));
    return mail_post(&gravity->mail, gravity->exported.data, round->bytes[0],
                     gravity->imported.data, round->bytes[1]);
}

Status essential_trees_post(Gravity *gravity)
{
    const size_t ranks = (size_t)gravity->exchange->team->size;
    int *boxes = memory_small(2 * ranks, sizeof *boxes);
    Contents *contents = memory_small(2 * ranks, sizeof *contents);
    int64_t *bytes = memory_small(2 * ranks, sizeof *bytes);
    const Status status = post(&(Round){
        gravity, boxes, boxes + ranks, {contents, contents + ranks}, {bytes, bytes + ranks}});

    free(boxes);
    free(contents);
    free(bytes);
    return status;
}
