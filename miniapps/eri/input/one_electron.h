/* The overlap, and the kinetic plus nuclear energy, over working functions. */
#pragma once

#include "eri/input/basis.h"
#include "parallel/team.h"

/* Into matrices in host memory, which must be zero. Collective. */
void one_electron_integrals(const Team *team, const Basis *basis, const Atom *atoms, int count,
                            double *overlap, double *core);
