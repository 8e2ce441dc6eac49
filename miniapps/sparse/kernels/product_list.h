/* Element-wise loops that list the block products of A B.
 *
 * Each tile of A is paired with the tiles of B that it meets, and the pairs are sorted by their
 * tile of C. A pair has `side` steps along k, and each step has a mask of the products that pass
 * the filter: bit 8 r + c stands for A(r, k) B(k, c). */
#pragma once

#include "gpu/for_each.h"
#include "sparse/kernels/format.h"

#include <math.h>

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
    return (mask >> (row * MAX_TILE_SIDE + column) & 1) != 0;
}

SHARED_INLINE int64_t slot_in(Format format, int64_t tile, int row, int column)
{
    return (tile * format.side + row) * format.side + column;
}

typedef struct {
    Sparse matrix;
    int64_t *in_row, *in_column; /* blocks; the second may be NULL */
} LineCountArgs;

/* An index is one row of a tile, with the column of the same number. */
DEVICE_INLINE void count_lines(const LineCountArgs *args, int64_t item)
{
    const Sparse *matrix = &args->matrix;
    const Format format = matrix->format;
    const int64_t tile = item / format.side;
    const int line = (int)(item % format.side);
    int in_row = 0;
    int in_column = 0;

    for (int k = 0; k < format.side; k++) {
        in_row += matrix->block[slot_in(format, tile, line, k)].rows > 0;
        in_column += matrix->block[slot_in(format, tile, k, line)].rows > 0;
    }
    fetch_add_int64(&args->in_row[key_row(format, matrix->key[tile]) * format.side + line], in_row);
    if (args->in_column != NULL) {
        fetch_add_int64(
            &args->in_column[key_column(format, matrix->key[tile]) * format.side + line],
            in_column);
    }
}
DEFINE_FOR_EACH(count_lines, LineCountArgs)

typedef struct {
    const int64_t *in_a_column, *in_b_row;
    int64_t *total;
} CandidateArgs;

/* Counts the products that each k would have with no filter. */
DEVICE_INLINE void count_candidates(const CandidateArgs *args, int64_t k)
{
    fetch_add_int64(args->total, args->in_a_column[k] * args->in_b_row[k]);
}
DEFINE_FOR_EACH(count_candidates, CandidateArgs)

typedef struct {
    Sparse a, b;
    double filter;
    const int64_t *in_a_row; /* blocks, over all ranks */
    int64_t *start;          /* [A's tiles + 1]: their pairs, and then the sum of those before */
    uint64_t *keys;          /* NULL while the pairs are only counted */
    ProductList list;
} PairArgs;

/* DBCSR's rule: a product whose norms multiply to less than this is skipped. */
DEVICE_INLINE double min_product(const PairArgs *args, int64_t tile, int row)
{
    const int64_t blocks =
        args->in_a_row[key_row(args->a.format, args->a.key[tile]) * args->a.format.side + row];
    return blocks > 0 ? args->filter / (double)blocks : INFINITY;
}

/* For each tile of A. A pair is left out if even its largest blocks would be skipped. */
DEVICE_INLINE void pair_tiles(const PairArgs *args, int64_t tile, int lane)
{
    const Format format = args->a.format;
    const int64_t k = key_column(format, args->a.key[tile]);
    const int64_t end =
        args->a.largest[tile] >= 0 ? tile_from(&args->b, key_of(format, k + 1, 0)) : 0;
    int64_t next = args->keys != NULL ? args->start[tile] : 0;
    double least = INFINITY;

    for (int row = 0; row < format.side; row++) {
        least = fmin(least, min_product(args, tile, row));
    }
    for (int64_t first = tile_from(&args->b, key_of(format, k, 0)); first < end; first += LANES) {
        const int64_t other = first + lane;
        const bool wanted = other < end && args->b.largest[other] >= 0 &&
                            !(args->a.largest[tile] * args->b.largest[other] < least);
        const int64_t place = compact_lanes(&next, wanted);
        if (wanted && args->keys != NULL) {
            const TilePair pair = {.a = (uint32_t)tile, .b = (uint32_t)other};
            args->keys[place] = key_of(format, key_row(format, args->a.key[tile]),
                                       key_column(format, args->b.key[other]));
            args->list.pair[place] = pair;
        }
    }
    if (args->keys == NULL && lane == 0) {
        args->start[tile] = next;
    }
}
DEFINE_FOR_EACH_WARP(pair_tiles, PairArgs)

