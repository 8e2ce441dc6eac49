/* A call of pdgemm or pdsyrk, as one kind of product. */
#pragma once

#include "dense/kernels/pblas.h"

/* Process (row, column) is rank row * parts[1] + column. */
typedef struct {
    int parts[2];
    int place[2];
} Processes;

/* A sub-matrix of a block-cyclic matrix. `local` is this process's part of the whole. */
typedef struct {
    Matrix local;
    Cyclic axis[2];
} Distributed;

/* C = alpha op(A) op(B) + beta C, where C is size[0] x size[1] and the sums have size[2] terms. */
typedef struct {
    Processes grid;
    int64_t size[3];
    double alpha, beta;
    Distributed factor[2];
    bool transposed[2];
    Distributed c;
    Shape shape; /* a triangle means that op(B) is the transpose of op(A) */
} Product;

/* A matrix as PBLAS takes it. The corner counts from 1. */
typedef struct {
    const double *data;
    int row, column;
    const int *descriptor;
} Argument;

enum { DESCRIPTOR_CONTEXT = 1 };

/* Give the grid, the sizes, `transposed` and the scalars. It takes descriptors of 9 integers, and
 * those of 11 with a first block of its own size. False if an argument is not valid, or if a matrix
 * is replicated; that is the same on all processes. */
bool product_describe(Product *product, Argument a, Argument b, Argument c);

/* Whether this process's leading dimensions are valid too. */
bool product_fits(const Product *product);

/* Counts n (n + 1) k flops for a triangle, and otherwise 2 m n k. */
double product_flops(const Product *product);

/* The axis of a factor, as it is stored, that C has too. The other is summed over. */
static inline int outer_axis(const Product *product, int side)
{
    return side ^ product->transposed[side];
}

static inline Transpose product_form(const Product *product)
{
    return (Transpose)(product->transposed[0] * TRANSPOSE_A + product->transposed[1] * TRANSPOSE_B);
}

/* The Fortran interface. Strings' lengths, which PBLAS does not read, are left out. */
typedef void Pdgemm(const char *form_a, const char *form_b, const int *m, const int *n,
                    const int *k, const double *alpha, const double *a, const int *ia,
                    const int *ja, const int *descriptor_a, const double *b, const int *ib,
                    const int *jb, const int *descriptor_b, const double *beta, double *c,
                    const int *ic, const int *jc, const int *descriptor_c);
typedef void Pdsyrk(const char *triangle, const char *form, const int *n, const int *k,
                    const double *alpha, const double *a, const int *ia, const int *ja,
                    const int *descriptor_a, const double *beta, double *c, const int *ic,
                    const int *jc, const int *descriptor_c);
Pdgemm pdgemm_;
Pdsyrk pdsyrk_;
