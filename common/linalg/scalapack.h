/* ScaLAPACK, for a Hermitian matrix that every rank holds in host memory. Collective. */
#pragma once

#include "gpu/dense.h"
#include "parallel/team.h"

typedef struct ProcessGrid ProcessGrid;

/* Makes a BLACS grid that is as square as the team allows. */
ProcessGrid *process_grid_create(const Team *team);
void process_grid_destroy(ProcessGrid *grid);

/* These read the upper triangle. They leave this rank's block-cyclic part of the result in its
 * place in `a`, and zero elsewhere. False if the matrix has no such decomposition. */
bool scalapack_eigen(const ProcessGrid *grid, Matrix a, double *eigenvalues);
bool scalapack_inverse_cholesky(const ProcessGrid *grid, Matrix a);
