/* The density matrix in three stages: the inverse square root of the overlap, purification of
 * the Hamiltonian in the orthogonal basis, and the change back. Each is a series of filtered
 * sparse products, so the cost grows linearly with the system. */
#include "sparse/method/density/density.h"

#include <float.h>

double density_noise(const Density *problem, const BlockMatrix *matrix)
{
    const double order = (double)dimension_length(matrix->rows);
    return problem->filter * sqrt(matrix_blocks(problem->algebra, matrix)) +
           16 * DBL_EPSILON * order;
}

void density_clear(Density *problem)
{
    matrix_free(problem->algebra, &problem->root);
    matrix_free(problem->algebra, &problem->half);
    matrix_free(problem->algebra, &problem->density);
}

Status density_solve(Density *problem)
{
    Algebra *algebra = problem->algebra;
    Phases *phases = algebra->phases;
    BlockMatrix *x = &problem->half;

    phase_begin(phases, "inverse root");
    Status status = inverse_root(problem);
    phase_end(phases, NO_WORK);
    TRY(status);

    phase_begin(phases, "change of basis");
    *x = density_product(problem, &problem->root, &problem->hamiltonian);
    matrix_replace(algebra, x, density_product(problem, x, &problem->root));
    phase_end(phases, NO_WORK);

    phase_begin(phases, "purification");
    status = purify(problem, x);
    phase_end(phases, NO_WORK);
    TRY(status);

    phase_begin(phases, "change of basis");
    matrix_replace(
        algebra, x,
        multiply(algebra, (Multiplication){
                              .alpha = 2, .a = &problem->root, .b = x, .filter = problem->filter}));
    problem->density = density_product(problem, x, &problem->root);
    phase_end(phases, NO_WORK);
    return device_status(algebra->device);
}
