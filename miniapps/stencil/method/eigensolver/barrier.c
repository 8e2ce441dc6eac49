/* Damps the preconditioner where the potential is far above the bands' energies; barrier.h has
 * the formula. The three weight fields are made on the host, and are applied point by point
 * around an ordinary V-cycle. */
#include "stencil/method/eigensolver/barrier.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* Up to this g U, K' would not repay its three more passes. */
static const double LOW_BARRIER = 4;

static double gain_of(const Multigrid *k)
{
    double gain = 0;

    for (int l = 0; l < k->levels; l++) {
        gain += (k->level[l].before + k->level[l].after) * k->level[l].step[0];
    }
    return gain;
}

Status barrier_measure(Barrier *barrier, const Hamiltonian *hamiltonian, const Multigrid *k,
                       double energy)
{
    Engine *engine = hamiltonian->engine;
    const int64_t points = box_points(&hamiltonian->box);
    const double gain = gain_of(k);
    double *fields = memory_large(BARRIER_FIELDS * (size_t)points, sizeof *fields);
    double highest = 0;

    if (fields == NULL) {
        return STATUS_CANNOT_RUN;
    }
    device_read(engine->device, fields, hamiltonian->potential, (size_t)points * sizeof *fields);
    for (int64_t point = 0; point < points; point++) {
        const double excess = fmax(fields[point] - energy, 0);
        const double root = sqrt(1 + gain * excess);
        highest = fmax(highest, excess);
        fields[point] = 1 / root;
        fields[points + point] = root;
        fields[2 * points + point] = (root - 1 / root) / (hamiltonian->kinetic.centre + excess);
    }
    barrier->high = gain * team_allreduce_max(&engine->layout.same_bands, highest) > LOW_BARRIER;
    if (barrier->high && barrier->damping == NULL) {
        barrier->damping = engine_allocate(engine, BARRIER_FIELDS * points);
        barrier->undamping = barrier->damping + points;
        barrier->jacobi = barrier->undamping + points;
    }
    device_write(engine->device, barrier->damping, fields,
                 barrier->high ? BARRIER_FIELDS * (size_t)points * sizeof *fields : 0);
    free(fields);
    return device_status(engine->device);
}

static void weigh(Engine *engine, ScaleArgs args)
{
    const double words = (double)box_words(&args.box) * args.bands;
    const int terms = args.y != NULL ? 2 : 1;

    engine_begin(engine, "weigh");
    scale_by_fields(engine->device, &args);
    engine_end(engine, memory_work((terms + 1) * words, (2 * terms - 1) * words));
}

void barrier_precondition(const Barrier *barrier, const Multigrid *k, Engine *engine, int bands,
                          double *in, double *out)
{
    const Box box = k->level[0].mesh.box;

    weigh(engine, (ScaleArgs){.box = box, .bands = bands, .x = in, .keep = barrier->damping});
    multigrid_cycle(k, engine, bands, in, out, false);
    weigh(engine, (ScaleArgs){.box = box,
                              .bands = bands,
                              .x = out,
                              .keep = barrier->damping,
                              .y = in,
                              .factor = barrier->jacobi});
    weigh(engine, (ScaleArgs){.box = box, .bands = bands, .x = in, .keep = barrier->undamping});
}
