/* Every owner of a part of a panel packs it once for each process row (for A) or column (for B) of
 * C, and sends that piece to all of the row or column. So transposes, offsets and unequal blocks
 * need no step of their own. A receiver puts the pieces in place on its device. */
#include "dense/method/pblas/feed.h"

#include "base/memory.h"

#include <stdlib.h>

/* A factor, seen from a tile. */
typedef struct {
    Feed *feed;
    const Processes *grid;
    const Distributed *matrix;
    int side;
    int outer;   /* the axis that C has too */
    Range owned; /* this process's local indices along it */
} View;

static View view_of(Pipeline *pipeline, const Tile *tile, int side)
{
    const Product *product = tile->product;
    const Distributed *matrix = &product->factor[side];
    const int outer = outer_axis(product, side);

    return (View){.feed = &pipeline->feed[side],
                  .grid = &product->grid,
                  .matrix = matrix,
                  .side = side,
                  .outer = outer,
                  .owned = cyclic_local(&matrix->axis[outer], product->grid.place[outer],
                                        tile->global[side])};
}

static Range terms_of(const View *view, int process, Range terms)
{
    return cyclic_local(&view->matrix->axis[!view->outer], process, terms);
}

static Matrix oriented(const View *view, void *data, int64_t outer, int64_t terms)
{
    return view->outer == 0 ? matrix_at(data, outer, terms, 1) : matrix_at(data, terms, outer, 1);
}

void feed_reserve(Pipeline *pipeline, const Tile *tile, int side)
{
    const View view = view_of(pipeline, tile, side);
    Feed *feed = view.feed;
    Device *worker = pipeline->worker, *storage = pipeline->comm->device;
    const bool resident = pipeline_is_resident(pipeline), alone = is_alone(tile->product);
    const int64_t elements = tile->local[side].count * tile->depth;

    for (int slot = 0; slot < 2 && !(resident && alone); slot++) {
        buffer_reserve(worker, MEMORY_DEVICE, &feed->landed[slot], elements, sizeof(double));
        buffer_reserve(worker, MEMORY_PINNED, &feed->received[slot],
                       resident || alone ? 0 : elements, sizeof(double));
    }
    if (alone) {
        return;
    }
    const Cyclic *summed = &view.matrix->axis[!view.outer];
    const int64_t own_terms =
        smaller(tile->depth, tile->depth / summed->processes + summed->first_block + summed->block);
    buffer_reserve(storage, MEMORY_DEVICE, &feed->sent, view.owned.count * own_terms,
                   sizeof(double));
    buffer_reserve(worker, MEMORY_DEVICE, &feed->panel, elements, sizeof(double));
    buffer_reserve(storage, MEMORY_DEVICE, &feed->sending.list, view.owned.count, sizeof(int));
    buffer_reserve(worker, MEMORY_DEVICE, &feed->receiving.list, tile->local[side].count,
                   sizeof(int));
    buffer_reserve(worker, MEMORY_DEVICE, &feed->terms.list, tile->product->size[2], sizeof(int));
    comm_reserve(pipeline->comm, 2 * (side + 1),
                 (size_t)larger(elements, view.owned.count * own_terms) * sizeof(double));
}

/* Sorts the positions in `local`, which a process has along `axis`, by their owner along `other`.
 */
static void group(Device *device, Groups *groups, const Cyclic *axis, int process, Range local,
                  const Cyclic *other)
{
    int *list = memory_small((size_t)local.count + 1, sizeof *list);
    int64_t *start = memory_small((size_t)other->processes + 2, sizeof *start);

    for (int64_t k = 0; k < local.count; k++) {
        start[cyclic_owner(other, cyclic_global(axis, process, local.first + k)) + 2]++;
    }
    for (int owner = 0; owner < other->processes; owner++) {
        start[owner + 2] += start[owner + 1];
    }
    for (int64_t k = 0; k < local.count; k++) {
        list[start[cyclic_owner(other, cyclic_global(axis, process, local.first + k)) + 1]++] =
            (int)k;
    }
    device_write(device, groups->list.data, list, (size_t)local.count * sizeof *list);
    free(list);
    free(groups->start);
    groups->start = start;
}

