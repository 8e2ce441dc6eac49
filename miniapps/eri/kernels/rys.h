/* A quartet of primitives by Rys quadrature. At each root the integral is a product of three
 * two-dimensional ones, along x, y and z, which axis.inc tabulates. */
#pragma once

#include "eri/kernels/kernels.h"

#ifdef GPU_CODE
#define UNROLL_ON_GPU UNROLL
#else
#define UNROLL_ON_GPU
#endif

/* Angular momenta. In the tuned GPU kernels they are constants, and every loop over them unrolls.
 */
typedef struct {
    int a, b, c, d;
} Momenta;

SHARED_INLINE Momenta momenta_of(const ClassBuild *build)
{
    const Momenta l = {
        .a = build->bra.l[0], .b = build->bra.l[1], .c = build->ket.l[0], .d = build->ket.l[1]};
    return l;
}

SHARED_INLINE int roots_of(Momenta l)
{
    return (l.a + l.b + l.c + l.d) / 2 + 1;
}

SHARED_INLINE int integrals_of(Momenta l)
{
    return COMPONENTS(l.a) * COMPONENTS(l.b) * COMPONENTS(l.c) * COMPONENTS(l.d);
}

enum { MAX_TABLE = (HIGHEST_L + 1) * (HIGHEST_L + 1) * (HIGHEST_L + 1) * (HIGHEST_L + 1) };

/* The place of four components in the table of one axis. */
SHARED_INLINE int table_index(Momenta l, int a, int b, int c, int d, int axis)
{
    return ((power_of(l.d, d, axis) * (l.c + 1) + power_of(l.c, c, axis)) * (l.b + 1) +
            power_of(l.b, b, axis)) *
               (l.a + 1) +
           power_of(l.a, a, axis);
}

/* Two primitive pairs, of exponents p and q. One inverse root serves either way: of p + q if they
 * are near, and of p q R^2 if they are far. */
typedef struct {
    double between[3];
    bool far;
    double x; /* the argument of the roots */
    double node_scale, weight_scale;
} QuartetGeometry;

SHARED_INLINE QuartetGeometry meet(const Primitive *bra, const Primitive *ket, int roots)
{
    QuartetGeometry geometry;
    double square = 0;

    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        geometry.between[axis] = bra->centre[axis] - ket->centre[axis];
        square += geometry.between[axis] * geometry.between[axis];
    }
    const double sum = bra->exponent + ket->exponent;
    square *= bra->exponent * ket->exponent;
    geometry.far = !(square < FAR_LIMIT(roots) * sum);

    const double inverse = inverse_root(geometry.far ? square : sum);
    geometry.node_scale = inverse * inverse;
    geometry.weight_scale = inverse * bra->weight * ket->weight;
    geometry.x = square * geometry.node_scale;
    return geometry;
}

/* Its node becomes t^2 / (p + q), and its weight gets all the factors. */
SHARED_INLINE Root scaled_root(Root root, const QuartetGeometry *geometry)
{
    root.node *= geometry->node_scale;
    root.weight *= geometry->weight_scale;
    return root;
}

SHARED_INLINE Root root_at(const RootTables *tables, const QuartetGeometry *geometry, int roots,
                           int root)
{
    return scaled_root(geometry->far ? tables->far[roots][root]
                                     : near_root(tables, roots, root, geometry->x),
                       geometry);
}

#define REAL double
#define NAMED(name) name
#include "eri/kernels/axis.inc"

SHARED_INLINE AxisTerms terms_along(int axis, const ShellPair *bra_pair, const ShellPair *ket_pair,
                                    const Primitive *bra, const Primitive *ket, double between,
                                    Root root)
{
    const double towards_ket = ket->exponent * root.node;
    const double towards_bra = bra->exponent * root.node;
    const AxisTerms terms = {
        .mass = axis == 2 ? root.weight : 1,
        .bra_mean = bra->centre[axis] - bra_pair->origin[axis] - towards_ket * between,
        .ket_mean = ket->centre[axis] - ket_pair->origin[axis] + towards_bra * between,
        .bra_variance = bra->half_inverse - bra->half_inverse * towards_ket,
        .ket_variance = ket->half_inverse - ket->half_inverse * towards_bra,
        .covariance = root.node / 2};
    return terms;
}

/* Fills the three tables, each `length` long, for one root. */
SHARED_INLINE void tabulate_root(Momenta l, const ShellPair *bra_pair, const ShellPair *ket_pair,
                                 const Primitive *bra, const Primitive *ket,
                                 const QuartetGeometry *geometry, Root root, double *tables,
                                 int length)
{
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const AxisTerms terms =
            terms_along(axis, bra_pair, ket_pair, bra, ket, geometry->between[axis], root);
        tabulate_axis(l, &terms, bra_pair->span[axis], ket_pair->span[axis],
                      tables + axis * length);
    }
}
