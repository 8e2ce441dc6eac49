/* Element-wise loops over a matrix's values: sums, norms, dot products and Gershgorin's discs.
 * On a GPU, a warp takes each block. */
#pragma once

#include "sparse/kernels/pattern.h"

DEVICE_INLINE void store_norm(const Sparse *matrix, int64_t slot, int lane, double squares)
{
    squares = sum_over_lanes(squares);
    if (lane == 0) {
        matrix->norm[slot] = sqrt(squares);
    }
}

/* A transposed term is always the only one. */
DEVICE_INLINE double transpose_block(const AddArgs *addition, Block out, Block in, int lane)
{
    const int across = in_units(out.columns) * PAD;
    double squares = 0;

    for (int k = lane; k < block_units(out) * UNIT_WORDS; k += LANES) {
        const double value = addition->term[0].scale *
                             *element_of(&addition->term[0].matrix, in, k % across, k / across);
        *element_of(&addition->out, out, k / across, k % across) = value;
        squares += value * value;
    }
    return squares;
}

/* For each slot. Padding is zero in every term, so the layout of a block does not matter. */
DEVICE_INLINE void add_blocks(const AddArgs *addition, int64_t slot, int lane)
{
    const Block block = addition->out.block[slot];
    const int words = block_units(block) * UNIT_WORDS;
    const double *in[MAX_TERMS] = {NULL, NULL, NULL};
    double *out = block_data(&addition->out, block);
    double squares = 0;

    if (block.rows == 0) {
        return;
    }
    UNROLL
    for (int k = 0; k < MAX_TERMS; k++) {
        if (k < addition->count) {
            const Term *term = &addition->term[k];
            const Block found = block_of_term(term, row_of_slot(&addition->out, slot),
                                              column_of_slot(&addition->out, slot));
            if (term->transposed) {
                store_norm(&addition->out, slot, lane,
                           transpose_block(addition, block, found, lane));
                return;
            }
            in[k] = found.rows > 0 ? block_data(&term->matrix, found) : NULL;
        }
    }
    SUM_LOOP(squares)
    for (int word = lane; word < words; word += LANES) {
        double value = 0;
        UNROLL
        for (int k = 0; k < MAX_TERMS; k++) {
            value += in[k] != NULL ? addition->term[k].scale * READ_ONLY(in[k] + word) : 0;
        }
        out[word] = value;
        squares += value * value;
    }
    store_norm(&addition->out, slot, lane, squares);
}
DEFINE_FOR_EACH_WARP(add_blocks, AddArgs)

DEVICE_INLINE double lane_product(const double *x, const double *y, Block block, int lane)
{
    const int words = block_units(block) * UNIT_WORDS;
    double sum = 0;

    SUM_LOOP(sum)
    for (int word = lane; word < words; word += LANES) {
        sum += x[word] * y[word];
    }
    return sum;
}

/* The index runs over the slots. */
DEVICE_INLINE void measure_norms(const Sparse *matrix, int64_t slot, int lane)
{
    const Block block = matrix->block[slot];
    const double *data = block_data(matrix, block);

    store_norm(matrix, slot, lane, lane_product(data, data, block, lane));
}
DEFINE_FOR_EACH_WARP(measure_norms, Sparse)

typedef struct {
    Sparse x, y;
    double *terms;
} DotArgs;

/* For each slot of x: its term of the sum of x_ij y_ij. That of x with itself is in its
 * norms. */
DEVICE_INLINE void dot_blocks(const DotArgs *args, int64_t slot, int lane)
{
    const Block x = args->x.block[slot];
    double term = 0;

    if (x.rows > 0 && args->x.key == args->y.key) {
        term = args->x.norm[slot] * args->x.norm[slot];
    } else if (x.rows > 0) {
        const Block y =
            block_at(&args->y, row_of_slot(&args->x, slot), column_of_slot(&args->x, slot));
        term =
            sum_over_lanes(lane_product(block_data(&args->x, x), block_data(&args->y, y), y, lane));
    }
    if (lane == 0) {
        args->terms[slot] = term;
    }
}
DEFINE_FOR_EACH_WARP(dot_blocks, DotArgs)

typedef struct {
    Sparse matrix;
    int longest; /* block */
    double *
        discs; /* [block row][longest][2]: the diagonal element, and the sum of the others' sizes */
} DiscArgs;

/* Finds the Gershgorin disc of each row of each block row. */
DEVICE_INLINE void sum_discs(const DiscArgs *args, int64_t item, int lane)
{
    const Sparse *matrix = &args->matrix;
    const int side = matrix->format.side;
    const int64_t row = item / args->longest;
    const int inner = (int)(item % args->longest);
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
        args->discs[2 * item] = centre;
        args->discs[2 * item + 1] = sizes - fabs(centre);
    }
}
DEFINE_FOR_EACH_WARP(sum_discs, DiscArgs)
