#include "nbody/tasks/fields.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

void fields_adopt_final(Problem *problem)
{
    for (int64_t i = 0; i < problem->particles.count; i++) {
        Particle *particle = &problem->particles.list[problem->input_place[i]];
        memcpy(particle->position, problem->final[i].motion[POSITION], sizeof particle->position);
        memcpy(particle->velocity, problem->final[i].motion[VELOCITY], sizeof particle->velocity);
    }
}

static void write_forces(const Problem *problem, H5File *file, Range share, double *rows)
{
    static const char *const paths[] = {"/fields/Potential", "/fields/Acceleration", "/fields/Jerk",
                                        "/fields/Snap"};
    const Cluster *cluster = &problem->integrator.cluster;

    for (int q = 0; q <= cluster->order / 2 && q < COUNT_OF(paths); q++) {
        const int width = q == 0 ? 1 : 3;
        const double *first = problem->forces + (q == 0 ? POTENTIAL : word_of(q - 1, 0));
        for (int64_t i = 0; i < cluster->count; i++) {
            const int64_t row = problem->input_place[i] - share.first;
            if (row >= 0 && row < share.count) {
                memcpy(rows + row * width, first + i * force_words(cluster->order),
                       (size_t)width * sizeof *rows);
            }
        }
        h5_table(file, paths[q], H5T_NATIVE_DOUBLE, cluster->count, q == 0 ? 0 : 3, share, rows);
    }
}

Status fields_write(const Problem *problem, Result *result)
{
    const Team *team = result->team;
    const Range share = range_part(problem->particles.count, team->size, team->rank);

    TRY(particles_write_group(&problem->particles, result_fields(result), "/fields"));
    double *rows = memory_large((size_t)share.count, 3 * sizeof *rows);
    const Status status = team_agree(team, rows != NULL ? STATUS_OK : STATUS_CANNOT_RUN);
    if (status == STATUS_OK && rows != NULL) {
        write_forces(problem, result_fields(result), share, rows);
    }
    free(rows);
    return status;
}
