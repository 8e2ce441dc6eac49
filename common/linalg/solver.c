#include "linalg/solver.h"

#include "base/memory.h"
#include "linalg/scalapack.h"

#include <math.h>
#include <stdlib.h>

struct MatrixSolver {
    const Team *team;
    Device *device;
    Communicator *comm;
    ProcessGrid *grid; /* NULL unless distributed */
};

bool matrix_solver_should_distribute(Backend backend, int64_t ranks, int64_t order)
{
    return backend == BACKEND_CPU ? ranks >= 4 && order >= 512 : ranks >= 64 && order >= 8192;
}

MatrixSolver *matrix_solver_create(Communicator *comm, size_t largest_bytes, bool distributed)
{
    MatrixSolver *solver = memory_small(1, sizeof *solver);

    solver->team = comm->team;
    solver->device = comm->device;
    solver->comm = comm;
    comm_reserve(comm, 1, largest_bytes);
    solver->grid = distributed ? process_grid_create(comm->team) : NULL;
    return solver;
}

void matrix_solver_destroy(MatrixSolver *solver)
{
    if (solver != NULL) {
        process_grid_destroy(solver->grid);
        free(solver);
    }
}

/* Gives all ranks the result. From ScaLAPACK, each element is on one rank and zero on the
 * others; otherwise rank 0 has them all. */
static Status share(MatrixSolver *solver, Matrix result, bool succeeded, const char *failure)
{
    TRY(device_status(solver->device));
    if (!team_allreduce_and(solver->team, succeeded)) {
        return FAIL(STATUS_WRONG_ANSWER, "%s", failure);
    }
    if (solver->grid != NULL) {
        comm_allreduce(solver->comm, result.data, result.rows * result.columns * result.words);
    } else {
        comm_broadcast(solver->comm, result.data, matrix_bytes(result));
    }
    return device_status(solver->device);
}

/* ScaLAPACK works in host memory. Without `eigenvalues`, it inverts the Cholesky factor. */
static bool on_all_ranks(MatrixSolver *solver, Matrix a, Matrix result, double *eigenvalues)
{
    Matrix host = a;
    bool succeeded = false;

    host.data = device_allocate(solver->device, MEMORY_PINNED, matrix_bytes(a));
    if (device_copy_now(solver->device, host.data, a.data, matrix_bytes(a)) == STATUS_OK) {
        succeeded = eigenvalues != NULL ? scalapack_eigen(solver->grid, host, eigenvalues)
                                        : scalapack_inverse_cholesky(solver->grid, host);
        device_write(solver->device, result.data, host.data, matrix_bytes(a));
    }
    device_free(solver->device, host.data);
    return succeeded;
}

Status matrix_solver_eigen(MatrixSolver *solver, Matrix a, double *eigenvalues)
{
    bool succeeded = true;

    if (solver->grid != NULL) {
        succeeded = on_all_ranks(solver, a, a, eigenvalues);
    } else if (solver->team->rank == 0) {
        succeeded = dense_eigen(solver->device, a, eigenvalues);
    }
    for (int64_t k = 0; k < a.rows && solver->team->rank == 0; k++) {
        succeeded = succeeded && isfinite(eigenvalues[k]);
    }
    TRY(share(solver, a, succeeded, "a matrix could not be diagonalised"));
    team_broadcast(solver->team, eigenvalues, (size_t)a.rows * sizeof(double));
    return STATUS_OK;
}

static void set_identity(Device *device, Matrix zeros)
{
    double *ones = memory_small((size_t)zeros.rows, sizeof *ones);

    for (int64_t k = 0; k < zeros.rows; k++) {
        ones[k] = 1;
    }
    dense_set_diagonal(device, zeros, ones);
    free(ones);
}

Status matrix_solver_inverse_cholesky(MatrixSolver *solver, Matrix a, Matrix inverse)
{
    bool succeeded = true;

    device_fill(solver->device, inverse.data, 0, matrix_bytes(inverse));
    if (solver->grid != NULL) {
        succeeded = on_all_ranks(solver, a, inverse, NULL);
    } else if (solver->team->rank == 0) {
        set_identity(solver->device, inverse);
        succeeded = dense_cholesky_solve(solver->device, a, inverse);
    }
    return share(solver, inverse, succeeded, "an overlap matrix is not positive definite");
}
