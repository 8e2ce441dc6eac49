/* How a rank stores its part of a block-sparse matrix.
 *
 * The index has two levels. Blocks are grouped in square tiles of `side` x `side`, and only tiles
 * are listed; within one, each block has a slot, whether it is present or not. So a product's
 * bookkeeping is done tile by tile, and its kernel finds neighbouring blocks together.
 *
 * A block is padded with zeros to multiples of 8, the size of a tensor instruction. */
#pragma once

#include "base/inline.h"

#include <stdbool.h>

enum { PAD = 8, UNIT_WORDS = PAD * PAD, MAX_TILE_SIDE = 8 };

/* The shape of the tiles, which is the same for every matrix of a run. */
typedef struct {
    int side;
    int shift; /* a tile's key is its row << shift | its column */
    bool for_tensors;
} Format;

typedef struct {
    uint32_t start; /* in units of 8 x 8 */
    uint16_t rows;  /* 0 if the block is absent */
    uint16_t columns;
} Block;

typedef struct {
    Format format;
    int64_t tiles;
    uint64_t *key;   /* rising. These four arrays are one allocation. */
    double *largest; /* of a tile's norms; negative if it has no block left */
    Block *block;    /* [tile][row][column] */
    double *norm;    /* the Frobenius norm of each of those blocks */
    double *data;
    int64_t units; /* of `data`, which may have gaps where blocks were dropped */
    int64_t blocks;
} Sparse;

/* A tile is about 128 elements across: as much of C as a multiprocessor's registers hold. */
SHARED_INLINE int side_for(int longest_block)
{
    return longest_block <= 2 * PAD ? 8 : 4;
}

SHARED_INLINE int tile_slots(Format format)
{
    return format.side * format.side;
}

SHARED_INLINE uint64_t key_of(Format format, int64_t row, int64_t column)
{
    return (uint64_t)row << format.shift | (uint64_t)column;
}

SHARED_INLINE int64_t key_row(Format format, uint64_t key)
{
    return (int64_t)(key >> format.shift);
}

SHARED_INLINE int64_t key_column(Format format, uint64_t key)
{
    return (int64_t)(key & ((UINT64_C(1) << format.shift) - 1));
}

/* Above every tile's. */
SHARED_INLINE uint64_t no_key(Format format)
{
    return UINT64_C(1) << 2 * format.shift;
}

/* The first tile whose key is not below `key`. */
SHARED_INLINE int64_t tile_from(const Sparse *matrix, uint64_t key)
{
    int64_t low = 0;

    for (int64_t high = matrix->tiles; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (matrix->key[middle] < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The slot of a block, by its row and column in the whole matrix; -1 if its tile is not listed. */
SHARED_INLINE int64_t slot_at(const Sparse *matrix, int64_t row, int64_t column)
{
    const int side = matrix->format.side;
    const uint64_t key = key_of(matrix->format, (int)row / side, (int)column / side);
    const int64_t tile = tile_from(matrix, key);

    return tile < matrix->tiles && matrix->key[tile] == key
               ? (tile * side + (int)row % side) * side + (int)column % side
               : -1;
}

SHARED_INLINE Block block_at(const Sparse *matrix, int64_t row, int64_t column)
{
    const int64_t slot = slot_at(matrix, row, column);
    const Block absent = {.start = 0, .rows = 0, .columns = 0};
    return slot >= 0 ? matrix->block[slot] : absent;
}

/* Sides are powers of two. */
SHARED_INLINE int64_t tile_of_slot(Format format, int64_t slot)
{
    return slot >> (format.side == 8 ? 6 : 4);
}

SHARED_INLINE int64_t row_of_slot(const Sparse *matrix, int64_t slot)
{
    const Format format = matrix->format;
    return key_row(format, matrix->key[tile_of_slot(format, slot)]) * format.side +
           (int)(slot & (tile_slots(format) - 1)) / format.side;
}

SHARED_INLINE int64_t column_of_slot(const Sparse *matrix, int64_t slot)
{
    const Format format = matrix->format;
    return key_column(format, matrix->key[tile_of_slot(format, slot)]) * format.side +
           (slot & (format.side - 1));
}

SHARED_INLINE int in_units(int size)
{
    return (size + PAD - 1) / PAD;
}

SHARED_INLINE int block_units(Block block)
{
    return in_units(block.rows) * in_units(block.columns);
}

SHARED_INLINE double *block_data(const Sparse *matrix, Block block)
{
    return matrix->data + (int64_t)block.start * UNIT_WORDS;
}

/* A unit is row by row, but with its pairs of words shuffled. Then a warp can read it by rows, as
 * an operand on the left, or by columns, on the right, and meets no bank conflict either way. */
SHARED_INLINE int word_in_unit(int row, int column)
{
    return ((row * 4 + column / 2) ^ (row & 6)) * 2 + column % 2;
}

/* For tensor instructions, a block is a row-major array of units; else it is simply row-major. */
SHARED_INLINE int word_in_block(Format format, Block block, int row, int column)
{
    const int across = in_units(block.columns);

    return format.for_tensors ? (row / PAD * across + column / PAD) * UNIT_WORDS +
                                    word_in_unit(row % PAD, column % PAD)
                              : row * across * PAD + column;
}

SHARED_INLINE double *element_of(const Sparse *matrix, Block block, int row, int column)
{
    return block_data(matrix, block) + word_in_block(matrix->format, block, row, column);
}
