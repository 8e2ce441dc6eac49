/* The steps that pass over a matrix's numbers. */
#pragma once

#include "matrix/pattern_steps.h"

STEP void store_norm(const Sparse *matrix, int64_t slot, int lane, double squares)
{
    squares = sum_over_lanes(squares);
    if (lane == 0) {
        matrix->norm[slot] = sqrt(squares);
    }
}

/* A transposed term is always the only one. */
STEP double transpose_block(const Blend *blend, Block out, Block in, int lane)
{
    const int across = in_units(out.columns) * PAD;
    double squares = 0;

    for (int k = lane; k < block_units(out) * UNIT_WORDS; k += LANES) {
        const double value =
            blend->term[0].scale * *element_of(&blend->term[0].matrix, in, k % across, k / across);
        *element_of(&blend->out, out, k / across, k % across) = value;
        squares += value * value;
    }
    return squares;
}

/* Wide, for each slot. Padding is zero in every term, so the layout of a block does not matter. */
STEP void blend_blocks(const Blend *blend, int64_t slot, int lane)
{
    const Block block = blend->out.block[slot];
    const int words = block_units(block) * UNIT_WORDS;
    const double *in[MOST_TERMS] = {NULL, NULL, NULL};
    double *out = block_data(&blend->out, block);
    double squares = 0;

    if (block.rows == 0) {
        return;
    }
    UNROLL
    for (int k = 0; k < MOST_TERMS; k++) {
        if (k < blend->count) {
            const Term *term = &blend->term[k];
            const Block found = block_of_term(term, row_of_slot(&blend->out, slot),
                                              column_of_slot(&blend->out, slot));
            if (term->transposed) {
                store_norm(&blend->out, slot, lane, transpose_block(blend, block, found, lane));
                return;
            }
            in[k] = found.rows > 0 ? block_data(&term->matrix, found) : NULL;
        }
    }
    SUM_LOOP(squares)
    for (int word = lane; word < words; word += LANES) {
        double value = 0;
        UNROLL
        for (int k = 0; k < MOST_TERMS; k++) {
            value += in[k] != NULL ? blend->term[k].scale * READ_ONLY(in[k] + word) : 0;
        }
        out[word] = value;
        squares += value * value;
    }
    store_norm(&blend->out, slot, lane, squares);
}

STEP double lane_product(const double *x, const double *y, Block block, int lane)
{
    const int words = block_units(block) * UNIT_WORDS;
    double sum = 0;

    SUM_LOOP(sum)
    for (int word = lane; word < words; word += LANES) {
        sum += x[word] * y[word];
    }
    return sum;
}

/* Wide, for each slot. */
STEP void measure_norms(const Sparse *matrix, int64_t slot, int lane)
{
    const Block block = matrix->block[slot];
    const double *data = block_data(matrix, block);

    store_norm(matrix, slot, lane, lane_product(data, data, block, lane));
}

typedef struct {
    Sparse x, y;
    double *terms;
} Dotting;

/* Wide, for each slot of x: its term of the sum of x_ij y_ij. That of x with itself is in its
 * norms. */
STEP void dot_blocks(const Dotting *call, int64_t slot, int lane)
{
    const Block x = call->x.block[slot];
    double term = 0;

    if (x.rows > 0 && call->x.key == call->y.key) {
        term = call->x.norm[slot] * call->x.norm[slot];
    } else if (x.rows > 0) {
        const Block y =
            block_at(&call->y, row_of_slot(&call->x, slot), column_of_slot(&call->x, slot));
        term =
            sum_over_lanes(lane_product(block_data(&call->x, x), block_data(&call->y, y), y, lane));
    }
    if (lane == 0) {
        call->terms[slot] = term;
    }
}

typedef struct {
    Sparse matrix;
    int longest; /* block */
    double *
        discs; /* [block row][longest][2]: the diagonal element, and the sum of the others' sizes */
} Discs;

/* Wide, for each row of each block row: Gershgorin's discs. */
STEP void sum_discs(const Discs *call, int64_t item, int lane)
{
    const Sparse *matrix = &call->matrix;
    const int side = matrix->format.side;
    const int64_t row = item / call->longest;
    const int inner = (int)(item % call->longest);
    const int64_t first = tile_from(matrix, key_of(matrix->format, row / side, 0));
    const int64_t end = tile_from(matrix, key_of(matrix->format, row / side + 1, 0));
    double centre = 0;
    double sizes = 0;

    for (int64_t k = first * side + lane; k < end * side; k += LANES) {
        const int64_t slot = (k / side * side + row % side) * side + k % side;
        const Block block = matrix->block[slot];
        for (int column = 0; inner < block.rows && column < block.columns; column++) {
            sizes += fabs(*element_of(matrix, block, inner, column));
        }
        if (inner < block.rows && column_of_slot(matrix, slot) == row) {
            centre = *element_of(matrix, block, inner, inner);
        }
    }
    centre = sum_over_lanes(centre);
    sizes = sum_over_lanes(sizes);
    if (lane == 0) {
        call->discs[2 * item] = centre;
        call->discs[2 * item + 1] = sizes - fabs(centre);
    }
}