/* An index is one step of one pair of tiles. */
DEVICE_INLINE void filter_products(const PairArgs *args, int64_t item)
{
    const Format format = args->a.format;
    const TilePair pair = args->list.pair[item >> (format.side == 8 ? 3 : 2)];
    const int k = (int)item & (format.side - 1);
    double right[MAX_TILE_SIDE]; /* negative for an absent block */
    uint64_t mask = 0;

    UNROLL
    for (int c = 0; c < MAX_TILE_SIDE; c++) {
        const int64_t slot = slot_in(format, pair.b, k, c);
        right[c] = c < format.side && args->b.block[slot].rows > 0 ? args->b.norm[slot] : -1;
    }
    for (int r = 0; r < format.side; r++) {
        const int64_t slot = slot_in(format, pair.a, r, k);
        if (args->a.block[slot].rows > 0) {
            const double least = min_product(args, pair.a, r);
            UNROLL
            for (int c = 0; c < MAX_TILE_SIDE; c++) {
                const bool wanted = !(right[c] < 0) && !(args->a.norm[slot] * right[c] < least);
                mask |= (uint64_t)wanted << (r * MAX_TILE_SIDE + c);
            }
        }
    }
    args->list.mask[item] = mask;
}
DEFINE_FOR_EACH(filter_products, PairArgs)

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
} TallyArgs;

/* The index runs over the batches. */
DEVICE_INLINE void find_batch_tiles(const TallyArgs *args, int64_t batch)
{
    args->list.batch_tile[batch] = tile_from(&args->c, args->list.batch_key[batch]);
}
DEFINE_FOR_EACH(find_batch_tiles, TallyArgs)

/* For each slot of each batch: C has a block wherever there is a product; and the products are
 * counted by shape. */
DEVICE_INLINE void tally_products(const TallyArgs *args, int64_t item)
{
    enum { COMMON = 4 }; /* classes of k that are counted in registers */
    const Format format = args->c.format;
    const int64_t batch = tile_of_slot(format, item);
    const int r = (int)(item & (tile_slots(format) - 1)) / format.side;
    const int c = (int)item & (format.side - 1);
    const int64_t slot = slot_in(format, args->list.batch_tile[batch], r, c);
    const int64_t row = row_of_slot(&args->c, slot);
    const int64_t column = column_of_slot(&args->c, slot);
    int64_t *counts =
        args->products +
        ((batch % args->copies * args->m.classes + args->m.size_class[row]) * args->n.classes +
         args->n.size_class[column]) *
            args->k.classes;
    int common[COMMON] = {0, 0, 0, 0};
    bool present = false;

    for (int64_t pair = args->list.batch_start[batch]; pair < args->list.batch_start[batch + 1];
         pair++) {
        const int64_t first =
            args->k.classes > 1
                ? key_column(format, args->a.key[args->list.pair[pair].a]) * format.side
                : 0;
        for (int k = 0; k < format.side; k++) {
            const bool found = has_product(args->list.mask[pair * format.side + k], r, c);
            const int k_class = args->k.classes > 1 ? args->k.size_class[first + k] : 0;
            UNROLL
            for (int other = 0; other < COMMON; other++) {
                common[other] += found && other == k_class;
            }
            if (found && k_class >= COMMON) {
                fetch_add_int64(&counts[k_class], 1);
            }
            present = present || found;
        }
    }
    UNROLL
    for (int other = 0; other < COMMON; other++) {
        if (common[other] > 0) {
            fetch_add_int64(&counts[other], common[other]);
        }
    }
    if (present) {
        args->c.block[slot].rows = (uint16_t)args->m.size[row];
        args->c.block[slot].columns = (uint16_t)args->n.size[column];
    }
}
DEFINE_FOR_EACH(tally_products, TallyArgs)
