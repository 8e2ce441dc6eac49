/* The energy as a function of rotations between occupied and virtual orbitals: its value, its
 * gradient, and products with its Hessian. A Hessian product costs one J and K build, on the
 * change of the density. */
#include "eri/method/scf/orbitals.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* For a rotation of length 1. The Hessian only steers, so it needs few digits. */
static const double HESSIAN_SCREEN = 1e-8;

static Device *device_of(const Orbitals *orbitals)
{
    return orbitals->scf->fock.comm->device;
}

static Matrix work(const Orbitals *orbitals, int k, int64_t rows, int64_t columns)
{
    return matrix_at(orbitals->scf->work[k].data, rows, columns, 1);
}

static Matrix virtual_part(const Orbitals *orbitals, Matrix coefficients)
{
    return matrix_columns(coefficients, (Range){0, orbitals->virtuals});
}

static Matrix occupied_part(const Orbitals *orbitals, Matrix coefficients)
{
    return matrix_columns(coefficients, (Range){orbitals->virtuals, orbitals->occupied});
}

double rotation_dot(const Orbitals *orbitals, const double *x, const double *y)
{
    double sum = 0;

    for (int64_t k = 0; k < orbitals->size; k++) {
        sum += x[k] * y[k];
    }
    return sum;
}

void rotation_combine(const Orbitals *orbitals, double keep, double *y, double factor,
                      const double *x)
{
    for (int64_t k = 0; k < orbitals->size; k++) {
        y[k] = (keep != 0 ? keep * y[k] : 0) + factor * x[k];
    }
}

/* Every rank takes rank 0's bits, so that all make the same decisions. */
static Status download_rotation(const Orbitals *orbitals, Matrix from, double *rotation)
{
    TRY(device_copy_now(device_of(orbitals), rotation, from.data, matrix_bytes(from)));
    team_broadcast(orbitals->scf->fock.comm->team, rotation, matrix_bytes(from));
    return STATUS_OK;
}

static Status energy_of_density(const Orbitals *orbitals, double *energy)
{
    double energies[FOCK_TERMS];

    TRY(scf_energies(orbitals->scf, energies));
    *energy = 0;
    for (int k = 0; k < FOCK_TERMS; k++) {
        *energy += energies[k];
    }
    team_broadcast(orbitals->scf->fock.comm->team, energy, sizeof *energy);
    return STATUS_OK;
}

/* Mixes some orbitals among themselves, which leaves the density alone, so that the Fock matrix in
 * the first work matrix is diagonal in them. */
static Status diagonalise_within(const Orbitals *orbitals, Matrix from, Matrix to, double *levels)
{
    Device *device = device_of(orbitals);
    const Matrix half = work(orbitals, 1, from.rows, from.columns);
    const Matrix block = work(orbitals, 2, from.columns, from.columns);

    dense_gemm(device, 1, NO_TRANSPOSE, orbitals->scf->work[0], from, 0, half);
    dense_gemm(device, 1, TRANSPOSE_A, from, half, 0, block);
    TRY(matrix_solver_eigen(orbitals->scf->solver, block, levels));
    dense_gemm(device, 1, NO_TRANSPOSE, from, block, 0, to);
    return STATUS_OK;
}

Status orbitals_accept(Orbitals *orbitals, double energy)
{
    Scf *scf = orbitals->scf;
    const Matrix virtuals = virtual_part(orbitals, orbitals->coefficients);
    const Matrix occupied = occupied_part(orbitals, orbitals->coefficients);
    const Matrix half = work(orbitals, 1, occupied.rows, occupied.columns);
    const Matrix gradient = work(orbitals, 2, orbitals->virtuals, orbitals->occupied);
    double *virtual_levels = scf->levels + orbitals->occupied;

    orbitals->energy = energy;
    scf_sum_fock(scf);
    TRY(diagonalise_within(orbitals, virtual_part(orbitals, orbitals->trial), virtuals,
                           virtual_levels));
    TRY(diagonalise_within(orbitals, occupied_part(orbitals, orbitals->trial), occupied,
                           scf->levels));
    dense_gemm(device_of(orbitals), 1, NO_TRANSPOSE, scf->work[0], occupied, 0, half);
    dense_gemm(device_of(orbitals), 1, TRANSPOSE_A, virtuals, half, 0, gradient);
    TRY(download_rotation(orbitals, gradient, orbitals->gradient));
    for (int64_t k = 0; k < orbitals->size; k++) {
        orbitals->gaps[k] =
            virtual_levels[k % orbitals->virtuals] - scf->levels[k / orbitals->virtuals];
    }
    /* F D - D F holds the gradient twice, with a factor of 2. */
    scf->error = sqrt(8 * rotation_dot(orbitals, orbitals->gradient, orbitals->gradient));
    return STATUS_OK;
}

/* `projector` has the occupied space for its range, in the orthonormal columns of `basis`. Its
 * eigenvectors, with the zero eigenvalues first, are then the virtual and the occupied orbitals. */
