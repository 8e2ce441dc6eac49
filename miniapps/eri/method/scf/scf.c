/* The restricted Hartree-Fock SCF. Each iteration builds the Fock matrix from the density, and
 * extrapolates it by DIIS. It then diagonalises that in an orthogonal basis, and fills the
 * lowest orbitals for the next density. It has converged when F D S - S D F vanishes. */
#include "eri/method/scf/scf.h"

#include "base/memory.h"
#include "base/units.h"
#include "eri/input/one_electron.h"
#include "eri/kernels/elementwise.h"

#include <math.h>
#include <stdlib.h>

/* Mixtures of functions whose squared norm is under this are dropped, as in Gaussian. */
static const double LINEAR_DEPENDENCE = 1e-6;

/* DIIS has stalled if so many iterations do not halve its error. */
enum { DIIS_PATIENCE = 8 };

static Device *device_of(const Scf *scf)
{
    return scf->fock.comm->device;
}

static Matrix reshaped(Matrix room, int64_t rows, int64_t columns)
{
    return matrix_at(room.data, rows, columns, 1);
}

/* Leaves the overlap in the first work matrix. */
static Status make_core(Scf *scf)
{
    const Matrix working = scf->fock.density;
    const int64_t words = working.rows * working.columns;
    double *host = memory_large(2 * (size_t)words, sizeof *host);

    if (host == NULL) {
        return STATUS_CANNOT_RUN;
    }
    one_electron_integrals(scf->fock.comm->team, scf->fock.basis, scf->atoms, scf->atom_count, host,
                           host + words);
    for (int k = 0; k < 2; k++) {
        device_write(device_of(scf), working.data, host + k * words, matrix_bytes(working));
        fock_to_user(&scf->fock, working, k == 0 ? scf->work[0] : scf->term[TERM_CORE].matrix);
    }
    free(host);
    return device_status(device_of(scf));
}

/* out = in diag(factors), with the last work matrix for the diagonal. */
static void scale_columns(const Scf *scf, Matrix in, const double *factors, Matrix out)
{
    const Matrix diagonal = reshaped(scf->work[2], in.columns, in.columns);

    device_fill(device_of(scf), diagonal.data, 0, matrix_bytes(diagonal));
    dense_set_diagonal(device_of(scf), diagonal, factors);
    dense_gemm(device_of(scf), 1, NO_TRANSPOSE, in, diagonal, 0, out);
}

static Status orthogonalise(Scf *scf)
{
    const int order = scf->fock.basis->functions;
    int dropped = 0;

    TRY(matrix_solver_eigen(scf->solver, scf->work[0], scf->levels));
    scf->min_overlap = scf->levels[0];
    for (int k = 0; k < order; k++) {
        dropped += scf->levels[k] < LINEAR_DEPENDENCE;
        scf->levels[k] = 1 / sqrt(fmax(scf->levels[k], LINEAR_DEPENDENCE));
    }
    if (scf->smearing == 0 && 2 * (order - dropped) < scf->electrons) {
        return FAIL(STATUS_BAD_INPUT, "%d independent functions cannot hold %d electrons",
                    order - dropped, scf->electrons);
    }
    scf->orthogonal = new_matrix(device_of(scf), order, order - dropped);
    scale_columns(scf, matrix_columns(scf->work[0], (Range){dropped, order - dropped}),
                  scf->levels + dropped, scf->orthogonal);
    return device_status(device_of(scf));
}

Status scf_create(Scf *scf, const RootTables *roots)
{
    Device *device = device_of(scf);
    const int order = scf->fock.basis->functions;

    TRY(fock_create(&scf->fock, roots));
    scf->term[TERM_CORE] = (FockTerm){.weight = 1, .energy_weight = 1};
    scf->term[TERM_COULOMB] = (FockTerm){.weight = 1, .energy_weight = 0.5};
    scf->term[TERM_EXCHANGE] = (FockTerm){.weight = -0.5, .energy_weight = -0.25};
    for (int k = 0; k < FOCK_TERMS; k++) {
        scf->term[k].matrix = new_matrix(device, order, order);
    }
    scf->density = new_matrix(device, order, order);
    for (int k = 0; k < 3; k++) {
        scf->work[k] = new_matrix(device, order, order);
    }
    scf->levels = memory_small((size_t)order, sizeof(double));
    scf->solver =
        matrix_solver_create(scf->fock.comm, matrix_bytes(scf->density), scf->distributed);
    TRY(make_core(scf));
    TRY(orthogonalise(scf));

    const int64_t words = scf->orthogonal.columns * scf->orthogonal.columns;
    scf->diis = (Diis){.focks = new_matrix(device, words, DIIS_DEPTH),
                       .errors = new_matrix(device, words, DIIS_DEPTH),
                       .numbers = new_matrix(device, DIIS_DEPTH, 1)};
    return device_status(device);
}

void scf_destroy(Scf *scf)
{
    fock_destroy(&scf->fock);
    matrix_solver_destroy(scf->solver);
    free(scf->levels);
}

