/* Distributed block-sparse matrices on the device, and all that is done with them but multiplying.
 * Every operation makes a new matrix. */
#pragma once

#include "sparse/method/matrix/algebra.h"

typedef struct {
    Sparse local;
    const Dimension *rows, *columns;
} BlockMatrix;

/* Takes one that is zeroed, and leaves it so. */
void matrix_free(Algebra *algebra, BlockMatrix *matrix);

/* Frees `*matrix`, and puts `next` in its place. */
void matrix_replace(Algebra *algebra, BlockMatrix *matrix, BlockMatrix next);

typedef struct {
    double scale;
    const BlockMatrix *matrix; /* NULL ends a list */
} Scaled;

/* MATRIX_SUM(algebra, {2, &x}, {-1, &y}), for up to MAX_TERMS. */
#define MATRIX_SUM(algebra, ...) matrix_sum(algebra, (const Scaled[]){__VA_ARGS__, {0, NULL}})
BlockMatrix matrix_sum(Algebra *algebra, const Scaled *terms);

/* The rest of these are collective. */

BlockMatrix matrix_transposed(Algebra *algebra, const BlockMatrix *matrix);

/* The sum of x_ij y_ij. It is quickest with the sparser matrix first. */
double matrix_dot(Algebra *algebra, const BlockMatrix *x, const BlockMatrix *y);

double matrix_blocks(const Algebra *algebra, const BlockMatrix *matrix);

typedef struct {
    double lowest, highest;
} Interval;

/* Gershgorin's bounds on the eigenvalues. */
Interval matrix_spectrum(Algebra *algebra, const BlockMatrix *matrix);

/* ---- The stages of making a rank's part, in order */

size_t index_bytes(Format format, int64_t tiles);
void index_lay_out(Sparse *matrix, void *memory);

/* The index for the terms' tiles within `share`, and for `extra` keys, which it frees. It has the
 * terms' blocks. */
void sparse_shape(Algebra *algebra, AddArgs *addition, TileOwner share, uint64_t *extra,
                  int64_t extra_count);

/* Memory for the blocks that it has now. */
void sparse_place(Algebra *algebra, Sparse *matrix);

/* Once the norms are known: drops the blocks under the filter, and returns how many units are left.
 */
int64_t sparse_trim(Algebra *algebra, Sparse *matrix, double filter);

void sparse_free(Algebra *algebra, Sparse *matrix);

/* All of the above, for a sum. */
Sparse sparse_add(Algebra *algebra, AddArgs addition, TileOwner share);

static inline int64_t sparse_slots(const Sparse *matrix)
{
    return matrix->tiles * tile_slots(matrix->format);
}

static inline size_t sparse_data_bytes(const Sparse *matrix)
{
    return (size_t)matrix->units * UNIT_WORDS * sizeof(double);
}
