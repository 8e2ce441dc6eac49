/* Every step of the last SCF iteration, recomputed from what the step before it left. */
#include "verify/checks.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* Each Poisson cycle gains a factor of ten or so in a rectangular cell, and less in a skew one. */
static const double SLOWEST_CYCLE = 0.6;

static Whole rmm_diis_step(const States *states, Whole potential, double energy, Whole psi)
{
    const Model *model = states->hamiltonian.model;
    const int levels = states->preconditioner.levels;
    Grid coarser[MOST_LEVELS];

    for (int l = 1; l < levels; l++) {
        coarser[l - 1] = states->preconditioner.level[l].mesh.grid;
    }
    const Whole residual = whole_hamiltonian(model, potential, energy, psi);
    Whole step = whole_precondition(residual, model->radius, coarser, levels - 1);
    Whole change = whole_hamiltonian(model, potential, energy, step);
    const double square = creal(whole_dot(change, change));
    const double length = square > 0 ? -creal(whole_dot(residual, change)) / square : 0;

    whole_add(psi, length, step);
    whole_add(residual, length, change);
    whole_free(change);
    whole_replace(&step, whole_precondition(residual, model->radius, coarser, levels - 1));
    whole_add(psi, length, step);
    whole_free(step);
    whole_free(residual);
    return psi;
}

static void check_witness(const Scf *scf)
{
    Engine *engine = scf->states.engine;
    const Mesh *mesh = &scf->states.preconditioner.level[0].mesh;
    const Whole potential = gather_field(engine, &scf->mesh, scf->witness.potential);
    const Whole expected = gather_field(engine, mesh, scf->witness.before);

    if (is_root(engine)) {
        rmm_diis_step(&scf->states, potential, scf->witness.energy, expected);
    }
    const Whole found = gather_field(engine, mesh, scf->witness.after);
    report_fields(
        engine,
        (Check){"rmm_diis",
                "the last step of the first band; to rounding, which its length amplifies"},
        found, expected, 1e-11);
    whole_free(potential);
    whole_free(expected);
    whole_free(found);
}

/* Returns the density. */
static Whole check_density(const Scf *scf)
{
    const States *states = &scf->states;
    const Box *box = &states->hamiltonian.box;
    double *sum = memory_small((size_t)box_points(box), sizeof *sum);

    for (int local = 0; local < states->psi.mine.columns; local++) {
        double *band = download_band(states->engine, box, states->psi.mine.data, local);
        for (int64_t k = 0; k < box_points(box); k++) {
            const Complex value = load(band, k, box->words);
            sum[k] += (value.re * value.re + value.im * value.im) / states->count;
        }
        free(band);
    }
    const Whole expected = gather_sum(states->engine, &scf->mesh, sum);
    const Whole found = gather_field(states->engine, &scf->mesh, scf->density);
    report_fields(states->engine,
                  (Check){"density", "against the final bands, at every point; to rounding"}, found,
                  expected, 1e-11);
    whole_free(expected);
    free(sum);
    return found;
}

static void check_potential(const Scf *scf, Whole density, Whole potential)
{
    Engine *engine = scf->states.engine;
    const Model *model = scf->states.hamiltonian.model;
    const Poisson *poisson = &scf->poisson;
    const Whole hartree = gather_field(engine, poisson_mesh(poisson), poisson->potential);
    Whole field =
        is_root(engine) ? whole_transfer(density, &hartree.grid, SCF_TRANSFER_WIDTH) : (Whole){0};
    const double bound = pow(SLOWEST_CYCLE, scf->cycles) * poisson->norm[0] +
                         (is_root(engine) ? 1e-9 * whole_norm(field) : 0);

    report_value(&engine->job->report, "hartree_energy",
                 check_poisson(poisson, model->radius, field, hartree, bound));
    if (is_root(engine)) {
        const Whole external = whole_model(model);
        whole_replace(&field, whole_transfer(hartree, &scf->mesh.grid, SCF_TRANSFER_WIDTH));
        whole_add(field, 1, external);
        whole_free(external);
    }
    report_fields(
        engine,
        (Check){"potential", "the wells plus the restricted Hartree potential; to rounding"},
        potential, field, 1e-12);
    whole_free(hartree);
    whole_free(field);
}

void check_scf(const Scf *scf)
{
    const Whole potential =
        gather_field(scf->states.engine, &scf->mesh, scf->states.hamiltonian.potential);

    check_witness(scf);
    check_states(&scf->states, potential);

    const Whole density = check_density(scf);
    check_potential(scf, density, potential);
    whole_free(density);
    whole_free(potential);
}
