/* -Lap phi / 4 pi = rho, by conjugate gradients with a V-cycle as the preconditioner, or by GPAW's
 * bare cycles. Norms are sqrt(dv sum r^2). Collective over the domains. */
#pragma once

#include "stencil/method/multigrid/multigrid.h"

enum { POISSON_FIELDS = 6, MAX_CYCLES = 10000 };

typedef struct {
    Multigrid multigrid;
    CycleKind kind;
    Engine *engine;
    double *charge;
    double *potential;
    double *residual, *direction, *work[2];

    /* These describe the latest solution. */
    int cycles;
    double norm[MAX_CYCLES + 1]; /* of the residual, at the start and after each cycle */
} Poisson;

void poisson_plan(Poisson *poisson, CycleKind kind, const Mesh *mesh, int radius);
double poisson_bytes(const Poisson *poisson);
void poisson_allocate(Poisson *poisson, Engine *engine);

static inline const Mesh *poisson_mesh(const Poisson *poisson)
{
    return &poisson->multigrid.level[0].mesh;
}

/* Improves the potential until the norm is `tolerance`, for at most `cycles` cycles, or until
 * rounding stops it. In a periodic cell the mean is taken from the charge and the potential. */
void poisson_solve(Poisson *poisson, double tolerance, int cycles);
