/* One evaluation of the forces, as Bonsai does it (Bedorf and others, 2012).
 *
 * The particles are sorted along a Hilbert curve, and each rank takes one range of it. A rank
 * builds an octree of its own particles, with monopole and quadrupole moments. It sends every
 * other rank a locally essential tree, and walks its own tree while those travel. It then walks
 * the trees that it has received. */
#include "tree/method/gravity.h"

#include "base/memory.h"
#include "tree/kernels/particles.h"

double gravity_bytes(double particles, int64_t ranks)
{
    const double each =
        3 * sizeof(Record) + sizeof(Force) + 2 * (sizeof(uint64_t) + sizeof(uint32_t));
    const double tree = 0.1 * (sizeof(Cell) + sizeof(Box) + 8 * sizeof(int)) + 0.2 * sizeof(Node);
    /* Trees that are sent and received grow as a domain's surface. */
    const double essential =
        ranks > 1 ? fmin(6000 * pow(particles, 2.0 / 3), 90 * particles * (double)(ranks - 1)) : 0;

    return 17.0 / 16 * (particles * (each + tree) + essential);
}

void *gravity_reserve(const Gravity *gravity, Buffer *buffer, int64_t count, size_t size)
{
    if ((size_t)count * size > buffer->bytes || buffer->data == NULL) {
        buffer_reserve(device_of(gravity), MEMORY_DEVICE, buffer, count + count / 16 + 1, size);
    }
    return buffer->data;
}

Status gravity_read_counters(Gravity *gravity)
{
    return device_copy_now(device_of(gravity), gravity->counted, gravity->counters,
                           sizeof(Counters));
}

Status gravity_create(Gravity *gravity)
{
    gravity->counters = device_allocate(device_of(gravity), MEMORY_DEVICE, sizeof(Counters));
    gravity->counted = device_allocate(device_of(gravity), MEMORY_PINNED, sizeof(Counters));
    gravity_reserve(gravity, &gravity->trees, gravity->comm->team->size, sizeof(Tree));
    return device_status(device_of(gravity));
}

Status gravity_load(Gravity *gravity, const Body *bodies, const Motion *motions, int count)
{
    Device *device = device_of(gravity);

    gravity->count = count;
    gravity->tally = (Interactions){0};
    gravity->imported_bytes = 0;
    gravity_reserve(gravity, &gravity->forces, count, sizeof(Force));
    device_fill(device, gravity->forces.data, NAN_BYTE, gravity->forces.bytes);
    device_write(device, gravity_reserve(gravity, &gravity->bodies, count, sizeof(Body)), bodies,
                 (size_t)count * sizeof(Body));
    return device_copy_now(device,
                           gravity_reserve(gravity, &gravity->motions, count, sizeof(Motion)),
                           motions, (size_t)count * sizeof(Motion));
}

/* Finds the bounding cube of all particles, and the units of the floats. Collective. */
static Status choose_frame(Gravity *gravity)
{
    /* With these, r^-5 does not underflow, nor r^-3 overflow. */
    const double extent_in_units = 0x1p23, min_eps2 = 1e-24;
    double ends[6]; /* minus the low corner, and then the high one */
    double side = 0;

    device_fill(device_of(gravity), gravity->counters, 0, sizeof(Counters));
    REDUCE(device_of(gravity), box_of_body, gravity->count, &gravity->counters->box,
           &(SortedParticles){.bodies = gravity->bodies.data});
    TRY(gravity_read_counters(gravity));
    for (int c = 0; c < 3; c++) {
        ends[c] = -gravity->counted->box.low[c];
        ends[3 + c] = gravity->counted->box.high[c];
    }
    team_allreduce(gravity->comm->team, REDUCE_MAX, ends, COUNT_OF(ends));
    for (int c = 0; c < 3; c++) {
        side = fmax(side, ends[3 + c] + ends[c]);
    }
    const double extent = fmax(side, gravity->eps) > 0 ? fmax(side, gravity->eps) : 1;
    if (!(extent > 1e-100 && extent < 1e100)) {
        return FAIL(STATUS_BAD_INPUT,
                    "the particles span %g, and the limits are 1e-100 and 1e100; convert them to "
                    "N-body units",
                    extent);
    }
    const double per_length = extent_in_units / extent;
    gravity->frame = (Frame){.corner = {-ends[0], -ends[1], -ends[2]},
                             .to_key = ldexp(1, 2 * KEY_LEVELS) / fmax(side, 1e-100),
                             .per_length = per_length,
                             .per_mass = gravity->total_mass > 0 ? 1 / gravity->total_mass : 1,
                             .eps2 = (float)fmax(pow(gravity->eps * per_length, 2), min_eps2),
                             .theta = (float)gravity->theta};
    return STATUS_OK;
}

static Walk walk_of(const Gravity *gravity, bool own)
{
    return (Walk){.frame = gravity->frame,
                  .sinks = gravity->bodies.data,
                  .count = gravity->count,
                  .own = own,
                  .trees = (const Tree *)gravity->trees.data + !own,
                  .tree_count = own ? 1 : gravity->imported_trees,
                  .depth = gravity->depth,
                  .forces = gravity->forces.data,
                  .motions = gravity->comm->team->size > 1 ? gravity->motions.data : NULL,
                  .truncation = NULL,
                  .tally = &gravity->counters->tally[!own],
                  .group_size = GROUP_SIZE};
}

static const char *const WALK_PHASES[] = {"walk", "walk of other ranks' trees"};

