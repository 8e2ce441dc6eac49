/* One dimension of a matrix: its blocks, and which ranks they go to.
 *
 * The ranks form a grid of rows x columns. Tiles' rows and columns are shuffled, for balance, onto
 * as many places as there are ranks. A place over the grid's columns is the row of ranks that owns
 * it, and over the grid's rows the column. So along k, the owners of A's columns and of B's rows
 * change in one order, and each rank's part of A or B serves as a panel as it stands. */
#pragma once

#include "base/status.h"
#include "sparse/kernels/kernels.h"

enum { MAX_BLOCK_SIZE = 4096, MAX_CLASSES = 128, MAX_BLOCKS = 1 << 24 };

typedef struct {
    int size[2];
    int place[2]; /* of this rank */
} RankGrid;

typedef struct {
    int count;
    int *size;      /* with room for a whole last tile */
    int64_t *start; /* [count + 1]: the first element of each block */
    int classes;
    int class_size[MAX_CLASSES]; /* rising */

    /* Set by dimension_distribute(). */
    int *place; /* for each tile */
    const int *place_on_device;
    Sizes on_device;
} Dimension;

/* Sizes are from 1 to MAX_BLOCK_SIZE. It refuses too many blocks. */
Status dimension_append(Dimension *dimension, int size);

/* After the last block. It refuses too many distinct sizes. */
Status dimension_finish(Dimension *dimension);

void dimension_distribute(Dimension *dimension, Device *device, Format format,
                          const RankGrid *grid);
void dimension_destroy(Dimension *dimension);

static inline int64_t dimension_length(const Dimension *dimension)
{
    return dimension->start[dimension->count];
}

static inline int dimension_longest(const Dimension *dimension)
{
    return dimension->class_size[dimension->classes - 1];
}

/* The block that an element is in. */
int dimension_block_of(const Dimension *dimension, int64_t element);
