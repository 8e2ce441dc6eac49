/* A pdgemm or pdsyrk on generated block-cyclic matrices. */
#pragma once

#include "dense/method/pblas/pipeline.h"

enum { MATRIX_A, MATRIX_B, MATRIX_C, MATRICES };

/* Operands for the bare library. */
typedef struct {
    int64_t size[3];
    bool borrowed; /* they are the product's own */
    Matrix matrix[MATRICES];
} Baseline;

typedef struct Products {
    int handle, context; /* of BLACS */
    int descriptor[MATRICES][9];
    Product on_host; /* with C as it was at the start */
    Product timed;   /* the one that is timed */
    bool resident;
    Device *cpu;
    Pipeline pipeline;
    Baseline baseline;
} Products;

static inline Distributed *operand(Product *product, int matrix)
{
    return matrix == MATRIX_C ? &product->c : &product->factor[matrix];
}

static inline bool has_own_data(const Product *product, int matrix)
{
    return matrix != MATRIX_B || product->shape == SHAPE_FULL;
}

/* All of this process's part of C. */
Patch whole_patch(const Product *product);

/* Fills matrices in host memory. What the product must not read is NaN. */
void products_generate(Product *product, uint64_t seed);

/* ScaLAPACK's own routine, for `rows` and `columns` of C; for a triangle, they must be the same. */
void products_call_scalapack(const Products *products, const Product *product, Range rows,
                             Range columns);
