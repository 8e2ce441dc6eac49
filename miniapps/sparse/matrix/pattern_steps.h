/* The steps that make and trim a matrix's index. */
#pragma once

#include "matrix/steps.h"

typedef struct {
    Sparse matrix;
    double scale;
    bool transposed;
} Term;

enum { MOST_TERMS = 3 };

/* A sum of matrices, and the matrix that will hold it. */
typedef struct {
    Sparse out;
    int count;
    Term term[MOST_TERMS];
} Blend;

/* The term's block at a row and column of the sum, as it is stored. */
STEP Block block_of_term(const Term *term, int64_t row, int64_t column)
{
    return term->transposed ? block_at(&term->matrix, column, row)
                            : block_at(&term->matrix, row, column);
}

/* The tiles of one rank. An owner is found by dividing a tile row's or column's `place`. */
typedef struct {
    const int *place[2]; /* NULL for all tiles */
    int divisor[2];
    int owner[2];
} Share;

typedef struct {
    Term term;
    Share share;
    uint64_t *keys;
} KeyListing;

/* For each tile. */
STEP void list_keys(const KeyListing *call, int64_t tile)
{
    const Sparse *matrix = &call->term.matrix;
    const int64_t row = key_row(matrix->format, matrix->key[tile]);
    const int64_t column = key_column(matrix->format, matrix->key[tile]);
    const int64_t at[2] = {call->term.transposed ? column : row,
                           call->term.transposed ? row : column};
    bool wanted = matrix->largest[tile] >= 0;

    UNROLL
    for (int k = 0; k < 2; k++) {
        const int *place = call->share.place[k];
        wanted = wanted &&
                 (place == NULL || place[at[k]] / call->share.divisor[k] == call->share.owner[k]);
    }
    call->keys[tile] = wanted ? key_of(matrix->format, at[0], at[1]) : no_key(matrix->format);
}

/* Sorted keys, cut into runs of equal ones. */
typedef struct {
    const uint64_t *keys;
    int64_t count;
    uint64_t none;
    int64_t *number; /* [count + 1]: a 1 at each run's head, and then the sum of those before */
    uint64_t *run_key;
    int64_t *run_start;
} Runs;

/* For each key. */
STEP void mark_runs(const Runs *runs, int64_t k)
{
    runs->number[k] = runs->keys[k] != runs->none && (k == 0 || runs->keys[k] != runs->keys[k - 1]);
}

/* For each key, and one more. */
STEP void list_runs(const Runs *runs, int64_t k)
{
    if (k == runs->count) {
        runs->run_start[runs->number[k]] = k;
    } else if (runs->number[k + 1] > runs->number[k]) {
        runs->run_key[runs->number[k]] = runs->keys[k];
        runs->run_start[runs->number[k]] = k;
    }
}

/* For each slot: the sum has a block wherever a term has. */
STEP void shape_blocks(const Blend *blend, int64_t slot)
{
    const int64_t row = row_of_slot(&blend->out, slot);
    const int64_t column = column_of_slot(&blend->out, slot);
    Block shape = {0, 0, 0};

    for (int k = 0; k < blend->count && shape.rows == 0; k++) {
        const Block block = block_of_term(&blend->term[k], row, column);
        shape.rows = blend->term[k].transposed && block.rows > 0 ? block.columns : block.rows;
        shape.columns = blend->term[k].transposed ? block.rows : block.columns;
    }
    blend->out.block[slot] = shape;
}

typedef struct {
    Sparse matrix;
    int64_t *units; /* [slots + 1]: each block's, and then the sum of those before */
} Placing;

/* These two are for each slot. */
STEP void measure_blocks(const Placing *call, int64_t slot)
{
    call->units[slot] = block_units(call->matrix.block[slot]);
}

STEP void place_blocks(const Placing *call, int64_t slot)
{
    call->matrix.block[slot].start = (uint32_t)call->units[slot];
}

typedef struct {
    Sparse matrix;
    double filter;
    int64_t *kept; /* blocks, and their units */
} Trimming;

/* For each tile: drops the blocks whose norm is under the filter. A NaN counts as infinite. */
STEP void trim_tiles(const Trimming *call, int64_t tile)
{
    const Sparse *matrix = &call->matrix;
    const int slots = tile_slots(matrix->format);
    double largest = -1;
    int blocks = 0;
    int64_t units = 0;

    for (int64_t slot = tile * slots; slot < (tile + 1) * slots; slot++) {
        if (matrix->block[slot].rows > 0 && matrix->norm[slot] < call->filter) {
            matrix->block[slot].rows = 0;
        } else if (matrix->block[slot].rows > 0) {
            largest = isnan(matrix->norm[slot]) ? INFINITY : fmax(largest, matrix->norm[slot]);
            blocks++;
            units += block_units(matrix->block[slot]);
        }
    }
    matrix->largest[tile] = largest;
    count_up(&call->kept[0], blocks);
    count_up(&call->kept[1], units);
}
