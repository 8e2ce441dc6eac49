/* Finite-difference operators on a grid. */
#pragma once

#include "stencil/kernels/kernels.h"
#include "stencil/method/grid/grid.h"

/* Grid steps v_d and weights w_d > 0 with sum w_d v_d v_d^T = 1, so that the Laplacian is the
 * weighted sum of the second differences along them. In a rectangular cell they are the axes. */
typedef struct {
    int count; /* 0 if the cell is too skew: a step would be longer than MAX_STEP */
    Pair along[MAX_DIRECTIONS];
} Directions;

Directions grid_directions(const Grid *grid);

/* The finite-difference Laplacian, whose order is twice its radius. */
Stencil stencil_laplacian(const Grid *grid, int radius);

/* A u = B f is a fourth-order form of Lap u = f, in a rectangular cell. */
Stencil stencil_mehrstellen_a(const Grid *grid);
Stencil stencil_mehrstellen_b(void);

/* scale A + shift */
Stencil stencil_affine(const Stencil *stencil, double scale, double shift);

/* Gershgorin's bound on the eigenvalues. */
double stencil_bound(const Stencil *stencil);
