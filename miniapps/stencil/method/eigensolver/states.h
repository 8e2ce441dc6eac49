/* A set of bands for H psi = e S psi, and the steps that improve it. Between steps the bands are
 * S-orthonormal, and H is diagonal in them.
 *
 * All calls but the first two are collective over the workers. A status other than
 * STATUS_CANNOT_RUN comes on all of them. */
#pragma once

#include "linalg/solver.h"
#include "stencil/method/eigensolver/bands.h"
#include "stencil/method/eigensolver/barrier.h"

typedef struct {
    int count;
    int batch;        /* the most of a rank's bands that go through the stencils at once */
    bool distributed; /* ScaLAPACK decomposes the matrices */
    Multigrid preconditioner;

    Engine *engine;
    Hamiltonian hamiltonian;
    Barrier barrier;
    BandAlgebra algebra;
    MatrixSolver *solver;
    Bands psi;
    Bands spare;       /* as large, and free between steps */
    double *scratch;   /* two batches; the preconditioner works in the second */
    double *matrix[3]; /* count^2 elements, twice; and (2 count)^2 */
    double *energies;  /* these two are in host memory, for all bands */
    double *residuals; /* norms, as last measured */
    uint64_t seed;
    uint64_t draws;
} States;

void states_plan(States *states, const Layout *layout, const Mesh *mesh, int radius, int count,
                 CycleKind preconditioner);
double states_bytes(const States *states, const Layout *layout, const Model *model);

Status states_create(States *states, Engine *engine, const Model *model, uint64_t seed);
void states_destroy(States *states);

/* Replaces the bands from `first` on by smooth random ones. From 0, it always gives the same. */
Status states_randomise(States *states, int first);

/* By Cholesky's method, so each band mixes only with those before it. */
Status states_orthonormalise(States *states);

/* Within the space that they span. */
Status states_diagonalise(States *states);

void states_measure_residuals(States *states);

/* One step of RMM-DIIS, which measures the residuals before it. The two steps above must follow. */
void states_rmm_diis(States *states);

/* One step of block Davidson, with new directions for the bands from `first` on, whose residuals
 * before it are measured. Rounding builds up, so after some steps the same two should follow. */
Status states_davidson(States *states, int first);

/* ---- For the steps themselves */

/* Some of this rank's bands. */
typedef struct {
    int first; /* by local number */
    int count;
    int64_t offset; /* in words */
} Batch;

/* The batch that begins at a local number. Its count is 0 after the last. */
Batch states_batch(const States *states, int first);
int states_global_band(const States *states, int local);
double states_point_volume(const States *states);

/* out = (H - e S) in, with the batch's energies */
void states_apply_shifted(const States *states, Batch batch, const double *in, double *out);

/* out = K in, which may change `in` by rounding */
void states_precondition(const States *states, Batch batch, double *in, double *out);

/* psi += K in, which may use the first batch of the spare bands */
void states_step_along(const States *states, Batch batch, double *in);

/* Gives every rank the residuals, after each group has set its own and zeroed the others. */
void states_share_residuals(States *states);

/* out = left^H S right, summed over the ranks. */
void states_overlap(States *states, Bands left, Bands right, Matrix out);

Status states_eigen(States *states, Matrix a, double *eigenvalues);
