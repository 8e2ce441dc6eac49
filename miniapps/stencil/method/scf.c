/* One iteration of the self-consistent field, in GPAW's order: an RMM-DIIS step,
 * orthonormalisation, the density, the Hartree potential on a grid twice as fine, and the
 * Rayleigh-Ritz step in the new potential. */
#include "stencil/method/scf.h"

#include "stencil/method/eigensolver/lowest_states.h"
#include "stencil/method/grid/operators.h"
#include "stencil/method/grid/transfers.h"

double scf_plan(Scf *scf, const Mesh *mesh, int radius, int cycles)
{
    scf->mesh = mesh_real(mesh);
    scf->cycles = cycles;

    const Mesh fine = mesh_scaled(&scf->mesh, 2, 1);
    poisson_plan(&scf->poisson, CYCLE_POISSON, &fine, radius);
    return poisson_bytes(&scf->poisson) +
           (double)(3 * box_points(&mesh->box) + 2 * box_words(&mesh->box)) * sizeof(double);
}

/* The rule along z does not vectorise, so it runs where the field is smallest. */
static void create_transfers(Scf *scf, Device *device)
{
    Mesh coarser = scf->mesh;

    for (int k = 0; k < 3; k++) {
        Grid grid = coarser.grid;
        grid.size[2 - k] *= 2;
        const Mesh finer = mesh_resized(&coarser, grid.size);
        scf->up[k] = transfer_create(device, &coarser, &finer, SCF_TRANSFER_WIDTH);
        scf->down[2 - k] = transfer_create(device, &finer, &coarser, SCF_TRANSFER_WIDTH);
        coarser = finer;
    }
}

Status scf_create(Scf *scf, Engine *engine, const Model *model, uint64_t seed)
{
    const int64_t points = box_points(&scf->mesh.box);

    TRY(states_create(&scf->states, engine, model, seed));
    poisson_allocate(&scf->poisson, engine);
    create_transfers(scf, engine->device);
    scf->external = engine_allocate(engine, points);
    scf->density = engine_allocate(engine, points);
    scf->recorded.potential = engine_allocate(engine, points);
    scf->recorded.before = engine_allocate(engine, box_words(&scf->states.hamiltonian.box));
    scf->recorded.after = engine_allocate(engine, box_words(&scf->states.hamiltonian.box));
    engine_copy(engine, scf->external, scf->states.hamiltonian.potential, points);
    return device_status(engine->device);
}

Status scf_start(Scf *scf, int davidson_steps)
{
    Engine *engine = scf->states.engine;
    const int64_t points = box_points(&scf->mesh.box);

    engine_copy(engine, scf->states.hamiltonian.potential, scf->external, points);
    engine_clear(engine, scf->poisson.potential, box_points(&poisson_mesh(&scf->poisson)->box));
    device_fill(engine->device, scf->density, NAN_BYTE, (size_t)points * sizeof(double));
    return states_start(&scf->states, davidson_steps);
}

static void record_step(Scf *scf)
{
    States *states = &scf->states;
    const Box *box = &states->hamiltonian.box;

    scf->recorded.energy = states->energies[0];
    engine_copy(states->engine, scf->recorded.potential, states->hamiltonian.potential,
                box_points(box));
    engine_copy(states->engine, scf->recorded.before, states->psi.mine.data, box_words(box));
    states_rmm_diis(states);
    engine_copy(states->engine, scf->recorded.after, states->psi.mine.data, box_words(box));
}

static void sum_density(const Scf *scf)
{
    const States *states = &scf->states;
    Engine *engine = states->engine;
    const Box *box = &states->hamiltonian.box;
    const double words = (double)(box_words(box) * states->psi.mine.columns);

    engine_begin(engine, "density");
    engine->kernels->common->density(engine->device, box, (int)states->psi.mine.columns,
                                     states->psi.mine.data, 1.0 / states->count, scf->density);
    engine_allreduce(engine, engine->same_box, scf->density, box_points(box));
    engine_end(engine, memory_work(words + (double)box_points(box), 2 * words));
}

static void move_by_axes(const Scf *scf, const char *name, const Transfer steps[3],
                         TransferArgs move)
{
    Engine *engine = scf->states.engine;

    engine_begin_merged(engine, name);
    for (int k = 0; k < 2; k++) {
        apply_transfer(engine, name, &steps[k],
                       (TransferArgs){.bands = 1, .in = move.in, .out = scf->poisson.work[k]});
        move.in = scf->poisson.work[k];
    }
    apply_transfer(engine, name, &steps[2], move);
    engine_end_merged(engine);
}

/* Each band group solves the same Poisson equation, as in GPAW, from the last potential. */
static void update_potential(Scf *scf)
{
    Engine *engine = scf->states.engine;

    move_by_axes(scf, "interpolate", scf->up,
                 (TransferArgs){.bands = 1, .in = scf->density, .out = scf->poisson.charge});
    engine_begin(engine, "poisson");
    poisson_solve(&scf->poisson, 0, scf->cycles);
    engine_end(engine, NO_WORK);
    move_by_axes(scf, "restrict", scf->down,
                 (TransferArgs){.bands = 1,
                                .in = scf->poisson.potential,
                                .out = scf->states.hamiltonian.potential,
                                .addend = scf->external,
                                .addend_scale = 1});
}

Status scf_iterate(Scf *scf, bool record)
{
    if (record) {
        record_step(scf);
    } else {
        states_rmm_diis(&scf->states);
    }
    TRY(states_orthonormalise(&scf->states));
    sum_density(scf);
    update_potential(scf);
    return states_diagonalise(&scf->states);
}
