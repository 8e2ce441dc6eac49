/* One operator, recomputed on the global grid. */
#include "stencil/verify/checks.h"

#include <math.h>

static const double POISSON_SCALE = -1 / (4 * M_PI);
static const double JACOBI_WEIGHT = 2.0 / 3;

static GlobalField expected_jacobi(const Operation *operation, GlobalField in,
                                   GlobalField right_side)
{
    const int radius = operation->model->radius;
    const double step = JACOBI_WEIGHT / global_laplacian_diagonal(&in.grid, radius, POISSON_SCALE);
    const GlobalField x = global_zero(&in.grid);

    global_add(x, 1, in);
    for (int k = 0; k < operation->sweeps; k++) {
        global_jacobi(x, right_side, radius, POISSON_SCALE, step);
    }
    return x;
}

static GlobalField expected_hamiltonian(const Model *model, GlobalField in)
{
    const GlobalField potential = global_model(model);
    const GlobalField out = global_hamiltonian(model, potential, 0, in);

    global_free(potential);
    return out;
}

GlobalField operation_expected(const Operation *operation, GlobalField in, GlobalField right_side)
{
    const int radius = operation->model->radius;

    switch (operation->kind) {
    case OPERATOR_MEHRSTELLEN_A:
        return global_mehrstellen_a(in);
    case OPERATOR_MEHRSTELLEN_B:
        return global_mehrstellen_b(in);
    case OPERATOR_JACOBI:
        return expected_jacobi(operation, in, right_side);
    case OPERATOR_RESTRICT:
    case OPERATOR_INTERPOLATE:
        return global_transfer(in, &operation->to.grid, operation->width);
    case OPERATOR_PRECONDITION:
        return global_precondition(in, radius,
                                   (Grid[]){mesh_scaled(&operation->from, 1, 2).grid,
                                            mesh_scaled(&operation->from, 1, 4).grid},
                                   2);
    case OPERATOR_HAMILTONIAN:
        return expected_hamiltonian(operation->model, in);
    default:
        return global_laplacian(in, radius, 1);
    }
}
