/* The checks that several tasks make. Collective over the workers. */
#pragma once

#include "solvers/scf.h"
#include "verify/gather.h"

/* Over every element of every band: they are S-orthonormal, and H is diagonal in them. */
void check_states(const States *states, Whole potential);

/* The residuals of the first `wanted` bands: mixed, and the first and last on their own. */
void check_residuals(const States *states, Whole potential, int wanted, double tolerance);

/* The norm of the residual, for this charge, is at most `bound` and is what the solver says.
 * Returns the Hartree energy on rank 0. */
double check_poisson(const Poisson *poisson, int radius, Whole charge, Whole potential,
                     double bound);

/* All of the last iteration. Reports the Hartree energy. */
void check_scf(const Scf *scf);
