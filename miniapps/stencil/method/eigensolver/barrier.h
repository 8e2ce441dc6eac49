/* The preconditioner K knows only the kinetic energy, so it overshoots where the potential rises
 * far above the bands, as on the flanks of a trap. With U the excess and g the gain of K on long
 * waves,
 *
 *     K' = D K D + (1 - D^2) / (diag T + U)        D^2 = 1 / (1 + g U)
 *
 * is K where U is small, and Jacobi's step where it is large. */
#pragma once

#include "stencil/method/eigensolver/hamiltonian.h"
#include "stencil/method/multigrid/multigrid.h"

typedef struct {
    bool high;         /* else K serves as it is */
    double *damping;   /* D */
    double *undamping; /* 1 / D */
    double *jacobi;    /* the second term, over D */
} Barrier;

enum { BARRIER_FIELDS = 3 };

/* Measures the barrier for bands up to `energy`. Collective over the domains. */
Status barrier_measure(Barrier *barrier, const Hamiltonian *hamiltonian, const Multigrid *k,
                       double energy);

/* out = K' in. It works on `in`, and restores it to within rounding. */
void barrier_precondition(const Barrier *barrier, const Multigrid *k, Engine *engine, int bands,
                          double *in, double *out);
