/* The checks that several tasks make. Collective over the workers. */
#pragma once

#include "stencil/method/operation.h"
#include "stencil/method/scf.h"
#include "stencil/verify/gather.h"

/* Over every element of every band: they are S-orthonormal, and H is diagonal in them. */
void check_states(Report *report, const States *states, GlobalField potential);

/* The residuals of the first `wanted` bands: mixed, and the first and last on their own. */
void check_residuals(Report *report, const States *states, GlobalField potential, int wanted,
                     double tolerance);

/* The norm of the residual, for this charge, is at most `bound` and is what the solver says.
 * Returns the Hartree energy on rank 0. */
double check_poisson(Report *report, const Poisson *poisson, int radius, GlobalField charge,
                     GlobalField potential, double bound);

/* All of the last iteration. Reports the Hartree energy. */
void check_scf(Report *report, const Scf *scf);

/* What an operation should give, on rank 0. */
GlobalField operation_expected(const Operation *operation, GlobalField in, GlobalField right_side);
