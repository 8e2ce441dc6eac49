/* The steps that list the products of A B.
 *
 * Each tile of A is paired with the tiles of B that it meets, and the pairs are sorted by their
 * tile of C. A pair has `side` steps along k, and each step has a mask of the products that pass
 * the filter: bit 8 r + c stands for A(r, k) B(k, c). */
#pragma once

#include "matrix/steps.h"

typedef struct {
    uint32_t a, b;
} TilePair;

/* A batch is the pairs for one tile of C. */
typedef struct {
    int64_t pairs;
    TilePair *pair;
    uint64_t *mask; /* [pair][side] */
    int64_t batches;
    uint64_t *batch_key;
    int64_t *batch_start; /* [batches + 1] */
    int64_t *batch_tile;  /* in C */
} ProductList;

SHARED_INLINE bool has_product(uint64_t mask, int row, int column)
{
    return (mask >> (row * LONGEST_SIDE + column) & 1) != 0;
}

SHARED_INLINE int64_t slot_in(Format format, int64_t tile, int row, int column)
{
    return (tile * format.side + row) * format.side + column;
}

typedef struct {
    Sparse matrix;
    int64_t *in_row, *in_column; /* blocks; the second may be NULL */
} LineCounts;

/* For each row of each tile, and the column of the same number. */
STEP void count_lines(const LineCounts *call, int64_t item)
{
    const Sparse *matrix = &call->matrix;
    const Format format = matrix->format;
    const int64_t tile = item / format.side;
    const int line = (int)(item % format.side);
    int in_row = 0;
    int in_column = 0;

    for (int k = 0; k < format.side; k++) {
        in_row += matrix->block[slot_in(format, tile, line, k)].rows > 0;
        in_column += matrix->block[slot_in(format, tile, k, line)].rows > 0;
    }
    count_up(&call->in_row[key_row(format, matrix->key[tile]) * format.side + line], in_row);
    if (call->in_column != NULL) {
        count_up(&call->in_column[key_column(format, matrix->key[tile]) * format.side + line],
                 in_column);
    }
}

typedef struct {
    const int64_t *in_a_column, *in_b_row;
    int64_t *total;
} Candidates;

/* For each k: how many products there would be with no filter. */
STEP void count_candidates(const Candidates *call, int64_t k)
{
    count_up(call->total, call->in_a_column[k] * call->in_b_row[k]);
}

typedef struct {
    Sparse a, b;
    double filter;
    const int64_t *in_a_row; /* blocks, over all ranks */
    int64_t *start;          /* [A's tiles + 1]: their pairs, and then the sum of those before */
    uint64_t *keys;          /* NULL while the pairs are only counted */
    ProductList list;
} Pairing;

/* DBCSR's rule: a product whose norms multiply to less than this is skipped. */
STEP double least_product(const Pairing *call, int64_t tile, int row)
{
    const int64_t blocks =
        call->in_a_row[key_row(call->a.format, call->a.key[tile]) * call->a.format.side + row];
    return blocks > 0 ? call->filter / (double)blocks : INFINITY;
}

/* Wide, for each tile of A. A pair is left out if even its largest blocks would be skipped. */
STEP void pair_tiles(const Pairing *call, int64_t tile, int lane)
{
    const Format format = call->a.format;
    const int64_t k = key_column(format, call->a.key[tile]);
    const int64_t end =
        call->a.largest[tile] >= 0 ? tile_from(&call->b, key_of(format, k + 1, 0)) : 0;
    int64_t next = call->keys != NULL ? call->start[tile] : 0;
    double least = INFINITY;

    for (int row = 0; row < format.side; row++) {
        least = fmin(least, least_product(call, tile, row));
    }
    for (int64_t first = tile_from(&call->b, key_of(format, k, 0)); first < end; first += LANES) {
        const int64_t other = first + lane;
        const bool wanted = other < end && call->b.largest[other] >= 0 &&
                            !(call->a.largest[tile] * call->b.largest[other] < least);
        const int64_t place = claim_place(&next, wanted);
        if (wanted && call->keys != NULL) {
            const TilePair pair = {(uint32_t)tile, (uint32_t)other};
            call->keys[place] = key_of(format, key_row(format, call->a.key[tile]),
                                       key_column(format, call->b.key[other]));
            call->list.pair[place] = pair;
        }
    }
    if (call->keys == NULL && lane == 0) {
        call->start[tile] = next;
    }
}

