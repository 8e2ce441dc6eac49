/* From where DIIS has stopped to a minimum of the energy. DIIS seeks any point where the gradient
 * vanishes, so at long bonds it may end on a saddle point, or never settle. */
#pragma once

#include "eri/method/scf/scf.h"

typedef struct {
    double lowest_eigenvalue; /* of the orbital Hessian at the end; NaN with no virtual orbitals */
    int saddles;              /* that were left on the way */
    double first_energy;      /* of the first of them, without the repulsion of the nuclei */
    double testing_seconds;   /* spent on the tests of stability */
} Minimum;

/* After scf_iterate(). Its steps count as iterations; it stops at `most` of them in all, and
 * `error` is then above the tolerance. Collective. */
Status scf_find_minimum(Scf *scf, double tolerance, int most, Minimum *minimum);
