/* Newton's method in a trust region. No step may raise the energy, so it cannot go round in
 * circles. Where the gradient vanishes, it tests the stability, and leaves a saddle point along the
 * lowest mode. */
#include "eri/method/scf/minimum.h"

#include "base/memory.h"
#include "base/units.h"
#include "eri/method/scf/stability.h"

#include <math.h>
#include <stdlib.h>

/* The length of a rotation is the tangent of its angle. */
static const double WIDEST_RADIUS = 0.7;
static const double MIN_GAP = 0.1; /* in the preconditioner */
enum { MAX_CG_STEPS = 40 };

typedef struct {
    Orbitals orbitals;
    double radius;
    double *step, *residual, *direction, *product;
} Descent;

/* How far `step` can go along `direction` before it leaves the trust region. */
static double distance_to_edge(const Descent *descent)
{
    const Orbitals *orbitals = &descent->orbitals;
    const double ss = rotation_dot(orbitals, descent->step, descent->step);
    const double sd = rotation_dot(orbitals, descent->step, descent->direction);
    const double dd = rotation_dot(orbitals, descent->direction, descent->direction);

    return (sqrt(sd * sd + dd * fmax(descent->radius * descent->radius - ss, 0)) - sd) / dd;
}

/* Steihaug's conjugate gradients for H step = -g, which stop at the edge of the region, and go
 * there if the curvature is negative. Also gives the change of the energy that the model predicts.
 */
static Status find_newton_step(Descent *descent, double *predicted)
{
    const Orbitals *orbitals = &descent->orbitals;
    const double gradient = sqrt(rotation_dot(orbitals, orbitals->gradient, orbitals->gradient));
    double previous = INFINITY;

    rotation_combine(orbitals, 0, descent->step, 0, orbitals->gradient);
    rotation_combine(orbitals, 0, descent->residual, -1, orbitals->gradient);
    for (int k = 0; k < MAX_CG_STEPS; k++) {
        for (int64_t i = 0; i < orbitals->size; i++) {
            descent->product[i] = descent->residual[i] / fmax(orbitals->gaps[i], MIN_GAP);
        }
        const double square = rotation_dot(orbitals, descent->residual, descent->product);
        rotation_combine(orbitals, square / previous, descent->direction, 1, descent->product);
        previous = square;
        TRY(orbitals_apply_hessian(orbitals, descent->direction, descent->product));

        const double curvature = rotation_dot(orbitals, descent->direction, descent->product);
        const double edge = distance_to_edge(descent);
        const double length = curvature > 0 ? fmin(square / curvature, edge) : edge;
        rotation_combine(orbitals, 1, descent->step, length, descent->direction);
        rotation_combine(orbitals, 1, descent->residual, -length, descent->product);
        if (length == edge ||
            sqrt(rotation_dot(orbitals, descent->residual, descent->residual)) < 0.03 * gradient) {
            break;
        }
    }
    /* H step is minus the sum of the gradient and the residual. */
    *predicted = 2 * (rotation_dot(orbitals, orbitals->gradient, descent->step) -
                      rotation_dot(orbitals, descent->residual, descent->step));
    return STATUS_OK;
}

/* Takes `step` if it lowers the energy, and adjusts the region to how good the model was. */
static Status try_step(Descent *descent, double predicted, bool *taken)
{
    Orbitals *orbitals = &descent->orbitals;
    const Fock *fock = &orbitals->scf->fock;
    const double noise = 1e-14 * fabs(orbitals->energy) + 10 * fock->screen * fock->basis->working;
    const double length = sqrt(rotation_dot(orbitals, descent->step, descent->step));
    double energy = NAN;

    orbitals->scf->iterations++;
    TRY(orbitals_try(orbitals, descent->step, &energy));
    const double quality = (energy - orbitals->energy - noise) / (predicted - noise);
    descent->radius = quality > 0.75   ? fmin(2 * descent->radius, WIDEST_RADIUS)
                      : quality > 0.25 ? descent->radius
                                       : length / 3;
    *taken = quality > 0;
    return *taken ? orbitals_accept(orbitals, energy) : STATUS_OK;
}

/* The mode is in `direction`. */
static Status leave_saddle(Descent *descent, double eigenvalue, int most)
{
    const Orbitals *orbitals = &descent->orbitals;
    const double slope = rotation_dot(orbitals, orbitals->gradient, descent->direction);
    bool taken = false;

    descent->radius = WIDEST_RADIUS;
    orbitals->scf->error = INFINITY;
    while (!taken && orbitals->scf->iterations < most) {
        const double length = copysign(descent->radius, -slope);
        rotation_combine(orbitals, 0, descent->step, length, descent->direction);
        TRY(try_step(descent, 4 * length * (slope + eigenvalue * length / 2), &taken));
    }
    return STATUS_OK;
}

static Status descend(Descent *descent, double tolerance, int most, Minimum *minimum)
{
    const Scf *scf = descent->orbitals.scf;

    for (;;) {
        while (scf->error > tolerance && scf->iterations < most) {
            double predicted = 0;
            bool taken = false;
            TRY(find_newton_step(descent, &predicted));
            TRY(try_step(descent, predicted, &taken));
        }
        if (!(scf->error <= tolerance)) {
            return STATUS_OK;
        }
        const double start = wall_seconds();
        TRY(stability_lowest_mode(&descent->orbitals, &minimum->lowest_eigenvalue,
                                  descent->direction));
        minimum->testing_seconds += wall_seconds() - start;
        /* A loose tolerance leaves a zero eigenvalue less exact. */
        if (minimum->lowest_eigenvalue > -INSTABILITY - scf->error) {
            return STATUS_OK;
        }
        if (minimum->saddles++ == 0) {
            minimum->first_energy = descent->orbitals.energy;
        }
        TRY(leave_saddle(descent, minimum->lowest_eigenvalue, most));
    }
}

Status scf_find_minimum(Scf *scf, double tolerance, int most, Minimum *minimum)
{
    Descent descent = {.radius = WIDEST_RADIUS / 2};

    *minimum = (Minimum){.lowest_eigenvalue = NAN, .first_energy = NAN};
    if (2 * scf->orthogonal.columns == scf->electrons || scf->iterations < 2) {
        return STATUS_OK;
    }
    /* The orbitals take the room of DIIS's history. */
    device_free(scf->fock.comm->device, scf->diis.focks.data);
    device_free(scf->fock.comm->device, scf->diis.errors.data);

    Status status = orbitals_create(&descent.orbitals, scf);
    const int64_t size = descent.orbitals.size;
    descent.step = memory_small(4 * (size_t)size, sizeof(double));
    descent.residual = descent.step + size;
    descent.direction = descent.step + 2 * size;
    descent.product = descent.step + 3 * size;
    status = status == STATUS_OK ? descend(&descent, tolerance, most, minimum) : status;
    free(descent.step);
    orbitals_destroy(&descent.orbitals);
    return status;
}