static Status set_trial(Orbitals *orbitals, Matrix basis, Matrix projector)
{
    double *eigenvalues = memory_small((size_t)projector.rows, sizeof *eigenvalues);
    const Status status = matrix_solver_eigen(orbitals->scf->solver, projector, eigenvalues);

    free(eigenvalues);
    dense_gemm(device_of(orbitals), 1, NO_TRANSPOSE, basis, projector, 0, orbitals->trial);
    return status;
}

Status orbitals_create(Orbitals *orbitals, Scf *scf)
{
    const Matrix basis = scf->orthogonal;
    const int occupied = scf->electrons / 2, virtuals = (int)basis.columns - occupied;
    const int64_t size = (int64_t)virtuals * occupied;
    Device *device = scf->fock.comm->device;
    double energy = NAN;

    *orbitals = (Orbitals){.scf = scf,
                           .virtuals = virtuals,
                           .occupied = occupied,
                           .size = size,
                           .coefficients = new_matrix(device, basis.rows, basis.columns),
                           .trial = new_matrix(device, basis.rows, basis.columns),
                           .gradient = memory_small((size_t)size, sizeof(double)),
                           .gaps = memory_small((size_t)size, sizeof(double))};
    TRY(device_status(device));
    TRY(set_trial(orbitals, basis, work(orbitals, 1, basis.columns, basis.columns)));
    TRY(energy_of_density(orbitals, &energy));
    return orbitals_accept(orbitals, energy);
}

void orbitals_destroy(Orbitals *orbitals)
{
    device_free(device_of(orbitals), orbitals->coefficients.data);
    device_free(device_of(orbitals), orbitals->trial.data);
    free(orbitals->gradient);
    free(orbitals->gaps);
}

Status orbitals_try(Orbitals *orbitals, const double *rotation, double *energy)
{
    Scf *scf = orbitals->scf;
    Device *device = device_of(orbitals);
    const int64_t order = orbitals->coefficients.columns;
    const Matrix span = work(orbitals, 0, order, orbitals->occupied);
    const Matrix projector = work(orbitals, 1, order, order);
    const Matrix occupied = occupied_part(orbitals, orbitals->trial);
    double *host = memory_small(matrix_bytes(span), 1);

    /* The new occupied space is spanned by the rotation above a unit matrix. */
    for (int64_t i = 0; i < orbitals->occupied; i++) {
        for (int a = 0; a < orbitals->virtuals; a++) {
            host[i * order + a] = rotation[i * orbitals->virtuals + a];
        }
        host[i * order + orbitals->virtuals + i] = 1;
    }
    device_write(device, span.data, host, matrix_bytes(span));
    free(host);
    dense_gemm(device, 1, TRANSPOSE_B, span, span, 0, projector);
    TRY(set_trial(orbitals, orbitals->coefficients, projector));
    dense_gemm(device, 2, TRANSPOSE_B, occupied, occupied, 0, scf->density);
    TRY(scf_build(scf));
    return energy_of_density(orbitals, energy);
}

Status orbitals_apply_hessian(const Orbitals *orbitals, const double *rotation, double *product)
{
    Scf *scf = orbitals->scf;
    Device *device = device_of(orbitals);
    const Matrix virtuals = virtual_part(orbitals, orbitals->coefficients);
    const Matrix occupied = occupied_part(orbitals, orbitals->coefficients);
    const Matrix block = work(orbitals, 2, orbitals->virtuals, orbitals->occupied);
    const Matrix half = work(orbitals, 1, occupied.rows, occupied.columns);
    const double length = sqrt(rotation_dot(orbitals, rotation, rotation));
    const double screen = scf->fock.screen;

    /* The change of the density, for a rotation of length 1. */
    device_write(device, block.data, rotation, matrix_bytes(block));
    dense_gemm(device, 1 / length, NO_TRANSPOSE, virtuals, block, 0, half);
    dense_gemm(device, 2, TRANSPOSE_B, half, occupied, 0, scf->work[0]);
    dense_gemm(device, 2, TRANSPOSE_B, occupied, half, 1, scf->work[0]);

    scf->fock.screen = fmax(screen, HESSIAN_SCREEN);
    const Status status = fock_build(&scf->fock, NULL, scf->work[0], scf->work[1], scf->work[2]);
    scf->fock.screen = screen;
    TRY(status);

    /* J - K / 2 of that change, between the virtual and the occupied orbitals. */
    const Matrix response = work(orbitals, 0, occupied.rows, occupied.columns);
    dense_gemm(device, 1, NO_TRANSPOSE, scf->work[1], occupied, 0, response);
    dense_gemm(device, -0.5, NO_TRANSPOSE, scf->work[2], occupied, 1, response);
    dense_gemm(device, length, TRANSPOSE_A, virtuals, response, 0, block);
    TRY(download_rotation(orbitals, block, product));
    for (int64_t k = 0; k < orbitals->size; k++) {
        product[k] += orbitals->gaps[k] * rotation[k];
    }
    return STATUS_OK;
}
