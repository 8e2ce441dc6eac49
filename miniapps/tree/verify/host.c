#include "tree/verify/host.h"

#include "base/memory.h"

#include <stdlib.h>

void host_free(HostParticles *host)
{
    free(host->bodies);
    free(host->motions);
    free(host->forces);
}

Status host_resize(HostParticles *host, int count, bool with_forces)
{
    host_free(host);
    *host =
        (HostParticles){.count = count,
                        .total = host->total,
                        .bodies = memory_large((size_t)count + 1, sizeof(Body)),
                        .motions = memory_large((size_t)count + 1, sizeof(Motion)),
                        .forces = memory_large(with_forces ? (size_t)count + 1 : 1, sizeof(Force))};
    return host->bodies != NULL && host->motions != NULL && host->forces != NULL
               ? STATUS_OK
               : STATUS_CANNOT_RUN;
}

Status host_download(const Gravity *gravity, HostParticles *host)
{
    const size_t count = (size_t)gravity->count;

    TRY(host_resize(host, gravity->count, true));
    device_read(device_of(gravity), host->bodies, gravity->bodies.data, count * sizeof(Body));
    device_read(device_of(gravity), host->motions, gravity->motions.data, count * sizeof(Motion));
    return device_copy_now(device_of(gravity), host->forces, gravity->forces.data,
                           count * sizeof(Force));
}

static double kinetic_energy(const Gravity *gravity, const HostParticles *end,
                             const double frame[3])
{
    long double sum = 0; /* In a double, the sum's rounding would grow with the particles. */

#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < end->count; i++) {
        for (int c = 0; c < 3; c++) {
            sum += end->bodies[i].mass * pow(end->motions[i].velocity[c] - frame[c], 2) / 2;
        }
    }
    return team_allreduce_sum(gravity->comm->team, (double)sum);
}

Totals host_totals(const Gravity *gravity, const HostParticles *end)
{
    double sums[5] = {0};
    double frame[3];

#pragma omp parallel for reduction(+ : sums[ : 5])
    for (int i = 0; i < end->count; i++) {
        const double mass = end->bodies[i].mass;
        sums[3] += mass;
        sums[4] += mass * end->forces[i].potential / 2;
        for (int c = 0; c < 3; c++) {
            sums[c] += mass * end->motions[i].velocity[c];
        }
    }
    team_allreduce(gravity->comm->team, REDUCE_SUM, sums, COUNT_OF(sums));
    for (int c = 0; c < 3; c++) {
        frame[c] = sums[3] > 0 ? sums[c] / sums[3] : 0;
    }
    return (Totals){.energies = {.kinetic = kinetic_energy(gravity, end, (double[3]){0}),
                                 .potential = sums[4] * potential_unit(&gravity->frame),
                                 .internal_kinetic = kinetic_energy(gravity, end, frame)},
                    .mass = sums[3],
                    .momentum = {sums[0], sums[1], sums[2]}};
}
