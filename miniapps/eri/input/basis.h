/* A molecule's shells, ready for integrals.
 *
 * Integrals are over working functions: x^i y^j z^k times a shell's radial part, which is scaled so
 * that x^l has norm 1. The user's functions, pure or Cartesian and each of norm 1, are sums of
 * those. In the working order, shells of one momentum and contraction are together, as are then the
 * elements of the matrices that one class reads. */
#pragma once

#include "eri/input/molecule.h"
#include "eri/kernels/cartesian.h"

typedef struct {
    int l;
    int atom;
    int place;      /* among the shells, in the working order */
    int first;      /* working function */
    int user_first; /* and user's */
    bool pure;
    int primitives;
    double centre[3];
    double exponent[MAX_PRIMITIVES];
    double coefficient[MAX_PRIMITIVES]; /* of bare Gaussians */
} Shell;

typedef struct {
    int shells;
    Shell *shell; /* in the order of the atoms */
    int working;  /* functions */
    int functions;
    int highest_l;
} Basis;

/* The user's. */
int shell_functions(const Shell *shell);

/* Makes the basis of all atoms, or of atom `only` if that is not negative. */
Basis basis_create(const Molecule *molecule, int only);
void basis_free(Basis *basis);

/* Column f gets user's function f, in `working` rows that must be zero. Pure shells run from m = -l
 * to l. */
void basis_expansion(const Basis *basis, double *matrix);

static inline double square_distance(const double a[3], const double b[3])
{
    return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) +
           (a[2] - b[2]) * (a[2] - b[2]);
}

/* Two primitives' product is dropped once it has decayed by more than exp(-this): 2e-22. */
enum { MAX_DECAY = 50 };
