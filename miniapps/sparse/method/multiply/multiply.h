/* C = alpha op(A) op(B) + beta C, with DBCSR's filter: a product is skipped if the norms of its
 * blocks multiply to less than the filter over the blocks in that row of A. Blocks of C whose norm
 * is then under the filter are dropped. Collective. */
#pragma once

#include "sparse/method/multiply/panels.h"

typedef struct {
    double alpha;
    const BlockMatrix *a, *b;
    double filter;
    double beta;
    const BlockMatrix *c; /* not read if beta is 0 */
    bool transposed[2];
} Multiplication;

/* Returns the new C. */
BlockMatrix multiply(Algebra *algebra, Multiplication call);

/* ---- Its three stages, for operands that need no transposing */

typedef struct {
    Algebra *algebra;
    Multiplication call;
    Panels panels;
    ProductList *lists; /* one for each shift */
    AddArgs addition;   /* its `out` is the new C, and its term the old one */
    int64_t *counter;
    double *products; /* by shape */
    double candidates;
} Product;

/* The symbolic stage: the lists of products, and C's pattern and memory. */
Product product_prepare(Algebra *algebra, Multiplication call);

/* The numeric stage. It may be repeated. */
void product_compute(Product *product);

/* Filters C, and returns it. */
BlockMatrix product_finish(Product *product);

/* Frees a product in place of finishing it. It may be all zeros. */
void product_discard(Product *product);
