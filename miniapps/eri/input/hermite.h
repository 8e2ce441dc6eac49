/* McMurchie and Davidson's method (1978): a product of two Gaussians as a sum of derivatives of
 * one. It gives the one-electron integrals, and it verifies the Rys kernels, with which it shares
 * nothing. */
#pragma once

#include "eri/input/basis.h"

enum { HIGHEST_ORDER = 4 * HIGHEST_L };

/* F_0 to F_order: the integrals of t^2n exp(-x t^2) from 0 to 1. */
void boys_function(int order, double x, double *values);

/* One primitive of each of two shells. The second's power goes two higher, for the kinetic energy.
 */
typedef struct {
    int l[2];
    double exponent;
    double centre[3];
    double weight;
    double e[3][HIGHEST_L + 1][HIGHEST_L + 3][2 * HIGHEST_L + 3]; /* [axis][i][j][derivative] */
} Product;

/* False if the product is negligible. */
bool product_of(const Shell *a, int i, const Shell *b, int j, int extra_power, Product *product);

/* The indices are the orders of the derivative along x, y and z. */
typedef double Derivatives[HIGHEST_ORDER + 1][HIGHEST_ORDER + 1][HIGHEST_ORDER + 1];

void derivatives_clear(int order, Derivatives derivatives);

/* Adds `scale` times those of F_0(exponent |offset|^2), up to a total order. */
void add_coulomb_derivatives(int order, double exponent, const double offset[3], double scale,
                             Derivatives sum);

/* The sum of `values` over the expansion of a pair of components. */
double product_apply(const Product *product, int a, int b, Derivatives values);

/* Adds `scale` times the expansion of a pair of components to `values`. */
void product_spread(const Product *product, int a, int b, double scale, Derivatives values);

/* The potential on `bra` of a charge `source` that is expanded about the ket, up to the bra's
 * order. */
void add_potential_of(const Product *bra, const Product *ket, Derivatives source,
                      Derivatives potential);
