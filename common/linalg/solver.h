/* Decompositions of a Hermitian matrix that every rank of a team holds on its device. Either rank 0
 * works on its device, or all ranks work on block-cyclic parts through ScaLAPACK. Both ways, every
 * rank ends with the same bits. All calls are collective. */
#pragma once

#include "gpu/dense.h"
#include "parallel/communicator.h"

BEGIN_C_DECLARATIONS

typedef struct MatrixSolver MatrixSolver;

/* Whether ScaLAPACK is the faster way. A GPU outruns many CPU cores up to a high order. */
bool matrix_solver_should_distribute(Backend backend, int64_t ranks, int64_t order);

/* Failure shows in device_status(). */
MatrixSolver *matrix_solver_create(Communicator *comm, size_t largest_bytes, bool distributed);
void matrix_solver_destroy(MatrixSolver *solver);

/* These read the upper triangle of a matrix with no gaps between its columns. STATUS_WRONG_ANSWER
 * comes on all ranks, and means that the matrix has no such decomposition. */

/* Replaces A by its eigenvectors. The eigenvalues go to host memory, in rising order. */
Status matrix_solver_eigen(MatrixSolver *solver, Matrix a, double *eigenvalues);

/* U^-1, where A = U^H U. A is spoiled. */
Status matrix_solver_inverse_cholesky(MatrixSolver *solver, Matrix a, Matrix inverse);

END_C_DECLARATIONS
