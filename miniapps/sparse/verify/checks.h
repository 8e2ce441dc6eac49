/* Verification, on the host, by plain loops over matrices that have been copied there. Collective.
 */
#pragma once

#include "sparse/method/multiply/multiply.h"

/* A matrix in host memory, as it is stored or transposed. */
typedef struct {
    const BlockMatrix *host;
    bool transposed;
} Operand;

typedef struct {
    const Operand *operand;
    Block block;
    int row, column; /* of the operand */
    int rows, columns;
} Piece;

Piece piece_of(const Operand *operand, int64_t slot);

static inline double piece_element(const Piece *piece, int i, int j)
{
    const Sparse *matrix = &piece->operand->host->local;
    return piece->operand->transposed ? *element_of(matrix, piece->block, j, i)
                                      : *element_of(matrix, piece->block, i, j);
}

static inline const Dimension *operand_rows(Operand operand)
{
    return operand.transposed ? operand.host->columns : operand.host->rows;
}

static inline const Dimension *operand_columns(Operand operand)
{
    return operand.transposed ? operand.host->rows : operand.host->columns;
}

/* Every rank has all of a vector. `size` bounds the terms that went into each element, for
 * rounding. */
typedef struct {
    int64_t length;
    double *value;
    double *size;
} Vector;

/* Makes a vector of random signs. */
Vector vector_at_random(int64_t length);
Vector vector_times(const Team *team, Operand operand, Vector x);
void vector_free(Vector vector);

/* The matrices of `call`, and `result`, are in host memory. */
void check_product(Report *report, Multiplication call, const BlockMatrix *result);

typedef struct {
    const BlockMatrix *density, *hamiltonian, *overlap, *root; /* in host memory */
    double electrons;
    double filter;
    double noise;        /* the relative error that the filter and rounding may leave */
    double energy_scale; /* the size of H, in hartree */
} DensityClaim;

/* Reports the band energy and the electrons. If the checks fail only because the filter is too
 * loose for these matrices, returns one that should do; else NaN. */
double check_density(Report *report, const DensityClaim *claim);
