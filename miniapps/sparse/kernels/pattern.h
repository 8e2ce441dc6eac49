/* Element-wise loops that build and filter a matrix's index. */
#pragma once

#include "gpu/for_each.h"
#include "sparse/kernels/format.h"

#include <math.h>

typedef struct {
    Sparse matrix;
    double scale;
    bool transposed;
} Term;

enum { MAX_TERMS = 3 };

/* A sum of matrices, and the matrix that will hold it. */
typedef struct {
    Sparse out;
    int count;
    Term term[MAX_TERMS];
} AddArgs;

/* The term's block at a row and column of the sum, as it is stored. */
DEVICE_INLINE Block block_of_term(const Term *term, int64_t row, int64_t column)
{
    return term->transposed ? block_at(&term->matrix, column, row)
                            : block_at(&term->matrix, row, column);
}

/* The tiles of one rank. An owner is found by dividing a tile row's or column's `place`. */
typedef struct {
    const int *place[2]; /* NULL for all tiles */
    int divisor[2];
    int owner[2];
} TileOwner;

typedef struct {
    Term term;
    TileOwner share;
    uint64_t *keys;
} KeyArgs;

/* The index runs over the tiles. */
DEVICE_INLINE void list_keys(const KeyArgs *args, int64_t tile)
{
    const Sparse *matrix = &args->term.matrix;
    const int64_t row = key_row(matrix->format, matrix->key[tile]);
    const int64_t column = key_column(matrix->format, matrix->key[tile]);
    const int64_t at[2] = {args->term.transposed ? column : row,
                           args->term.transposed ? row : column};
    bool wanted = matrix->largest[tile] >= 0;

    UNROLL
    for (int k = 0; k < 2; k++) {
        const int *place = args->share.place[k];
        wanted = wanted &&
                 (place == NULL || place[at[k]] / args->share.divisor[k] == args->share.owner[k]);
    }
    args->keys[tile] = wanted ? key_of(matrix->format, at[0], at[1]) : no_key(matrix->format);
}
DEFINE_FOR_EACH(list_keys, KeyArgs)

/* Sorted keys, cut into runs of equal ones. */
typedef struct {
    const uint64_t *keys;
    int64_t count;
    uint64_t none;
    int64_t *number; /* [count + 1]: a 1 at each run's head, and then the sum of those before */
    uint64_t *run_key;
    int64_t *run_start;
} Runs;

/* The index runs over the keys. */
DEVICE_INLINE void mark_runs(const Runs *runs, int64_t k)
{
    runs->number[k] = runs->keys[k] != runs->none && (k == 0 || runs->keys[k] != runs->keys[k - 1]);
}
DEFINE_FOR_EACH(mark_runs, Runs)

/* The index runs over the keys, and one past them. */
DEVICE_INLINE void list_runs(const Runs *runs, int64_t k)
{
    if (k == runs->count) {
        runs->run_start[runs->number[k]] = k;
    } else if (runs->number[k + 1] > runs->number[k]) {
        runs->run_key[runs->number[k]] = runs->keys[k];
        runs->run_start[runs->number[k]] = k;
    }
}
DEFINE_FOR_EACH(list_runs, Runs)

/* The sum has a block in each slot where a term has one. */
DEVICE_INLINE void shape_blocks(const AddArgs *addition, int64_t slot)
{
    const int64_t row = row_of_slot(&addition->out, slot);
    const int64_t column = column_of_slot(&addition->out, slot);
    Block shape = {.start = 0, .rows = 0, .columns = 0};

    for (int k = 0; k < addition->count && shape.rows == 0; k++) {
        const Block block = block_of_term(&addition->term[k], row, column);
        shape.rows = addition->term[k].transposed && block.rows > 0 ? block.columns : block.rows;
        shape.columns = addition->term[k].transposed ? block.rows : block.columns;
    }
    addition->out.block[slot] = shape;
}
DEFINE_FOR_EACH(shape_blocks, AddArgs)

typedef struct {
    Sparse matrix;
    int64_t *units; /* [slots + 1]: each block's, and then the sum of those before */
} PlaceArgs;

/* These two are for each slot. */
DEVICE_INLINE void measure_blocks(const PlaceArgs *args, int64_t slot)
{
    args->units[slot] = block_units(args->matrix.block[slot]);
}
DEFINE_FOR_EACH(measure_blocks, PlaceArgs)

DEVICE_INLINE void place_blocks(const PlaceArgs *args, int64_t slot)
{
    args->matrix.block[slot].start = (uint32_t)args->units[slot];
}
DEFINE_FOR_EACH(place_blocks, PlaceArgs)

typedef struct {
    Sparse matrix;
    double filter;
    int64_t *kept; /* blocks, and their units */
} TrimArgs;

/* For each tile: drops the blocks whose norm is under the filter. A NaN counts as infinite. */
DEVICE_INLINE void trim_tiles(const TrimArgs *args, int64_t tile)
{
    const Sparse *matrix = &args->matrix;
    const int slots = tile_slots(matrix->format);
    double largest = -1;
    int blocks = 0;
    int64_t units = 0;

    for (int64_t slot = tile * slots; slot < (tile + 1) * slots; slot++) {
        if (matrix->block[slot].rows > 0 && matrix->norm[slot] < args->filter) {
            matrix->block[slot].rows = 0;
        } else if (matrix->block[slot].rows > 0) {
            largest = isnan(matrix->norm[slot]) ? INFINITY : fmax(largest, matrix->norm[slot]);
            blocks++;
            units += block_units(matrix->block[slot]);
        }
    }
    matrix->largest[tile] = largest;
    fetch_add_int64(&args->kept[0], blocks);
    fetch_add_int64(&args->kept[1], units);
}
DEFINE_FOR_EACH(trim_tiles, TrimArgs)
