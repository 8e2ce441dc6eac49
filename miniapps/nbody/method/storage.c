/* A cluster's device memory. It is a structure of arrays, with a row for each derivative and
 * axis, so that the loads of a warp coalesce and the CPU's loops vectorise. The host's copy is
 * an array of structures. */
#include "nbody/method/storage.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    ROW_GRANULE = 32, /* whole vectors and whole cache lines */

    MIN_PARTIAL_SLOTS = 256,
};

/* About 2 ms of pairs. Beyond that, a round trip to the host costs a block under 2%. */
static const int64_t SMALL_BLOCK_PAIRS = INT64_C(1) << 30;

/* An odd number of granules, so that rows do not fall on the same cache sets. */
static int64_t row_stride(int64_t count)
{
    return (divide_up(count, ROW_GRANULE) | 1) * ROW_GRANULE;
}

void storage_lay_out(Cluster *cluster, int64_t ranks, int64_t rank)
{
    cluster->stride = row_stride(cluster->count);
    cluster->sources = range_part(cluster->massive, ranks, rank);
    cluster->source_stride = row_stride(cluster->sources.count);
    cluster->partial_slots = larger(2 * cluster->count, MIN_PARTIAL_SLOTS);
    cluster->small_block = smaller(cluster->count, SMALL_BLOCK_PAIRS / cluster->count);
}

typedef struct {
    size_t mass, motion, level, schedule, points, sinks, forces, partials, tilings;
} Sizes;

static Sizes sizes_of(const Cluster *cluster)
{
    const size_t count = (size_t)cluster->count;
    const size_t force = (size_t)force_words(cluster->order) * sizeof(double);
    const size_t point = (size_t)point_words(cluster->order, cluster->mixed) *
                         (cluster->mixed ? sizeof(float) : sizeof(double));

    return (Sizes){
        .mass = count * sizeof(double),
        .motion = (size_t)cluster->stride * 3 * (size_t)cluster->order * sizeof(double),
        .level = count,
        .schedule = sizeof(Schedule),
        .points = (size_t)cluster->source_stride * point,
        .sinks = count * sizeof(int64_t),
        .forces = count * force,
        .partials = (size_t)cluster->partial_slots * force,
        .tilings = (size_t)(cluster->small_block + 1) * sizeof(Tiling),
    };
}

double storage_bytes(const Cluster *cluster)
{
    const Sizes s = sizes_of(cluster);
    return (double)(s.mass + s.motion + s.level + s.schedule + s.points + s.sinks + s.forces +
                    s.partials + s.tilings);
}

Status storage_allocate(Cluster *cluster, Hybrid *hybrid, int index)
{
    const Sizes sizes = sizes_of(cluster);

    cluster->mass = hybrid_allocate(hybrid, index, sizes.mass);
    cluster->motion = hybrid_allocate(hybrid, index, sizes.motion);
    cluster->level = hybrid_allocate(hybrid, index, sizes.level);
    cluster->schedule = hybrid_allocate(hybrid, index, sizes.schedule);
    cluster->points = hybrid_allocate(hybrid, index, sizes.points);
    cluster->sinks = hybrid_allocate(hybrid, index, sizes.sinks);
    cluster->forces = hybrid_allocate(hybrid, index, sizes.forces);
    cluster->partials = hybrid_allocate(hybrid, index, sizes.partials);
    cluster->tilings = hybrid_allocate(hybrid, index, sizes.tilings);
    TRY(hybrid_status(hybrid));
    device_fill(hybrid_device(hybrid, index), cluster->points, 0, sizes.points);
    return STATUS_OK;
}

void storage_fetch(const Cluster *copy, Hybrid *hybrid, int index, const Cluster *primary,
                   Range part)
{
    const Sizes sizes = sizes_of(primary);

    hybrid_fetch(hybrid, index, copy->mass, primary->mass, sizes.mass);
    hybrid_fetch(hybrid, index, copy->motion, primary->motion, sizes.motion);
    hybrid_fetch(hybrid, index, copy->level, primary->level, sizes.level);
    hybrid_fetch(hybrid, index, copy->sinks + part.first, primary->sinks + part.first,
                 (size_t)part.count * sizeof *primary->sinks);
}

Status storage_upload(const Cluster *cluster, Device *device, const Body *bodies)
{
    const Sizes sizes = sizes_of(cluster);
    const Schedule schedule = {.population = {cluster->count}};
    double *row = memory_large((size_t)cluster->count, sizeof *row);

    if (row == NULL) {
        return STATUS_CANNOT_RUN;
    }
    device_fill(device, cluster->motion, 0, sizes.motion);
    device_fill(device, cluster->level, 0, sizes.level);

    device_fill(device, cluster->forces, NAN_BYTE, sizes.forces);
    for (int word = 0; word < word_of(ACCELERATION, 0); word++) {
        const int derivative = (word - 1) / 3;
        const int axis = (word - 1) % 3;
        for (int64_t i = 0; i < cluster->count; i++) {
            row[i] = word == MASS ? bodies[i].mass : bodies[i].motion[derivative][axis];
        }
        device_write(device, word == MASS ? cluster->mass : motion_row(cluster, derivative, axis),
                     row, sizes.mass);
    }
    free(row);
    return device_copy_now(device, cluster->schedule, &schedule, sizeof schedule);
}

Status storage_download(const Cluster *cluster, Device *device, Body *bodies)
{
    const Sizes sizes = sizes_of(cluster);
    double *row = memory_large((size_t)cluster->count, sizeof *row);

    if (row == NULL) {
        return STATUS_CANNOT_RUN;
    }
    for (int k = 0; k < 3 * (JERK + 1); k++) {
        device_read(device, row, motion_row(cluster, k / 3, k % 3), sizes.mass);
        for (int64_t i = 0; i < cluster->count; i++) {
            bodies[i].motion[k / 3][k % 3] = row[i];
        }
    }
    device_read(device, row, cluster->mass, sizes.mass);
    for (int64_t i = 0; i < cluster->count; i++) {
        bodies[i].mass = row[i];
    }
    device_read(device, row, cluster->level, sizes.level);
    for (int64_t i = 0; i < cluster->count; i++) {
        bodies[i].level = ((const uint8_t *)row)[i];
    }
    free(row);
    return device_status(device);
}