static Range group_of(const Groups *groups, int owner)
{
    return (Range){groups->start[owner], groups->start[owner + 1] - groups->start[owner]};
}

void feed_begin_tile(Pipeline *pipeline, const Tile *tile, int side)
{
    static const Cyclic undivided = {
        .first_block = 1, .block = 1, .source = 0, .processes = 1, .offset = 0};
    const View view = view_of(pipeline, tile, side);
    const Cyclic *own = &view.matrix->axis[view.outer], *of_c = &tile->product->c.axis[side];
    Feed *feed = view.feed;

    if (!is_alone(tile->product)) {
        group(pipeline->comm->device, &feed->sending, own, view.grid->place[view.outer], view.owned,
              of_c);
        group(pipeline->worker, &feed->receiving, of_c, view.grid->place[side], tile->local[side],
              own);
        group(pipeline->worker, &feed->terms, &undivided, 0, (Range){0, tile->product->size[2]},
              &view.matrix->axis[!view.outer]);
        feed->peers = view.grid->parts[0] * view.grid->parts[1] - 1;
        for (int k = 0; k < 2; k++) {
            feed->messages[k] =
                memory_resize(feed->messages[k], (size_t)feed->peers, sizeof(Message));
        }
    }
}

void feed_destroy(Feed *feed)
{
    free(feed->sending.start);
    free(feed->receiving.start);
    free(feed->terms.start);
    free(feed->messages[0]);
    free(feed->messages[1]);
}

typedef struct {
    int rank;
    int place[2];
} Peer;

/* They start with the next rank, which spreads the traffic, and end with this one. */
static Peer peer_at(const Processes *grid, int turn)
{
    const int rank = (grid->place[0] * grid->parts[1] + grid->place[1] + 1 + turn) %
                     (grid->parts[0] * grid->parts[1]);
    return (Peer){.rank = rank, .place = {rank / grid->parts[1], rank % grid->parts[1]}};
}

static void pick(Device *device, const View *view, bool packing, Matrix packed, Matrix spread,
                 IndexMap outer, IndexMap terms)
{
    FOR_EACH_2D(device, pick_element, packed.columns, packed.rows,
                &(PickArgs){.packing = packing,
                            .packed = packed,
                            .spread = spread,
                            .rows = view->outer == 0 ? outer : terms,
                            .columns = view->outer == 0 ? terms : outer});
}

static Range as_bytes(int64_t first, int64_t count)
{
    return (Range){first * (int64_t)sizeof(double), count * (int64_t)sizeof(double)};
}

static void *receiver_of(const Pipeline *pipeline, const Feed *feed, Panel panel)
{
    return (pipeline_is_resident(pipeline) ? feed->landed : feed->received)[panel.slot].data;
}

/* Returns how many elements come from other processes. */
static int64_t list_arrivals(const View *view, Panel panel)
{
    int64_t first = 0;

    for (int turn = 0; turn < view->feed->peers; turn++) {
        const Peer peer = peer_at(view->grid, turn);
        const int64_t count = group_of(&view->feed->receiving, peer.place[view->outer]).count *
                              terms_of(view, peer.place[!view->outer], panel.terms).count;
        view->feed->messages[1][turn] =
            (Message){.bytes = as_bytes(first, count), .rank = peer.rank, .tag = view->side};
        first += count;
    }
    return first;
}