static void queue_walk(Gravity *gravity, bool own)
{
    const Walk walk = walk_of(gravity, own);

    phase_begin(gravity->phases, WALK_PHASES[!own]);
    if (device_status(device_of(gravity)) == STATUS_OK) {
        gravity->kernels->walk(device_of(gravity), &walk);
    }
    phase_end(gravity->phases, NO_WORK);
}

/* The essential trees travel while the rank's own is walked. */
static Status walk_all_trees(Gravity *gravity)
{
    CommRequest *request = NULL;

    phase_begin(gravity->phases, "essential trees");
    const Status posted = essential_trees_exchange(gravity, &request);
    phase_end(gravity->phases, NO_WORK);
    TRY(posted);
    queue_walk(gravity, true);
    comm_start(gravity->comm);
    phase_begin(gravity->phases, "messages");
    comm_wait(request);
    phase_end(gravity->phases, NO_WORK);
    queue_walk(gravity, false);
    return STATUS_OK;
}

static Status count_interactions(Gravity *gravity)
{
    TRY(gravity_read_counters(gravity));
    for (int other = 0; other < 2 && other < gravity->comm->team->size; other++) {
        const Interactions *walk = &gravity->counted->tally[other];
        const Interactions *sum = &gravity->tally;
        gravity->tally = (Interactions){.pairs = sum->pairs + walk->pairs,
                                        .cells = sum->cells + walk->cells,
                                        .splits = sum->splits + walk->splits};
        phase_add(
            gravity->phases, WALK_PHASES[other], 0, 0,
            (Work){.flops = PAIR_FLOPS * (double)walk->pairs + CELL_FLOPS * (double)walk->cells,
                   .bytes = 0,
                   .limit = LIMIT_FP32});
    }
    return STATUS_OK;
}

static Status in_phase(Gravity *gravity, const char *name, Status (*stage)(Gravity *),
                       double bytes_each)
{
    phase_begin(gravity->phases, name);
    const Status status = stage(gravity);
    phase_end(gravity->phases,
              bytes_each > 0
                  ? (Work){.flops = 0, .bytes = bytes_each * gravity->count, .limit = LIMIT_FP32}
                  : NO_WORK);
    return status;
}

Status gravity_evaluate(Gravity *gravity)
{
    const bool alone = gravity->comm->team->size == 1;
    const double sorted_bytes = 2 * (sizeof(Body) + sizeof(Motion));

    TRY(in_phase(gravity, "bounding box", choose_frame, sizeof(Body)));
    TRY(in_phase(gravity, "keys and sort", octree_sort, sorted_bytes));
    if (!alone) {
        TRY(in_phase(gravity, "domains", domains_exchange, 0));
        TRY(in_phase(gravity, "keys and sort", octree_sort, sorted_bytes));
    }
    gravity_reserve(gravity, &gravity->forces, gravity->count, sizeof(Force));
    TRY(in_phase(gravity, "octree and moments", octree_build, sizeof(Body) + sizeof(uint64_t)));
    if (alone) {
        queue_walk(gravity, true);
    } else {
        TRY(walk_all_trees(gravity));
    }
    return count_interactions(gravity);
}

static LeapfrogArgs leapfrog_args(const Gravity *gravity, double kick, double drift)
{
    return (LeapfrogArgs){.bodies = gravity->bodies.data,
                          .motions = gravity->motions.data,
                          .forces = gravity->forces.data,
                          .count = gravity->count,
                          .kick = kick * acceleration_unit(&gravity->frame),
                          .drift = drift,
                          .hash = &gravity->counters->hash};
}

void gravity_kick_drift(Gravity *gravity, double kick, double drift)
{
    const LeapfrogArgs args = leapfrog_args(gravity, kick, drift);

    phase_begin(gravity->phases, "leapfrog");
    FOR_EACH(device_of(gravity), kick_drift, gravity->count, &args);
    phase_end(gravity->phases,
              (Work){.flops = 0,
                     .bytes = (double)gravity->count * (4 * sizeof(Record) + sizeof(Force)),
                     .limit = LIMIT_FP64});
}

Status gravity_walk_again(Gravity *gravity, Force **forces, Truncation **truncation)
{
    _Static_assert(sizeof(Force) + sizeof(Truncation) <= sizeof(Record), "they share the spare");
    const size_t count = (size_t)gravity->count;
    const size_t bytes = count * (sizeof(Force) + sizeof(Truncation));
    Force *on_device = gravity_reserve(gravity, &gravity->spare, gravity->count, sizeof(Record));

    *forces = memory_large(bytes + 1, 1);
    TRY(*forces != NULL ? device_status(device_of(gravity)) : STATUS_CANNOT_RUN);
    *truncation = (Truncation *)(*forces + count);
    for (int other = 0; other < 2; other++) {
        Walk walk = walk_of(gravity, !other);
        walk.forces = on_device;
        walk.motions = NULL;
        walk.truncation = (Truncation *)(on_device + count);
        walk.group_size = 1;
        gravity->kernels->plain_walk(device_of(gravity), &walk);
    }
    return device_copy_now(device_of(gravity), *forces, on_device, bytes);
}

Status gravity_hash(Gravity *gravity, double *hash)
{
    const LeapfrogArgs args = leapfrog_args(gravity, 0, 0);

    device_fill(device_of(gravity), args.hash, 0, sizeof *args.hash);
    FOR_EACH(device_of(gravity), hash_batch, divide_up(gravity->count, HASH_BATCH), &args);
    TRY(gravity_read_counters(gravity));
    *hash = (double)gravity->counted->hash;
    return STATUS_OK;
}
