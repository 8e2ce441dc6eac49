/* Every step of the last SCF iteration, recomputed from what the step before it left. */
#include "stencil/verify/checks.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* Each Poisson cycle gains a factor of ten or so in a rectangular cell, and less in a skew one. */
static const double SLOWEST_CYCLE = 0.6;

static GlobalField rmm_diis_step(const States *states, GlobalField potential, double energy,
                                 GlobalField psi)
{
    const Model *model = states->hamiltonian.model;
    const int levels = states->preconditioner.levels;
    Grid coarser[MAX_LEVELS];

    for (int l = 1; l < levels; l++) {
        coarser[l - 1] = states->preconditioner.level[l].mesh.grid;
    }
    const GlobalField residual = global_hamiltonian(model, potential, energy, psi);
    GlobalField step = global_precondition(residual, model->radius, coarser, levels - 1);
    GlobalField change = global_hamiltonian(model, potential, energy, step);
    const double square = creal(global_dot(change, change));
    const double length = square > 0 ? -creal(global_dot(residual, change)) / square : 0;

    global_add(psi, length, step);
    global_add(residual, length, change);
    global_free(change);
    global_replace(&step, global_precondition(residual, model->radius, coarser, levels - 1));
    global_add(psi, length, step);
    global_free(step);
    global_free(residual);
    return psi;
}

static void check_recorded_step(Report *report, const Scf *scf)
{
    Engine *engine = scf->states.engine;
    const Mesh *mesh = &scf->states.preconditioner.level[0].mesh;
    const GlobalField potential = gather_field(engine, &scf->mesh, scf->recorded.potential);
    const GlobalField expected = gather_field(engine, mesh, scf->recorded.before);

    if (is_root(engine)) {
        rmm_diis_step(&scf->states, potential, scf->recorded.energy, expected);
    }
    const GlobalField found = gather_field(engine, mesh, scf->recorded.after);
    report_fields(
        report,
        (Check){.name = "rmm_diis",
                .reason =
                    "the last step of the first band; to rounding, which its length amplifies"},
        found, expected, 1e-11);
    global_free(potential);
    global_free(expected);
    global_free(found);
}

/* Returns the density. */
static GlobalField check_density(Report *report, const Scf *scf)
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
    const GlobalField expected = gather_sum(states->engine, &scf->mesh, sum);
    const GlobalField found = gather_field(states->engine, &scf->mesh, scf->density);
    report_fields(report,
                  (Check){.name = "density",
                          .reason = "against the final bands, at every point; to rounding"},
                  found, expected, 1e-11);
    global_free(expected);
    free(sum);
    return found;
}

static void check_potential(Report *report, const Scf *scf, GlobalField density,
                            GlobalField potential)
{
    Engine *engine = scf->states.engine;
    const Model *model = scf->states.hamiltonian.model;
    const Poisson *poisson = &scf->poisson;
    const GlobalField hartree = gather_field(engine, poisson_mesh(poisson), poisson->potential);
    GlobalField field = is_root(engine)
                            ? global_transfer(density, &hartree.grid, SCF_TRANSFER_WIDTH)
                            : (GlobalField){0};
    const double bound = pow(SLOWEST_CYCLE, scf->cycles) * poisson->norm[0] +
                         (is_root(engine) ? 1e-9 * global_norm(field) : 0);

    report_value(report, "hartree_energy",
                 check_poisson(report, poisson, model->radius, field, hartree, bound));
    if (is_root(engine)) {
        const GlobalField external = global_model(model);
        global_replace(&field, global_transfer(hartree, &scf->mesh.grid, SCF_TRANSFER_WIDTH));
        global_add(field, 1, external);
        global_free(external);
    }
    report_fields(report,
                  (Check){.name = "potential",
                          .reason = "the wells plus the restricted Hartree potential; to rounding"},
                  potential, field, 1e-12);
    global_free(hartree);
    global_free(field);
}

void check_scf(Report *report, const Scf *scf)
{
    const GlobalField potential =
        gather_field(scf->states.engine, &scf->mesh, scf->states.hamiltonian.potential);

    check_recorded_step(report, scf);
    check_states(report, &scf->states, potential);

    const GlobalField density = check_density(report, scf);
    check_potential(report, scf, density, potential);
    global_free(density);
    global_free(potential);
}
