/* A rank's part of a matrix in host memory, in the device's format: for input, output and checks.
 */
#pragma once

#include "sparse/method/matrix/matrix.h"

typedef struct {
    int row, column;
} BlockPlace;

/* The blocks that a new matrix will have. */
typedef struct {
    const Algebra *algebra;
    const Dimension *rows, *columns;
    int64_t count;
    BlockPlace *list;
} Pattern;

bool pattern_owns(const Pattern *pattern, int row, int column);

/* If it is this rank's. A block may be added more than once. */
void pattern_add(Pattern *pattern, int row, int column);

/* Makes a zero matrix with the pattern's blocks, and frees the pattern's list. */
Status host_create(Pattern *pattern, BlockMatrix *host);

/* Calls `fill` for every block, on several threads. */
typedef void FillBlock(const BlockMatrix *host, BlockPlace place, Block block, const void *context);
void host_fill(const BlockMatrix *host, FillBlock *fill, const void *context);

/* Frees the host's copy. */
Status host_upload(Algebra *algebra, BlockMatrix *host, BlockMatrix *matrix);

/* The last three in one. */
Status host_generate(Algebra *algebra, Pattern *pattern, FillBlock *fill, const void *context,
                     BlockMatrix *matrix);

Status matrix_identity(Algebra *algebra, const Dimension *dimension, BlockMatrix *identity);

Status host_download(Algebra *algebra, const BlockMatrix *matrix, BlockMatrix *host);
void host_free(BlockMatrix *host);
