#include "multiply/panels.h"

#include "base/memory.h"

#include <stdlib.h>

/* The rank that has part `index` of an operand, for the rank at `place`. */
static int owner_of(const RankGrid *grid, int operand, int index)
{
    return operand == LEFT ? rank_at(grid, grid->place[0], index)
                           : rank_at(grid, index, grid->place[1]);
}

/* Walks once round the places along k. The start is skewed, so that the ranks of a row, or of a
 * column, each want a different part at a time. Returns the number of turns. */
static int list_turns(const RankGrid *grid, int rank, int (*turn)[2])
{
    const int rows = grid->size[0];
    const int columns = grid->size[1];
    const int start = (rank % columns + rank / columns * columns / rows) % columns * rows;
    int turns = 0;

    for (int walked = 0; walked < rows * columns;) {
        const int place = (start + walked) % (rows * columns);
        turn[turns][LEFT] = place / rows;
        turn[turns++][RIGHT] = place / columns;
        walked += (int)smaller(rows - place % rows, columns - place % columns);
    }
    return turns;
}

static void gather_indices(Panels *panels, int operand)
{
    Algebra *algebra = panels->algebra;
    Sparse *parts = panels->part[operand];
    const Sparse *own = &parts[panels->own[operand]];
    const size_t own_bytes = index_bytes(own->format, own->tiles);
    Parcel out[panels->count[operand]];
    Parcel in[panels->count[operand]];
    int64_t bytes = 0;

    for (int k = 0; k < panels->count[operand]; k++) {
        const bool peer = k != panels->own[operand];
        const int rank = owner_of(&algebra->grid, operand, k);
        out[k] = (Parcel){{0, peer ? (int64_t)own_bytes : 0}, rank, operand};
        in[k] = (Parcel){
            {bytes, peer ? (int64_t)index_bytes(own->format, parts[k].tiles) : 0}, rank, operand};
        bytes += in[k].bytes.count;
        algebra->statistics.bytes_sent += (double)out[k].bytes.count;
    }
    panels->indices[operand] = algebra_take(algebra, bytes, 1);
    for (int k = 0; k < panels->count[operand]; k++) {
        if (k != panels->own[operand]) {
            index_lay_out(&parts[k], panels->indices[operand] + in[k].bytes.first);
        }
    }
    Channel *sending = algebra_channel(algebra, &algebra->out[operand], own_bytes);
    Channel *receiving = algebra_channel(algebra, &algebra->in[operand], (size_t)bytes);
    channel_load(sending, own->key, own_bytes);
    algebra_check(algebra, channel_receive_parcels(receiving, panels->indices[operand],
                                                   (size_t)bytes, in, panels->count[operand]));
    algebra_check(algebra, channel_send_parcels(sending, out, panels->count[operand]));
    channel_finish(receiving);
    channel_finish(sending);
}

Panels panels_open(Algebra *algebra, const Sparse *a, const Sparse *b)
{
    const RankGrid *grid = &algebra->grid;
    const int64_t mine[2][2] = {{a->tiles, a->units}, {b->tiles, b->units}};
    int64_t(*all)[2][2] = team_collect(algebra->job->team->all, mine, sizeof mine);
    Panels panels = {algebra, {grid->size[1], grid->size[0]}, {grid->place[1], grid->place[0]}};

    panels.turn = memory_small((size_t)grid->size[0] + (size_t)grid->size[1], sizeof *panels.turn);
    panels.turns = list_turns(grid, algebra->job->team->rank, panels.turn);
    for (int operand = LEFT; operand <= RIGHT; operand++) {
        panels.part[operand] = memory_small((size_t)panels.count[operand], sizeof(Sparse));
        for (int k = 0; k < panels.count[operand]; k++) {
            const int64_t *sizes = all[owner_of(grid, operand, k)][operand];
            panels.part[operand][k] = (Sparse){algebra->format, sizes[0], .units = sizes[1]};
        }
        panels.part[operand][panels.own[operand]] = operand == LEFT ? *a : *b;
        if (panels.count[operand] > 1) {
            gather_indices(&panels, operand);
        }
    }
    free(all);
    return panels;
}

void panels_close(Panels *panels)
{
    for (int operand = LEFT; operand <= RIGHT && panels->algebra != NULL; operand++) {
        device_free(panels->algebra->device, panels->indices[operand]);
        free(panels->part[operand]);
    }
    free(panels->turn);
    *panels = (Panels){0};
}

/* A peer that starts in the middle of a part of B also ends in it, and gets it twice. */
static void send_to_peers(Panels *panels, int operand)
{
    Algebra *algebra = panels->algebra;
    const int own = panels->own[operand];
    const Sparse *part = &panels->part[operand][own];
    Channel *channel = algebra_channel(algebra, &algebra->out[operand], sparse_data_bytes(part));
    int turn[algebra->grid.size[0] + algebra->grid.size[1]][2];

    channel_load(channel, part->data, sparse_data_bytes(part));
    for (int peer = 0; peer < panels->count[operand]; peer++) {
        const int rank = owner_of(&algebra->grid, operand, peer);
        const int turns = peer != own ? list_turns(&algebra->grid, rank, turn) : 0;
        for (int t = 0; t < turns; t++) {
            if (turn[t][operand] == own && (t == 0 || turn[t - 1][operand] != own)) {
                algebra_check(algebra, channel_send(channel, rank, operand));
                algebra->statistics.bytes_sent += (double)sparse_data_bytes(part);
            }
        }
    }
}

/* The peer's part that turn `turn` has and turn `other` has not; else NULL. */
static Sparse *only_in(const Panels *panels, int turn, int other, int operand)
{
    if (turn < 0 || turn >= panels->turns) {
        return NULL;
    }
    const int index = panels->turn[turn][operand];
    const bool shared =
        other >= 0 && other < panels->turns && panels->turn[other][operand] == index;
    return shared || index == panels->own[operand] ? NULL : &panels->part[operand][index];
}

void panels_request_next(Panels *panels, int turn)
{
    Algebra *algebra = panels->algebra;

    for (int operand = LEFT; operand <= RIGHT; operand++) {
        Sparse *part = only_in(panels, turn + 1, turn, operand);
        if (part != NULL) {
            const size_t bytes = sparse_data_bytes(part);
            part->data = algebra_take(algebra, 1, bytes);
            algebra_check(
                algebra,
                channel_receive(
                    algebra_channel(algebra, &algebra->in[operand], bytes), part->data, bytes,
                    owner_of(&algebra->grid, operand, panels->turn[turn + 1][operand]), operand));
        }
    }
}

void panels_await_next(Panels *panels, int turn)
{
    Algebra *algebra = panels->algebra;

    if (algebra->job->team->size == 1) {
        return;
    }
    phase_begin(algebra->job->phases, "waiting for panels");
    for (int operand = LEFT; operand <= RIGHT; operand++) {
        Sparse *used = only_in(panels, turn, turn + 1, operand);
        if (used != NULL) {
            device_free(algebra->device, used->data);
            used->data = NULL;
        }
        if (only_in(panels, turn + 1, turn, operand) != NULL) {
            channel_finish(algebra->in[operand].channel);
        }
        if (turn + 1 == panels->turns && panels->count[operand] > 1) {
            channel_finish(algebra->out[operand].channel);
        }
    }
    phase_end(algebra->job->phases, NO_WORK);
}

void panels_begin(Panels *panels)
{
    panels_request_next(panels, -1);
    for (int operand = LEFT; operand <= RIGHT; operand++) {
        if (panels->count[operand] > 1) {
            send_to_peers(panels, operand);
        }
    }
    panels_await_next(panels, -1);
}
