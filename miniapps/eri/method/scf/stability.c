/* The stability test: finds the lowest eigenvalue of the orbital Hessian. A negative one means
 * that the SCF has stopped on a saddle point. It uses Davidson's method from a random start, so
 * that no symmetry is left out. */
#include "eri/method/scf/stability.h"

#include "base/memory.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>

/* A small residual shows only that some eigenvalue is near. The first steps give a lower one, which
 * the start may hold little of, the time to grow. */
enum { MIN_STEPS = 8, MAX_STEPS = 300 };
static const double ACCURACY = 0.03;

/* Keeps the preconditioner positive, so that it favours the lowest mode and not the nearest. */
static const double MIN_DENOMINATOR = 0.05;

typedef struct {
    const Orbitals *orbitals;
    int count;
    double *basis, *products; /* orthonormal rotations, and H times each */
    double projected[STABILITY_DEPTH][STABILITY_DEPTH];
} Subspace;

static double *column(const Subspace *subspace, double *rotations, int k)
{
    return rotations + k * subspace->orbitals->size;
}

/* Most weight goes to the smallest gaps, where instabilities are. */
static void start_at_random(const Orbitals *orbitals, double *rotation)
{
    double least = INFINITY;

    for (int64_t k = 0; k < orbitals->size; k++) {
        least = fmin(least, orbitals->gaps[k]);
    }
    for (int64_t k = 0; k < orbitals->size; k++) {
        const double uniform = random_uniforms(2, (uint64_t)k, 0).value[0];
        rotation[k] = (uniform < 0.5 ? uniform - 1 : uniform) /
                      pow(orbitals->gaps[k] - least + 4 * MIN_DENOMINATOR, 2);
    }
}

static Status extend(Subspace *subspace, double *direction)
{
    const Orbitals *orbitals = subspace->orbitals;
    const int last = subspace->count++;
    double *product = column(subspace, subspace->products, last);

    /* Gram-Schmidt is done twice, since one pass can leave much of a nearly dependent direction. */
    for (int k = 0; k < 2 * last; k++) {
        const double *earlier = column(subspace, subspace->basis, k % last);
        rotation_combine(orbitals, 1, direction, -rotation_dot(orbitals, earlier, direction),
                         earlier);
    }
    rotation_combine(orbitals, 0, column(subspace, subspace->basis, last),
                     1 / sqrt(rotation_dot(orbitals, direction, direction)), direction);
    TRY(orbitals_apply_hessian(orbitals, column(subspace, subspace->basis, last), product));
    for (int k = 0; k <= last; k++) {
        subspace->projected[last][k] =
            rotation_dot(orbitals, column(subspace, subspace->basis, k), product);
    }
    return STATUS_OK;
}

/* Finds the lowest Ritz value, its vector, and H times that. Collective. */
static Status lowest_ritz_pair(const Subspace *subspace, double *value, double *mode,
                               double *product)
{
    const Orbitals *orbitals = subspace->orbitals;
    Subspace copy = *subspace;
    double values[STABILITY_DEPTH] = {NAN};
    Device *cpu = device_open_cpu();

    dense_eigen(cpu,
                (Matrix){.data = copy.projected[0],
                         .rows = copy.count,
                         .columns = copy.count,
                         .stride = STABILITY_DEPTH,
                         .words = 1},
                values);
    const Status status = device_status(cpu);
    device_close(cpu);
    TRY(team_agree(orbitals->scf->fock.comm->team, status));
    team_broadcast(orbitals->scf->fock.comm->team, values, sizeof values[0]);
    team_broadcast(orbitals->scf->fock.comm->team, copy.projected[0], sizeof copy.projected[0]);
    for (int k = 0; k < copy.count; k++) {
        rotation_combine(orbitals, k > 0, mode, copy.projected[0][k], column(&copy, copy.basis, k));
        rotation_combine(orbitals, k > 0, product, copy.projected[0][k],
                         column(&copy, copy.products, k));
    }
    *value = values[0];
    return STATUS_OK;
}

static Status iterate(Subspace *subspace, double *residual, double *eigenvalue, double *mode)
{
    const Orbitals *orbitals = subspace->orbitals;

    start_at_random(orbitals, residual);
    for (int step = 1; step <= MAX_STEPS; step++) {
        TRY(extend(subspace, residual));
        TRY(lowest_ritz_pair(subspace, eigenvalue, mode, residual));
        const bool complete = subspace->count == orbitals->size;
        if (subspace->count == STABILITY_DEPTH) {
            rotation_combine(orbitals, 0, subspace->basis, 1, mode);
            rotation_combine(orbitals, 0, subspace->products, 1, residual);
            subspace->projected[0][0] = *eigenvalue;
            subspace->count = 1;
        }
        rotation_combine(orbitals, 1, residual, -*eigenvalue, mode);
        const double norm = sqrt(rotation_dot(orbitals, residual, residual));
        if (complete || norm < 1e-10 ||
            (step >= MIN_STEPS && norm < fmax(ACCURACY * fabs(*eigenvalue), INSTABILITY))) {
            return STATUS_OK;
        }
        for (int64_t k = 0; k < orbitals->size; k++) {
            residual[k] /= fmax(orbitals->gaps[k] - *eigenvalue, MIN_DENOMINATOR);
        }
    }
    return *eigenvalue < -INSTABILITY
               ? STATUS_OK
               : FAIL(STATUS_WRONG_ANSWER,
                      "the test of the SCF's stability has not converged in %d steps", MAX_STEPS);
}

Status stability_lowest_mode(const Orbitals *orbitals, double *eigenvalue, double *mode)
{
    double *memory = memory_large(STABILITY_ROTATIONS * (size_t)orbitals->size, sizeof *memory);

    if (memory == NULL) {
        return STATUS_CANNOT_RUN;
    }
    Subspace subspace = {.orbitals = orbitals,
                         .basis = memory + orbitals->size,
                         .products = memory + (1 + STABILITY_DEPTH) * orbitals->size};
    const Status status = iterate(&subspace, memory, eigenvalue, mode);

    free(memory);
    return status;
}
