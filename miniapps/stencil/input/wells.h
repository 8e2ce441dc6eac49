/* Gaussian wells: the atoms of the model. Each is seen by its nearest periodic image only. */
#pragma once

#include "input/gaussians.h"
#include "stencil/method/grid/grid.h"

/* The strength is the amplitude, and the centre is in fractions of the lattice vectors. */
typedef Gaussian Well;
typedef Gaussians Wells;

typedef enum { STRUCTURE_NONE, STRUCTURE_LATTICE, STRUCTURE_TUBE } Structure;

/* A shaken lattice that keeps clear of the walls, so a crystal, slab, wire or cluster; or a tube
 * along the third axis. */
Wells wells_generate(Structure structure, int count, const Grid *grid, uint64_t seed);

/* A grid point near a centre. */
typedef struct {
    int64_t point; /* in the box */
    double offset[3];
    double square;
    double turns; /* the Bloch phase of the centre's nearest image, over 2 pi */
} Nearby;

/* Visits the box's points that are closer than `radius`, in order, leaving out the walls. */
void visit_nearby(const Grid *grid, const Box *box, const double centre[3], double radius,
                  void (*visit)(const Nearby *, void *context), void *context);

/* Adds the sum of amplitude exp(-d^2 / 2 sigma^2) to a real field in host memory. */
void wells_add_to(const Wells *wells, const Grid *grid, const Box *box, double *field);

/* Adds the sum of (omega_c d_c)^2 / 2, where d is measured from the middle of the cell. */
void harmonic_add_to(const double omega[3], const Grid *grid, const Box *box, double *field);
