/* The density matrix with no diagonalisation, as CP2K's linear-scaling SCF makes it:
 *
 *     Z = S^(-1/2)        X = step(mu - Z H Z)        P = 2 Z X Z
 *
 * Collective. A status other than STATUS_CANNOT_RUN comes on all ranks. */
#pragma once

#include "sparse/method/multiply/multiply.h"

typedef enum { METHOD_TRS4, METHOD_SIGN } Method;

typedef struct {
    Algebra *algebra;
    BlockMatrix hamiltonian, overlap, identity;
    double filter;
    double occupied; /* orbitals */
    Method method;
    double min_gap; /* hartree */

    /* The results. The last product's operands are kept, so that it can be verified. */
    BlockMatrix root, half, density;
    int root_iterations;
    int iterations;
} Density;

Status density_solve(Density *problem);

/* Frees the results. */
void density_clear(Density *problem);

/* ---- Its stages */

Status inverse_root(Density *problem);

/* Replaces a Hamiltonian in an orthogonal basis by the projector on its occupied states. */
Status purify(Density *problem, BlockMatrix *x);

static inline BlockMatrix density_product(const Density *problem, const BlockMatrix *a,
                                          const BlockMatrix *b)
{
    return multiply(problem->algebra,
                    (Multiplication){.alpha = 1, .a = a, .b = b, .filter = problem->filter});
}

/* The Frobenius norm that the filter and rounding leave in a product like `matrix`. */
double density_noise(const Density *problem, const BlockMatrix *matrix);
