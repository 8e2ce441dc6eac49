/* The communication of Cannon's algorithm; panels.h has the scheme. Each panel travels one shift
 * before it is multiplied, so that the messages overlap the products. */
#include "sparse/method/multiply/panels.h"

#include "base/memory.h"

#include <stdlib.h>

/* The rank that has part `index` of an operand, for the rank at `place`. */
static int owner_of(const RankGrid *grid, int operand, int index)
{
    return operand == LEFT ? rank_at(grid, grid->place[0], index)
                           : rank_at(grid, index, grid->place[1]);
}

/* Walks once round the places along k. The start is skewed, so that the ranks of a row, or of a
 * column, each want a different part at a time. Returns the number of shifts, which is the same for
 * all. */
static int list_shifts(const RankGrid *grid, int rank, int (*shift)[2])
{
    const int rows = grid->size[0];
    const int columns = grid->size[1];
    const int start = (rank % columns + rank / columns * columns / rows) % columns * rows;
    int shifts = 0;

    for (int walked = 0; walked < rows * columns;) {
        const int place = (start + walked) % (rows * columns);
        shift[shifts][LEFT] = place / rows;
        shift[shifts++][RIGHT] = place / columns;
        walked += (int)smaller(rows - place % rows, columns - place % columns);
    }
    return shifts;
}

static void gather_indices(Panels *panels, int operand)
{
    Algebra *algebra = panels->algebra;
    Sparse *parts = panels->part[operand];
    const Sparse *own = &parts[panels->own[operand]];
    const size_t own_bytes = index_bytes(own->format, own->tiles);
    Message out[panels->count[operand]];
    Message in[panels->count[operand]];
    int64_t bytes = 0;

    for (int k = 0; k < panels->count[operand]; k++) {
        const bool peer = k != panels->own[operand];
        const int rank = owner_of(&algebra->grid, operand, k);
        out[k] =
            (Message){.bytes = {0, peer ? (int64_t)own_bytes : 0}, .rank = rank, .tag = operand};
        in[k] = (Message){
            .bytes = {bytes, peer ? (int64_t)index_bytes(own->format, parts[k].tiles) : 0},
            .rank = rank,
            .tag = operand};
        bytes += in[k].bytes.count;
        algebra->statistics.bytes_sent += (double)out[k].bytes.count;
    }
    panels->indices[operand] = algebra_allocate(algebra, bytes, 1);
    for (int k = 0; k < panels->count[operand]; k++) {
        if (k != panels->own[operand]) {
            index_lay_out(&parts[k], panels->indices[operand] + in[k].bytes.first);
        }
    }
    comm_wait(comm_isendrecv(
        algebra->comm, (Messages){.data = own->key, .list = out, .count = panels->count[operand]},
        (Messages){.data = panels->indices[operand], .list = in, .count = panels->count[operand]}));
}

Panels panels_open(Algebra *algebra, const Sparse *a, const Sparse *b)
{
    const RankGrid *grid = &algebra->grid;
    const int64_t mine[2][2] = {{a->tiles, a->units}, {b->tiles, b->units}};
    int64_t(*all)[2][2] = team_allgather(algebra->comm->team, mine, sizeof mine);
    Panels panels = {.algebra = algebra,
                     .count = {grid->size[1], grid->size[0]},
                     .own = {grid->place[1], grid->place[0]}};

    panels.shift =
        memory_small((size_t)grid->size[0] + (size_t)grid->size[1], sizeof *panels.shift);
    panels.shifts = list_shifts(grid, algebra->comm->team->rank, panels.shift);
    for (int operand = LEFT; operand <= RIGHT; operand++) {
        panels.part[operand] = memory_small((size_t)panels.count[operand], sizeof(Sparse));
        for (int k = 0; k < panels.count[operand]; k++) {
            const int64_t *sizes = all[owner_of(grid, operand, k)][operand];
            panels.part[operand][k] =
                (Sparse){.format = algebra->format, .tiles = sizes[0], .units = sizes[1]};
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
    free(panels->shift);
    *panels = (Panels){0};
}

/* Lists the messages to the peers that first need this rank's part at `shift`, and returns their
 * number. A peer that starts in the middle of a part of B also ends in it, and gets it twice. */
static int list_sends(Panels *panels, int shift, int operand, Message *messages)
{
    Algebra *algebra = panels->algebra;
    const int own = panels->own[operand];
    const int64_t bytes = (int64_t)sparse_data_bytes(&panels->part[operand][own]);
    int theirs[algebra->grid.size[0] + algebra->grid.size[1]][2];
    int count = 0;

    for (int peer = 0; peer < panels->count[operand]; peer++) {
        const int rank = owner_of(&algebra->grid, operand, peer);
        if (peer != own && shift < list_shifts(&algebra->grid, rank, theirs) &&
            theirs[shift][operand] == own && (shift == 0 || theirs[shift - 1][operand] != own)) {
            messages[count++] = (Message){.bytes = {0, bytes}, .rank = rank};
            algebra->statistics.bytes_sent += (double)bytes;
        }
    }
    return count;
}

/* Returns the peer's part that `shift` uses and shift `other` does not; else NULL. */
static Sparse *only_in(const Panels *panels, int shift, int other, int operand)
{
    if (shift < 0 || shift >= panels->shifts) {
        return NULL;
    }
    const int index = panels->shift[shift][operand];
    const bool shared =
        other >= 0 && other < panels->shifts && panels->shift[other][operand] == index;
    return shared || index == panels->own[operand] ? NULL : &panels->part[operand][index];
}

void panels_request_next(Panels *panels, int shift)
{
    Algebra *algebra = panels->algebra;

    for (int operand = LEFT; operand <= RIGHT; operand++) {
        Sparse *part = only_in(panels, shift + 1, shift, operand);
        Message sent[panels->count[operand]];
        Message received = {0};
        const int sends = list_sends(panels, shift + 1, operand, sent);

        if (part != NULL) {
            part->data = algebra_allocate(algebra, 1, sparse_data_bytes(part));
            received = (Message){
                .bytes = {0, (int64_t)sparse_data_bytes(part)},
                .rank = owner_of(&algebra->grid, operand, panels->shift[shift + 1][operand])};
        }
        panels->exchange[operand] =
            sends == 0 && part == NULL
                ? NULL
                : comm_isendrecv(
                      algebra->comm,
                      (Messages){.data = panels->part[operand][panels->own[operand]].data,
                                 .list = sent,
                                 .count = sends},
                      (Messages){
                          .data = part != NULL ? part->data : NULL, .list = &received, .count = 1});
    }
}

void panels_await_next(Panels *panels, int shift)
{
    Algebra *algebra = panels->algebra;

    if (algebra->comm->team->size == 1) {
        return;
    }
    phase_begin(algebra->phases, "waiting for panels");
    comm_start(algebra->comm);
    for (int operand = LEFT; operand <= RIGHT; operand++) {
        Sparse *used = only_in(panels, shift, shift + 1, operand);
        if (used != NULL) {
            device_free(algebra->device, used->data);
            used->data = NULL;
        }
        comm_wait(panels->exchange[operand]);
    }
    phase_end(algebra->phases, NO_WORK);
}

void panels_begin(Panels *panels)
{
    panels_request_next(panels, -1);
    panels_await_next(panels, -1);
}