Status scf_energies(const Scf *scf, double energies[FOCK_TERMS])
{
    const Matrix traces = matrix_rows(scf->diis.numbers, (Range){0, FOCK_TERMS});

    for (int k = 0; k < FOCK_TERMS; k++) {
        dense_gemm(device_of(scf), scf->term[k].energy_weight, TRANSPOSE_A,
                   as_column(scf->term[k].matrix), as_column(scf->density), 0,
                   matrix_rows(traces, (Range){k, 1}));
    }
    return device_copy_now(device_of(scf), energies, traces.data, matrix_bytes(traces));
}

Status scf_build(Scf *scf)
{
    TRY(device_wait(device_of(scf)));
    const double start = wall_seconds();
    TRY(fock_build(&scf->fock, NULL, scf->density, scf->term[TERM_COULOMB].matrix,
                   scf->term[TERM_EXCHANGE].matrix));
    scf->fock_seconds += wall_seconds() - start;
    return STATUS_OK;
}

void scf_sum_fock(const Scf *scf)
{
    const Matrix sum = scf->work[0];

    device_fill(device_of(scf), sum.data, 0, matrix_bytes(sum));
    for (const FockTerm *term = scf->term; term < scf->term + FOCK_TERMS; term++) {
        FOR_EACH(device_of(scf), axpy, sum.rows * sum.columns,
                 &(AxpyArgs){.a = term->weight, .x = term->matrix.data, .y = sum.data});
    }
}

/* X^T F X, in the first work matrix. */
static Matrix orthogonal_fock(const Scf *scf)
{
    Device *device = device_of(scf);
    const Matrix x = scf->orthogonal;
    const Matrix fock = reshaped(scf->work[0], x.columns, x.columns);

    scf_sum_fock(scf);
    dense_gemm(device, 1, NO_TRANSPOSE, scf->work[0], x, 0,
               reshaped(scf->work[2], x.rows, x.columns));
    dense_gemm(device, 1, TRANSPOSE_A, x, reshaped(scf->work[2], x.rows, x.columns), 0, fock);
    return fock;
}

/* Fermi's function, at the potential that gives the right number of electrons. */
static void smear(const Scf *scf, int orbitals, double *occupations)
{
    double low = scf->levels[0] - 1;
    double high = scf->levels[orbitals - 1] + 1;

    for (int halvings = 0; halvings < 100; halvings++) {
        const double potential = (low + high) / 2;
        double electrons = 0;
        for (int k = 0; k < orbitals; k++) {
            electrons += occupations[k] =
                1 - tanh((scf->levels[k] - potential) / (2 * scf->smearing));
        }
        *(electrons < scf->electrons ? &low : &high) = potential;
    }
}

/* From the orbitals in the first work matrix. Leaves the orthogonal density in the second. */
static void occupy(const Scf *scf)
{
    Device *device = device_of(scf);
    const Matrix x = scf->orthogonal;
    const int orbitals = scf->smearing > 0 ? (int)x.columns : scf->electrons / 2;
    const Matrix occupied = reshaped(scf->work[0], x.columns, orbitals);
    const Matrix weighted = reshaped(scf->density, x.columns, orbitals);
    const Matrix density = reshaped(scf->work[1], x.columns, x.columns);
    double *occupations = memory_small((size_t)orbitals, sizeof *occupations);

    for (int k = 0; k < orbitals; k++) {
        occupations[k] = 2;
    }
    if (scf->smearing > 0) {
        smear(scf, orbitals, occupations);
    }
    scale_columns(scf, occupied, occupations, weighted);
    dense_gemm(device, 1, TRANSPOSE_B, weighted, occupied, 0, density);
    dense_gemm(device, 1, NO_TRANSPOSE, x, density, 0, reshaped(scf->work[2], x.rows, x.columns));
    dense_gemm(device, 1, TRANSPOSE_B, reshaped(scf->work[2], x.rows, x.columns), x, 0,
               scf->density);
    free(occupations);
}

Status scf_iterate(Scf *scf, double tolerance, int most, Progress *progress)
{
    Device *device = device_of(scf);
    const int64_t order = scf->orthogonal.columns;
    const Matrix density = reshaped(scf->work[1], order, order);
    const Matrix error = reshaped(scf->work[2], order, order);
    double goal = INFINITY;
    int last_gain = 0;

    scf->error = INFINITY;
    for (scf->iterations = 1;; scf->iterations++) {
        TRY(scf_build(scf));

        const Matrix fock = orthogonal_fock(scf);
        /* A guess comes from no orbitals, so its error means nothing. */
        if (scf->iterations > 1) {
            dense_gemm(device, 1, NO_TRANSPOSE, fock, density, 0, error);
            dense_gemm(device, -1, NO_TRANSPOSE, density, fock, 1, error);
            scf->error = diis_extrapolate(&scf->diis, scf->fock.comm, fock, error);
        }
        if (scf->error <= goal) {
            goal = scf->error / 2;
            last_gain = scf->iterations;
        }
        const bool stalled = scf->smearing == 0 && scf->iterations - last_gain >= DIIS_PATIENCE;
        if (scf->error <= tolerance || scf->iterations >= most || stalled) {
            return matrix_solver_eigen(scf->solver, orthogonal_fock(scf), scf->levels);
        }
        TRY(matrix_solver_eigen(scf->solver, fock, scf->levels));
        occupy(scf);
        progress_update(progress, fmin(fmax(log(scf->error) / log(tolerance), 0), 1));
    }
}