void feed_post(Pipeline *pipeline, const Tile *tile, int side, Panel panel)
{
    const View view = view_of(pipeline, tile, side);
    Feed *feed = view.feed;
    Device *storage = pipeline->comm->device;

    if (is_alone(tile->product)) {
        return;
    }
    const Range terms = terms_of(&view, view.grid->place[!view.outer], panel.terms);
    const int64_t foreign = list_arrivals(&view, panel);
    double *sent = feed->sent.data, *received = receiver_of(pipeline, feed, panel);

    for (int line = 0; line < view.grid->parts[side]; line++) {
        const Range rows = group_of(&feed->sending, line);
        const Matrix piece =
            oriented(&view, sent + rows.first * terms.count, rows.count, terms.count);
        pick(storage, &view, true, piece, view.matrix->local,
             (IndexMap){.list = (int *)feed->sending.list.data + rows.first,
                        .shift = view.owned.first},
             (IndexMap){.list = NULL, .shift = terms.first});
        if (line == view.grid->place[side]) {
            device_copy(storage, STREAM_COMPUTE, received + foreign, piece.data,
                        matrix_bytes(piece));
        }
    }
    for (int turn = 0; turn < feed->peers; turn++) {
        const Peer peer = peer_at(view.grid, turn);
        const Range rows = group_of(&feed->sending, peer.place[side]);
        feed->messages[0][turn] =
            (Message){.bytes = as_bytes(rows.first * terms.count, rows.count * terms.count),
                      .rank = peer.rank,
                      .tag = side};
    }
    feed->request = comm_isendrecv(
        pipeline->comm, (Messages){.data = sent, .list = feed->messages[0], .count = feed->peers},
        (Messages){.data = received, .list = feed->messages[1], .count = feed->peers});
}

/* With one process, a panel can be used where it lies. */
static Matrix panel_in_place(const View *view, Panel panel)
{
    const Range terms = terms_of(view, 0, panel.terms);

    return view->outer == 0 ? matrix_part(view->matrix->local, view->owned, terms)
                            : matrix_part(view->matrix->local, terms, view->owned);
}

void feed_land(Pipeline *pipeline, const Tile *tile, int side, Panel panel)
{
    const View view = view_of(pipeline, tile, side);
    const Feed *feed = view.feed;
    const Matrix landed =
        oriented(&view, feed->landed[panel.slot].data, tile->local[side].count, panel.terms.count);

    if (!is_alone(tile->product)) {
        comm_wait(feed->request);
    }
    if (pipeline_is_resident(pipeline)) {
        return;
    }
    if (is_alone(tile->product)) {
        dense_copy_on(pipeline->worker, STREAM_TRANSFER, landed, panel_in_place(&view, panel));
    } else {
        device_copy(pipeline->worker, STREAM_TRANSFER, landed.data, feed->received[panel.slot].data,
                    matrix_bytes(landed));
    }
}

Matrix feed_take(Pipeline *pipeline, const Tile *tile, int side, Panel panel)
{
    const View view = view_of(pipeline, tile, side);
    const Feed *feed = view.feed;
    double *pieces = feed->landed[panel.slot].data;

    if (is_alone(tile->product)) {
        return pipeline_is_resident(pipeline)
                   ? panel_in_place(&view, panel)
                   : oriented(&view, pieces, tile->local[side].count, panel.terms.count);
    }
    const Matrix whole =
        oriented(&view, feed->panel.data, tile->local[side].count, panel.terms.count);
    for (int turn = 0; turn <= feed->peers; turn++) {
        const Peer peer = peer_at(view.grid, turn);
        const int owner = peer.place[!view.outer];
        const Range rows = group_of(&feed->receiving, peer.place[view.outer]);
        const int64_t earlier = terms_of(&view, owner, (Range){0, panel.terms.first}).count;
        const Matrix piece =
            oriented(&view, pieces, rows.count, terms_of(&view, owner, panel.terms).count);
        pick(pipeline->worker, &view, false, piece, whole,
             (IndexMap){.list = (int *)feed->receiving.list.data + rows.first},
             (IndexMap){.list = (int *)feed->terms.list.data + feed->terms.start[owner] + earlier,
                        .shift = -panel.terms.first});
        pieces += piece.rows * piece.columns;
    }
    return whole;
}
