/* The operators once more, for verification: on a whole grid in one rank's host memory, always in
 * complex numbers, and straight from their definitions. They share no arithmetic with the kernels,
 * and know nothing of domains or halos. Each returns a new field. */
#pragma once

#include "stencil/input/model.h"

#include <complex.h>

typedef double complex Number;

typedef struct {
    Grid grid;
    Number *at;
} GlobalField;

/* The fields that verification holds at once, at most. */
static inline double global_bytes(const Grid *grid, int fields)
{
    return (double)fields * (double)grid_points(grid) * sizeof(Number);
}

GlobalField global_zero(const Grid *grid);
void global_free(GlobalField field);

/* Frees `*field`, and puts `next` in its place. */
void global_replace(GlobalField *field, GlobalField next);

/* x += factor y */
void global_add(GlobalField x, Number factor, GlobalField y);

/* dv sum conj(x) y */
Number global_dot(GlobalField x, GlobalField y);
double global_norm(GlobalField x);
double global_largest(GlobalField x);

/* Subtracts the mean in place, if every axis is periodic. */
void global_remove_mean(GlobalField x);

/* Along one axis, u(index) = factor u(stored), for any index at all. */
typedef struct {
    int64_t stored;
    Number factor;
} Image;

Image image_of(const Grid *grid, int axis, int64_t index);

/* scale Lap u */
GlobalField global_laplacian(GlobalField u, int radius, double scale);
double global_laplacian_diagonal(const Grid *grid, int radius, double scale);
GlobalField global_mehrstellen_a(GlobalField u);
GlobalField global_mehrstellen_b(GlobalField u);

/* One Jacobi sweep, in place: x += step (b - scale Lap x). */
void global_jacobi(GlobalField x, GlobalField b, int radius, double scale, double step);

/* Restricts or interpolates to the sizes of `to`. */
GlobalField global_transfer(GlobalField u, const Grid *to, int width);

/* GPAW's preconditioner for the right side `b`, with these coarser grids. */
GlobalField global_precondition(GlobalField b, int radius, const Grid *coarser, int count);

/* (H - energy S) u, and S u */
GlobalField global_hamiltonian(const Model *model, GlobalField potential, double energy,
                               GlobalField u);
GlobalField global_overlap(const Model *model, GlobalField u);

/* The model's own potential, or charge. */
GlobalField global_model(const Model *model);
