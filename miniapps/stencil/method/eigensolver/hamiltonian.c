/* The Hamiltonian of the projector augmented-wave (PAW) method, on a batch of bands. The kinetic
 * energy and the local potential are one fused stencil. The non-local part projects each band on
 * every atom's projectors, sums those projections over the domains, and adds the projectors back
 * with their weights. */
#include "stencil/method/eigensolver/hamiltonian.h"

#include "base/memory.h"
#include "stencil/input/spheres.h"
#include "stencil/method/grid/operators.h"
#include "stencil/method/grid/stencils.h"

#include <stdlib.h>

double hamiltonian_bytes(const Model *model, const Box *box, int bands)
{
    const double projections = (double)model_sites(model) * model->projectors.count * box->words;

    return ((double)box_points(box) + bands * (1 + 2 * projections)) * sizeof(double) +
           spheres_expected_bytes(model, box);
}

Status upload_model(Device *device, const Model *model, const Box *box, double *field)
{
    double *host = memory_large((size_t)box_points(box), sizeof *host);

    if (host == NULL) {
        return STATUS_CANNOT_RUN;
    }
    model_sample(model, box, host);
    perturb(model->perturbation, host, box_points(box));
    const Status status =
        device_copy_now(device, field, host, (size_t)box_points(box) * sizeof *host);
    free(host);
    return status;
}

Status hamiltonian_create(Hamiltonian *hamiltonian, Engine *engine, const Model *model,
                          const Box *box, int bands)
{
    const Stencil laplacian = stencil_laplacian(&model->grid, model->radius);
    const int64_t words =
        (int64_t)bands * model_sites(model) * model->projectors.count * box->words;

    *hamiltonian = (Hamiltonian){
        .model = model,
        .engine = engine,
        .box = *box,
        .kinetic = stencil_affine(&laplacian, -0.5, 0),
        .potential = engine_allocate(engine, box_points(box)),
        .shifts = engine_allocate(engine, bands),
        .plain = engine_allocate(engine, words),
        .weighted = engine_allocate(engine, words),
    };
    TRY(spheres_create(engine->device, model, box, &hamiltonian->spheres));
    return upload_model(engine->device, model, box, hamiltonian->potential);
}

/* `passes` over the points that the spheres touch. */
static Work sphere_work(const Spheres *spheres, int bands, int passes)
{
    const double words = (double)bands * spheres->words;

    return memory_work(passes * words * (double)spheres->touched +
                           (double)spheres->entries * (spheres->projectors + 1),
                       2 * spheres->projectors * words * (double)spheres->entries);
}

/* `args` has the bands and the outputs that are wanted; `d` is by channel. */
static void project(const Hamiltonian *hamiltonian, Projection args, const double d[2])
{
    Engine *engine = hamiltonian->engine;
    const int64_t words =
        args.bands * hamiltonian_projections(hamiltonian) * hamiltonian->box.words;

    args.volume = grid_point_volume(&hamiltonian->model->grid);
    for (int k = 0; k < hamiltonian->spheres.projectors; k++) {
        args.d[k] = d[projector_channel(k)];
        args.q[k] = hamiltonian->model->projectors.q[projector_channel(k)];
    }
    engine_begin(engine, "project");
    engine->kernels->common->project(engine->device, &hamiltonian->spheres, &args);
    engine_end(engine, sphere_work(&hamiltonian->spheres, args.bands, 1));
    engine_allreduce(engine, engine->same_bands, args.plain, args.plain != NULL ? words : 0);
    engine_allreduce(engine, engine->same_bands, args.weighted, args.weighted != NULL ? words : 0);
}

void hamiltonian_project_plain(const Hamiltonian *hamiltonian, int bands, const double *in)
{
    project(hamiltonian, (Projection){.bands = bands, .in = in, .plain = hamiltonian->plain},
            (double[]){0, 0});
}

void hamiltonian_project_overlap(const Hamiltonian *hamiltonian, int bands, const double *in,
                                 bool also_plain)
{
    project(hamiltonian,
            (Projection){.bands = bands,
                         .in = in,
                         .plain = also_plain ? hamiltonian->plain : NULL,
                         .weighted = hamiltonian->weighted},
            hamiltonian->model->projectors.q);
}

void hamiltonian_apply(const Hamiltonian *hamiltonian, int bands, const double *energies,
                       const double *in, double *out)
{
    Engine *engine = hamiltonian->engine;
    const double *shifts = energies != NULL ? hamiltonian->shifts : NULL;

    if (energies != NULL) {
        engine_copy(engine, hamiltonian->shifts, energies, bands);
    }
    apply_stencil(engine, "hamiltonian", &hamiltonian->kinetic,
                  (Sweep){.box = hamiltonian->box,
                          .bands = bands,
                          .in = in,
                          .out = out,
                          .potential = hamiltonian->potential,
                          .shifts = shifts});
    if (hamiltonian->spheres.sites > 0) {
        project(hamiltonian,
                (Projection){.bands = bands,
                             .in = in,
                             .plain = NULL,
                             .weighted = hamiltonian->weighted,
                             .shifts = shifts},
                hamiltonian->model->projectors.d);
        engine_begin(engine, "add projectors");
        engine->kernels->common->add_projectors(engine->device, &hamiltonian->spheres, bands,
                                                hamiltonian->weighted, out);
        engine_end(engine, sphere_work(&hamiltonian->spheres, bands, 2));
    }
}