/* For each step of each pair. */
STEP void filter_products(const Pairing *call, int64_t item)
{
    const Format format = call->a.format;
    const TilePair pair = call->list.pair[item >> (format.side == 8 ? 3 : 2)];
    const int k = (int)item & (format.side - 1);
    double right[LONGEST_SIDE]; /* negative for an absent block */
    uint64_t mask = 0;

    UNROLL
    for (int c = 0; c < LONGEST_SIDE; c++) {
        const int64_t slot = slot_in(format, pair.b, k, c);
        right[c] = c < format.side && call->b.block[slot].rows > 0 ? call->b.norm[slot] : -1;
    }
    for (int r = 0; r < format.side; r++) {
        const int64_t slot = slot_in(format, pair.a, r, k);
        if (call->a.block[slot].rows > 0) {
            const double least = least_product(call, pair.a, r);
            UNROLL
            for (int c = 0; c < LONGEST_SIDE; c++) {
                const bool wanted = !(right[c] < 0) && !(call->a.norm[slot] * right[c] < least);
                mask |= (uint64_t)wanted << (r * LONGEST_SIDE + c);
            }
        }
    }
    call->list.mask[item] = mask;
}

/* The block sizes along one dimension. A class is one of its distinct sizes. */
typedef struct {
    const int *size;
    const int *size_class;
    int classes;
} Sizes;

typedef struct {
    ProductList list;
    Sparse a, c;
    Sizes m, n, k;
    int64_t *products; /* [copy][m class][n class][k class] */
    int copies;        /* so that the additions do not all wait for each other */
} Tally;

/* For each batch. */
STEP void find_batch_tiles(const Tally *call, int64_t batch)
{
    call->list.batch_tile[batch] = tile_from(&call->c, call->list.batch_key[batch]);
}

/* For each slot of each batch: C has a block wherever there is a product; and the products are
 * counted by shape. */
STEP void tally_products(const Tally *call, int64_t item)
{
    enum { COMMON = 4 }; /* classes of k that are counted in registers */
    const Format format = call->c.format;
    const int64_t batch = tile_of_slot(format, item);
    const int r = (int)(item & (tile_slots(format) - 1)) / format.side;
    const int c = (int)item & (format.side - 1);
    const int64_t slot = slot_in(format, call->list.batch_tile[batch], r, c);
    const int64_t row = row_of_slot(&call->c, slot);
    const int64_t column = column_of_slot(&call->c, slot);
    int64_t *counts =
        call->products +
        ((batch % call->copies * call->m.classes + call->m.size_class[row]) * call->n.classes +
         call->n.size_class[column]) *
            call->k.classes;
    int common[COMMON] = {0, 0, 0, 0};
    bool present = false;

    for (int64_t pair = call->list.batch_start[batch]; pair < call->list.batch_start[batch + 1];
         pair++) {
        const int64_t first =
            call->k.classes > 1
                ? key_column(format, call->a.key[call->list.pair[pair].a]) * format.side
                : 0;
        for (int k = 0; k < format.side; k++) {
            const bool found = has_product(call->list.mask[pair * format.side + k], r, c);
            const int k_class = call->k.classes > 1 ? call->k.size_class[first + k] : 0;
            UNROLL
            for (int other = 0; other < COMMON; other++) {
                common[other] += found && other == k_class;
            }
            if (found && k_class >= COMMON) {
                count_up(&counts[k_class], 1);
            }
            present = present || found;
        }
    }
    UNROLL
    for (int other = 0; other < COMMON; other++) {
        if (common[other] > 0) {
            count_up(&counts[other], common[other]);
        }
    }
    if (present) {
        call->c.block[slot].rows = (uint16_t)call->m.size[row];
        call->c.block[slot].columns = (uint16_t)call->n.size[column];
    }
}
