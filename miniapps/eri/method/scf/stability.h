/* The test for an internal instability (Seeger and Pople 1977): a solution is a minimum among real,
 * restricted determinants only if the orbital Hessian has no negative eigenvalue. */
#pragma once

#include "eri/method/scf/orbitals.h"

/* An eigenvalue above minus this, in hartree, counts as zero. A broken symmetry leaves true zeros.
 */
#define INSTABILITY 1e-4

/* The host holds so many rotations for it. */
enum { STABILITY_DEPTH = 20, STABILITY_ROTATIONS = 2 * STABILITY_DEPTH + 1 };

/* The lowest eigenvalue, to a few percent, and its eigenvector of length 1. Collective. */
Status stability_lowest_mode(const Orbitals *orbitals, double *eigenvalue, double *mode);
