/* The traffic of C = A B: Cannon's algorithm, on a grid of any shape.
 *
 * A rank needs the parts of A in its row of the grid, and the parts of B in its column. Their
 * indices are small, and come first, so that all of C's pattern is known before any product. Their
 * numbers come one panel ahead of the products, in an order that starts elsewhere on each rank. */
#pragma once

#include "sparse/method/matrix/matrix.h"

enum { LEFT, RIGHT };

typedef struct {
    Algebra *algebra;
    int count[2];
    int own[2];
    Sparse *part[2]; /* a peer's has its data only while that is needed */
    char *indices[2];
    int shifts;
    int (*shift)[2]; /* the parts of A and B that meet in each */
    CommRequest *exchange[2];
} Panels;

/* All of these are collective. */

/* Gathers the indices. */
Panels panels_open(Algebra *algebra, const Sparse *a, const Sparse *b);
void panels_close(Panels *panels);

/* Fetches the first shift's panels. */
void panels_begin(Panels *panels);

/* These go before and after the queueing of a shift's products. The next shift's panels travel
 * meanwhile. */
void panels_request_next(Panels *panels, int shift);
void panels_await_next(Panels *panels, int shift);

static inline const Sparse *panel_of(const Panels *panels, int shift, int operand)
{
    return &panels->part[operand][panels->shift[shift][operand]];
}
