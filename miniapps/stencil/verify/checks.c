#include "stencil/verify/checks.h"

#include "base/memory.h"
#include "stencil/method/grid/stencils.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static const Mesh *mesh_of(const States *states)
{
    return &states->preconditioner.level[0].mesh;
}

/* Roughly the largest eigenvalue, against which rounding is measured. On rank 0. */
static double energy_scale(const States *states, GlobalField potential)
{
    const double *d = states->hamiltonian.model->projectors.d;
    return stencil_bound(&states->hamiltonian.kinetic) + global_largest(potential) + fabs(d[0]) +
           fabs(d[1]);
}

/* Returns <band|first> and <band|second> for each band. */
static Number *project_bands(const States *states, GlobalField first, GlobalField second)
{
    Engine *engine = states->engine;
    const Box *box = &mesh_of(states)->box;
    double *fields[2] = {scatter(engine, mesh_of(states), first),
                         scatter(engine, mesh_of(states), second)};
    Number *products = memory_small(2 * (size_t)states->count, sizeof *products);

    for (int local = 0; local < states->psi.mine.columns; local++) {
        double *band = download_band(engine, box, states->psi.mine.data, local);
        for (int f = 0; f < 2; f++) {
            double re = 0, im = 0;
#pragma omp parallel for reduction(+ : re, im)
            for (int64_t k = 0; k < box_points(box); k++) {
                const Complex term = times(conjugate(load(band, k, box->words)),
                                           load(fields[f], k, box->words), box->words);
                re += term.re;
                im += term.im;
            }
            products[2 * states_global_band(states, local) + f] =
                (re + I * im) * grid_point_volume(&first.grid);
        }
        free(band);
    }
    team_allreduce(&engine->layout.workers, REDUCE_SUM, (double *)products,
                   4 * (int64_t)states->count);
    free(fields[0]);
    free(fields[1]);
    return products;
}

/* With x = sum w_n psi_n, <psi_n|S x> = w_n and <psi_n|H x> = e_n w_n. */
void check_states(Report *report, const States *states, GlobalField potential)
{
    Engine *engine = states->engine;
    const Model *model = states->hamiltonian.model;
    const double rounding = 1e-12 * sqrt(states->count);
    double *weight = random_weights(states->count);
    const GlobalField x =
        gather_mixture(engine, mesh_of(states), states->psi.mine.data, states->count, weight);
    const GlobalField sx = is_root(engine) ? global_overlap(model, x) : x;
    const GlobalField hx = is_root(engine) ? global_hamiltonian(model, potential, 0, x) : x;
    Number *products = project_bands(states, sx, hx);
    Check orthonormal = {.name = "orthonormality",
                         .reason =
                             "each band against S times a random mixture of all; to rounding"};
    Check diagonal = {.name = "subspace",
                      .reason = "the same for H, against the band's energy; to rounding"};

    if (is_root(engine)) {
        const double scale = energy_scale(states, potential);
        for (int n = 0; n < states->count; n++) {
            check_compare(&orthonormal, cabs(products[2 * n] - weight[n]), 0,
                          (Tolerance){.absolute = rounding});
            check_compare(&diagonal, cabs(products[2 * n + 1] - states->energies[n] * weight[n]), 0,
                          (Tolerance){.absolute = rounding * scale});
        }
    }
    report_check(report, orthonormal);
    report_check(report, diagonal);
    global_free(x);
    global_free(sx);
    global_free(hx);
    free(products);
    free(weight);
}

/* |H sum w_n psi_n - S sum e_n w_n psi_n| is at most the sum of |w_n| times the tolerance. */
static void compare_residual(Check *check, const States *states, GlobalField potential,
                             const double *weight, int wanted, double tolerance)
{
    Engine *engine = states->engine;
    double *scaled = memory_small((size_t)wanted, sizeof *scaled);
    double total = 0;

    for (int n = 0; n < wanted; n++) {
        scaled[n] = states->energies[n] * weight[n];
        total += fabs(weight[n]);
    }
    GlobalField x = gather_mixture(engine, mesh_of(states), states->psi.mine.data, wanted, weight);
    GlobalField y = gather_mixture(engine, mesh_of(states), states->psi.mine.data, wanted, scaled);
    if (is_root(engine)) {
        const double rounding = 8 * DBL_EPSILON * energy_scale(states, potential);
        global_replace(&x, global_hamiltonian(states->hamiltonian.model, potential, 0, x));
        global_replace(&y, global_overlap(states->hamiltonian.model, y));
        global_add(x, -1, y);
        check_compare(check, global_norm(x), 0,
                      (Tolerance){.absolute = total * (tolerance + rounding)});
    }
    global_free(x);
    global_free(y);
    free(scaled);
}

void check_residuals(Report *report, const States *states, GlobalField potential, int wanted,
                     double tolerance)
{
    Check check = {.name = "residuals",
                   .reason = "recomputed for a mixture of the bands, and for the first and last"};
    double *weight = random_weights(wanted);

    compare_residual(&check, states, potential, weight, wanted, tolerance);
    for (int end = 0; end < 2; end++) {
        for (int n = 0; n < wanted; n++) {
            weight[n] = n == end * (wanted - 1);
        }
        compare_residual(&check, states, potential, weight, wanted, tolerance);
    }
    report_check(report, check);
    free(weight);
}

double check_poisson(Report *report, const Poisson *poisson, int radius, GlobalField charge,
                     GlobalField potential, double bound)
{
    const double claimed = poisson->norm[poisson->cycles];
    Check converged = {.name = "poisson_converged",
                       .reason = "the solver's last residual, against the most allowed"};
    Check agrees = {.name = "poisson_residual",
                    .reason = "that residual, recomputed at every point; to rounding"};
    double energy = NAN;

    if (is_root(poisson->engine)) {
        const GlobalField residual = global_laplacian(potential, radius, 1 / (4 * M_PI));
        const double rounding =
            8 * DBL_EPSILON *
            (stencil_bound(&poisson->multigrid.level[0].a) * global_norm(potential) +
             100 * global_norm(charge));
        global_remove_mean(charge);
        global_add(residual, 1, charge);
        check_compare(&converged, claimed, 0, (Tolerance){.absolute = bound});
        check_compare(&agrees, global_norm(residual), claimed,
                      (Tolerance){.absolute = rounding, .relative = 1e-9});
        energy = creal(global_dot(charge, potential)) / 2;
        global_free(residual);
    }
    report_check(report, converged);
    report_check(report, agrees);
    return energy;
}
