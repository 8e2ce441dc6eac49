/* Rys quadrature: n nodes t^2 and weights that integrate f(t^2) exp(-x t^2) over [0, 1] exactly for
 * any polynomial f of degree under 2n. */
#pragma once

#include "base/inline.h"

#include <math.h>

#ifdef GPU_SOURCE
#include "gpu/portability.cuh"
#endif

enum { MAX_ROOTS = 7, PIECES_A_UNIT = 4, PIECE_TERMS = 8 };

typedef struct __attribute__((aligned(16))) {
    double node, weight;
} Root;

/* From here on the weight has died before t = 1, and Gauss-Hermite quadrature is exact to rounding.
 */
#define FAR_LIMIT(roots) (30 + 5 * (roots))

/* What gives the Boys functions near one x: the highest that is needed there, and exp(-x). */
typedef struct __attribute__((aligned(16))) {
    double boys, decay;
} Anchor;

enum {
    FEW_ROOTS = 2,
    ANCHORS_A_UNIT = 16,
    ANCHORS = FAR_LIMIT(FEW_ROOTS) * ANCHORS_A_UNIT + 1,
    TAYLOR_ORDER = 6
};

typedef struct {
    const Anchor *anchors; /* [roots - 1][ANCHORS], with F of order 2 roots - 1 + TAYLOR_ORDER */
    /* For each count of roots: [piece][root][term] of a polynomial in x's place in the piece. */
    const Root *near[MAX_ROOTS + 1];
    Root far[MAX_ROOTS + 1][MAX_ROOTS]; /* to be divided by x, and by its root */
} RootTables;

/* Odd, so that threads in different pieces read different banks of the cache. */
SHARED_INLINE int piece_length(int roots)
{
    return roots * PIECE_TERMS + 1;
}

SHARED_INLINE int64_t root_table_length(int roots)
{
    return (int64_t)(FAR_LIMIT(roots) * PIECES_A_UNIT + 1) * piece_length(roots);
}

SHARED_INLINE Root near_root(const RootTables *tables, int roots, int root, double x)
{
    const int piece = (int)(x * PIECES_A_UNIT);
    const double place = x * PIECES_A_UNIT - piece - 0.5;
    const Root *term = tables->near[roots] + (piece * piece_length(roots) + root * PIECE_TERMS);
    Root sum = term[PIECE_TERMS - 1];

    UNROLL
    for (int k = PIECE_TERMS - 2; k >= 0; k--) {
        const Root next = term[k];
        sum.node = sum.node * place + next.node;
        sum.weight = sum.weight * place + next.weight;
    }
    return sum;
}

/* Of a positive, normal number. A GPU refines an estimate, with no test for special cases. */
SHARED_INLINE double inverse_root(double x)
{
#ifdef GPU_CODE
    const double y = gpu::rsqrt_estimate(x, x);
    const double error = 1 - x * y * y;
    return y + y * error * (0.5 + 0.375 * error);
#else
    return 1 / sqrt(x);
#endif
}

/* F_0 to F_(2 roots - 1). The derivative of each is minus the next, which gives the highest by
 * Taylor's series; the rest follow downwards. */
SHARED_INLINE void near_moments(const RootTables *tables, int roots, double x, double *moment)
{
    const int top = 2 * roots - 1;
    const int index = (int)(x * ANCHORS_A_UNIT + 0.5);
    const Anchor anchor = tables->anchors[(roots - 1) * ANCHORS + index];
    const double twice_there = index * (2.0 / ANCHORS_A_UNIT);
    const double step = twice_there / 2 - x;
    double boys = anchor.boys;
    double growth = 1;

    moment[top] = boys;
    UNROLL
    for (int k = TAYLOR_ORDER; k > 0; k--) {
        boys = (twice_there * boys + anchor.decay) * (1.0 / (2 * (top + k) - 1));
        moment[top] = boys + step * (1.0 / k) * moment[top];
        growth = 1 + step * (1.0 / k) * growth;
    }
    UNROLL
    for (int n = top; n > 0; n--) {
        moment[n - 1] = (2 * x * moment[n] + anchor.decay * growth) * (1.0 / (2 * n - 1));
    }
}

/* One or two roots in closed form. That is more arithmetic than near_root(), but one load in place
 * of eight for each root, and loads from scattered lines are what a GPU runs out of. */
SHARED_INLINE void few_near_roots(const RootTables *tables, int roots, double x, Root *found)
{
    double m[2 * FEW_ROOTS];

    near_moments(tables, roots, x, m);
    if (roots == 1) {
        const double inverse = inverse_root(m[0]);
        found[0].node = m[1] * inverse * inverse;
        found[0].weight = m[0];
        return;
    }
    /* The nodes solve a u^2 - 2 b u + c = 0. */
    const double a = m[0] * m[2] - m[1] * m[1];
    const double b = (m[0] * m[3] - m[1] * m[2]) / 2;
    const double discriminant = b * b - a * (m[1] * m[3] - m[2] * m[2]);
    const double inverse = inverse_root(discriminant);
    const double over_a = inverse_root(a * a);

    found[0].node = (b - discriminant * inverse) * over_a;
    found[1].node = (b + discriminant * inverse) * over_a;
    found[1].weight = (m[1] - m[0] * found[0].node) * (a / 2 * inverse);
    found[0].weight = m[0] - found[1].weight;
}

/* Makes the tables in host memory, for up to `most` roots. */
C_LINKAGE RootTables root_tables_create(int most);
C_LINKAGE void root_tables_destroy(RootTables *tables);
