#include "gravity.h"

#include "base/memory.h"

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
        buffer_fit(device_of(gravity), MEMORY_DEVICE, buffer, count + count / 16 + 1, size);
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
    gravity->mail = (Mail){gravity->exchange};
    gravity->counters = device_allocate(device_of(gravity), MEMORY_DEVICE, sizeof(Counters));
    gravity->counted = device_allocate(device_of(gravity), MEMORY_PINNED, sizeof(Counters));
    gravity_reserve(gravity, &gravity->trees, gravity->exchange->team->size, sizeof(Tree));
    return device_status(device_of(gravity));
}

void gravity_destroy(Gravity *gravity)
{
    mail_destroy(&gravity->mail);
}

Status gravity_load(Gravity *gravity, const Body *bodies, const Motion *motions, int count)
{
    Device *device = device_of(gravity);

    gravity->count = count;
    gravity->tally = (Tally){0};
    gravity->imported_bytes = 0;
    gravity_reserve(gravity, &gravity->forces, count, sizeof(Force));
    device_fill(device, gravity->forces.data, NAN_BYTE, gravity->forces.bytes);
    device_copy_now(device, gravity_reserve(gravity, &gravity->bodies, count, sizeof(Body)), bodies,
                    (size_t)count * sizeof(Body));
    return device_copy_now(device,
                           gravity_reserve(gravity, &gravity->motions, count, sizeof(Motion)),
                           motions, (size_t)count * sizeof(Motion));
}

/* Collective. */
static Status choose_frame(Gravity *gravity)
{
    /* With these, r^-5 does not underflow, nor r^-3 overflow. */
    const double extent_in_units = 0x1p23, least_eps2 = 1e-24;
    double ends[2][3], side = 0;

    device_fill(device_of(gravity), gravity->counters, 0, sizeof(Counters));
    gravity->kernels->steps->enclose(device_of(gravity), gravity->bodies.data, gravity->count,
                                     &gravity->counters->box);
    TRY(gravity_read_counters(gravity));
    for (int c = 0; c < 3; c++) {
        ends[0][c] = -gravity->counted->box.low[c];
        ends[1][c] = gravity->counted->box.high[c];
    }
    MPI_Allreduce(MPI_IN_PLACE, ends, 6, MPI_DOUBLE, MPI_MAX, gravity->exchange->team->all);
    for (int c = 0; c < 3; c++) {
        side = fmax(side, ends[1][c] + ends[0][c]);
    }
    const double extent = fmax(side, gravity->eps) > 0 ? fmax(side, gravity->eps) : 1;
    if (!(extent > 1e-100 && extent < 1e100)) {
        return FAIL(STATUS_BAD_INPUT,
                    "the particles span %g, and the limits are 1e-100 and 1e100; convert them to "
                    "N-body units",
                    extent);
    }
    const double per_length = extent_in_units / extent;
    gravity->frame = (Frame){{-ends[0][0], -ends[0][1], -ends[0][2]},
                             ldexp(1, 2 * KEY_LEVELS) / fmax(side, 1e-100),
                             per_length,
                             gravity->total_mass > 0 ? 1 / gravity->total_mass : 1,
                             (float)fmax(pow(gravity->eps * per_length, 2), least_eps2),
                             (float)gravity->theta};
    return STATUS_OK;
}

static Walk walk_of(const Gravity *gravity, bool own)
{
    return (Walk){gravity->frame,
                  gravity->bodies.data,
                  gravity->count,
                  own,
                  (const Tree *)gravity->trees.data + !own,
                  own ? 1 : gravity->imported_trees,
                  gravity->depth,
                  gravity->forces.data,
                  gravity->exchange->team->size > 1 ? gravity->motions.data : NULL,
                  NULL,
                  &gravity->counters->tally[!own],
                  GROUP_SIZE};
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
    const bool sends_first = exchange_sends_before_work(gravity->exchange);

    phase_begin(gravity->phases, "essential trees");
    const Status posted = essential_trees_post(gravity);
    phase_end(gravity->phases, NO_WORK);
    TRY(posted);
    TRY(sends_first ? mail_send(&gravity->mail) : STATUS_OK);
    queue_walk(gravity, true);
    TRY(sends_first ? STATUS_OK : mail_send(&gravity->mail));
    phase_begin_on_host(gravity->phases, "messages");
    mail_finish(&gravity->mail);
    phase_end(gravity->phases, NO_WORK);
    queue_walk(gravity, false);
    return STATUS_OK;
}

static Status count_interactions(Gravity *gravity)
{
    TRY(gravity_read_counters(gravity));
    for (int other = 0; other < 2 && other < gravity->exchange->team->size; other++) {
        const Tally *walk = &gravity->counted->tally[other];
        const Tally *sum = &gravity->tally;
        gravity->tally =
            (Tally){sum->pairs + walk->pairs, sum->cells + walk->cells, sum->splits + walk->splits};
        phase_add(gravity->phases, WALK_PHASES[other], 0, 0,
                  (Work){PAIR_FLOPS * (double)walk->pairs + CELL_FLOPS * (double)walk->cells, 0,
                         LIMIT_FP32});
    }
    return STATUS_OK;
}

static Status in_phase(Gravity *gravity, const char *name, Status (*stage)(Gravity *),
                       double bytes_each)
{
    phase_begin(gravity->phases, name);
    const Status status = stage(gravity);
    phase_end(gravity->phases,
              bytes_each > 0 ? (Work){0, bytes_each * gravity->count, LIMIT_FP32} : NO_WORK);
    return status;
}

Status gravity_evaluate(Gravity *gravity)
{
    const bool alone = gravity->exchange->team->size == 1;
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

static Leaping leaping_of(const Gravity *gravity, double kick, double drift)
{
    return (Leaping){gravity->bodies.data,
                     gravity->motions.data,
                     gravity->forces.data,
                     gravity->count,
                     kick * acceleration_unit(&gravity->frame),
                     drift,
                     &gravity->counters->digest};
}

void gravity_leap(Gravity *gravity, double kick, double drift)
{
    const Leaping call = leaping_of(gravity, kick, drift);

    phase_begin(gravity->phases, "leapfrog");
    gravity->kernels->steps->leap(device_of(gravity), &call, gravity->count);
    phase_end(gravity->phases,
              (Work){0, (double)gravity->count * (4 * sizeof(Record) + sizeof(Force)), LIMIT_FP64});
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

Status gravity_digest(Gravity *gravity, double *digest)
{
    const Leaping call = leaping_of(gravity, 0, 0);

    device_fill(device_of(gravity), call.digest, 0, sizeof *call.digest);
    gravity->kernels->steps->digest_batch(device_of(gravity), &call,
                                          divide_up(gravity->count, DIGEST_BATCH));
    TRY(gravity_read_counters(gravity));
    *digest = (double)gravity->counted->digest;
    return STATUS_OK;
}
