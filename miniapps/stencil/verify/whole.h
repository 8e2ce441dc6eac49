/* The operators once more, for verification: on a whole grid in one rank's host memory, always in
 * complex numbers, and straight from their definitions. They share no arithmetic with the kernels,
 * and know nothing of domains or halos. Each returns a new field. */
#pragma once

#include "model/model.h"

#include <complex.h>

typedef double complex Number;

typedef struct {
    Grid grid;
    Number *at;
} Whole;

/* The fields that verification holds at once, at most. */
static inline double whole_bytes(const Grid *grid, int fields)
{
    return (double)fields * (double)grid_points(grid) * sizeof(Number);
}

Whole whole_zero(const Grid *grid);
void whole_free(Whole field);

/* Frees `*field`, and puts `next` in its place. */
void whole_replace(Whole *field, Whole next);

/* x += factor y */
void whole_add(Whole x, Number factor, Whole y);

/* dv sum conj(x) y */
Number whole_dot(Whole x, Whole y);
double whole_norm(Whole x);
double whole_largest(Whole x);

/* In place, and only if every axis is periodic. */
void whole_remove_mean(Whole x);

/* Along one axis, u(index) = factor u(stored), for any index at all. */
typedef struct {
    int64_t stored;
    Number factor;
} Image;

Image image_of(const Grid *grid, int axis, int64_t index);

/* scale Lap u */
Whole whole_laplacian(Whole u, int radius, double scale);
double whole_laplacian_diagonal(const Grid *grid, int radius, double scale);
Whole whole_mehrstellen_a(Whole u);
Whole whole_mehrstellen_b(Whole u);

/* In place: x += step (b - scale Lap x) */
void whole_jacobi(Whole x, Whole b, int radius, double scale, double step);

/* Restricts or interpolates to the sizes of `to`. */
Whole whole_transfer(Whole u, const Grid *to, int width);

/* GPAW's preconditioner for the right side `b`, with these coarser grids. */
Whole whole_precondition(Whole b, int radius, const Grid *coarser, int count);

/* (H - energy S) u, and S u */
Whole whole_hamiltonian(const Model *model, Whole potential, double energy, Whole u);
Whole whole_overlap(const Model *model, Whole u);

/* The model's own potential, or charge. */
Whole whole_model(const Model *model);
