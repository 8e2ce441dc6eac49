/* Z = S^(-1/2), by the coupled Newton-Schulz iteration. With S scaled to eigenvalues under 2,
 *
 *     E = 1 - Z Y        Y <- Y (1 + E / 2)        Z <- (1 + E / 2) Z
 *
 * takes Y from S to its root, and Z from 1 to the inverse of that. In the end E squares each time.
 */
#include "sparse/method/density/density.h"

/* A small eigenvalue grows 2.25-fold in a step, so these reach down to 1e-14. */
enum { MAX_STEPS = 45 };

/* Returns the norm of E before the step; or 0 if this step was the last that can gain. */
static double take_step(Density *problem, BlockMatrix *y)
{
    Algebra *algebra = problem->algebra;
    BlockMatrix *z = &problem->root;
    BlockMatrix step = density_product(problem, z, y);

    matrix_replace(algebra, &step, MATRIX_SUM(algebra, {1, &problem->identity}, {-1, &step}));
    const double error = sqrt(matrix_dot(algebra, &step, &step));
    const double noise = density_noise(problem, z);
    const bool last = error * error < noise || error < 3 * noise;

    matrix_replace(algebra, &step, MATRIX_SUM(algebra, {1, &problem->identity}, {0.5, &step}));
    if (!last) {
        matrix_replace(algebra, y, density_product(problem, y, &step));
    }
    matrix_replace(algebra, z, density_product(problem, &step, z));
    matrix_free(algebra, &step);
    return last ? 0 : error;
}

Status inverse_root(Density *problem)
{
    Algebra *algebra = problem->algebra;
    const Interval bounds = matrix_spectrum(algebra, &problem->overlap);
    const double scale = 2 / (bounds.highest + fmax(bounds.lowest, bounds.highest / 8));
    /* Every eigenvalue of E stays between -1 and 1, unless S has one that is not positive. */
    const double max_error = 1.01 * sqrt((double)dimension_length(problem->overlap.rows));
    BlockMatrix y = MATRIX_SUM(algebra, {scale, &problem->overlap});
    double error = bounds.highest > 0 ? max_error : INFINITY;

    problem->root = MATRIX_SUM(algebra, {1, &problem->identity});
    for (problem->root_iterations = 0;
         error > 0 && error <= max_error && problem->root_iterations < MAX_STEPS;
         problem->root_iterations++) {
        error = take_step(problem, &y);
    }
    matrix_free(algebra, &y);
    matrix_replace(algebra, &problem->root, MATRIX_SUM(algebra, {sqrt(scale), &problem->root}));
    TRY(device_status(algebra->device));
    return error == 0 ? STATUS_OK
                      : FAIL(STATUS_BAD_INPUT,
                             "S^(-1/2) does not converge: the overlap is not positive definite, or "
                             "is too nearly "
                             "singular for a filter of %g",
                             problem->filter);
}
