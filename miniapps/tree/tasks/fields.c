/* The final particles go back to the ranks that they came from, and are written in the input's
 * order. */
#include "tree/tasks/problem.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t place;
    double position[3], velocity[3];
    Force force;
} FinalParticle;

/* The reverse of range_part(). */
static int owner_of(int64_t place, int64_t total, int ranks)
{
    const int64_t each = total / ranks, in_longer = total % ranks * (each + 1);

    return (int)(place < in_longer ? place / (each + 1)
                                   : total % ranks + (place - in_longer) / each);
}

static void return_to_owners(const Team *team, const Problem *problem, FinalParticle *leaving,
                             FinalParticle *arrived)
{
    const HostParticles *end = &problem->end;
    const size_t ranks = (size_t)team->size;
    int *out = memory_small(ranks, sizeof *out);
    int *in = memory_small(ranks, sizeof *in);
    int *out_first = memory_small(ranks, sizeof *out_first);

    for (int i = 0; i < end->count; i++) {
        out[owner_of((int64_t)end->motions[i].place, problem->share.total, team->size)]++;
    }
    team_alltoall(team, out, in, sizeof *out);
    for (int rank = 0; rank < team->size; rank++) {
        out_first[rank] = out[rank] + (rank > 0 ? out_first[rank - 1] : 0); /* counted down below */
    }
    for (int i = 0; i < end->count; i++) {
        const int64_t place = (int64_t)end->motions[i].place;
        FinalParticle *particle =
            &leaving[--out_first[owner_of(place, problem->share.total, team->size)]];
        *particle = (FinalParticle){.place = place, .force = end->forces[i]};
        memcpy(particle->position, end->bodies[i].position, sizeof particle->position);
        memcpy(particle->velocity, end->motions[i].velocity, sizeof particle->velocity);
    }
    team_alltoallv(team, leaving, out, arrived, in, sizeof(FinalParticle));
    free(out);
    free(in);
    free(out_first);
}

/* `forces` gets the accelerations, and then the potentials. */
static Status adopt_final(Job *job, double *forces)
{
    Problem *problem = job->state;
    const Frame *frame = &problem->gravity.frame;
    const Range own = range_part(problem->share.total, job->team->size, job->team->rank);
    FinalParticle *leaving =
        memory_large((size_t)(problem->end.count + own.count) + 1, sizeof *leaving);

    const Status status =
        team_agree(job->team, leaving != NULL && forces != NULL ? STATUS_OK : STATUS_CANNOT_RUN);
    if (status == STATUS_OK && leaving != NULL && forces != NULL) {
        FinalParticle *arrived = leaving + problem->end.count;
        return_to_owners(job->team, problem, leaving, arrived);
        for (const FinalParticle *from = arrived; from != arrived + own.count; from++) {
            const int64_t i = from->place - own.first;
            memcpy(problem->share.list[i].position, from->position, sizeof from->position);
            memcpy(problem->share.list[i].velocity, from->velocity, sizeof from->velocity);
            for (int c = 0; c < 3; c++) {
                forces[3 * i + c] = from->force.acceleration[c] * acceleration_unit(frame);
            }
            forces[3 * own.count + i] = from->force.potential * potential_unit(frame);
        }
    }
    free(leaving);
    return status;
}

static Status write_all(Job *job, Result *result, double *forces)
{
    const TreeSettings *settings = job->settings;
    const Particles *share = &state_of(job)->share;
    const Range own = range_part(share->total, job->team->size, job->team->rank);
    bool into_result = job->common->fields;

    TRY(adopt_final(job, forces));
    const Status saved = particles_save_verified(share, settings->snapshot, job->common->overwrite,
                                                 &job->report, &into_result);
    if (into_result) {
        TRY(particles_write_group(share, result_fields(result), "/fields"));
        h5_table(result_fields(result), "/fields/Acceleration", H5T_NATIVE_DOUBLE, share->total, 3,
                 own, forces);
        h5_table(result_fields(result), "/fields/Potential", H5T_NATIVE_DOUBLE, share->total, 0,
                 own, forces + 3 * own.count);
    }
    return saved;
}

Status problem_write(Job *job, Result *result)
{
    const TreeSettings *settings = job->settings;
    Problem *problem = job->state;

    /* If particles have been lost, there is no order to put them in. */
    if ((settings->snapshot == NULL && !job->common->fields) ||
        !report_passed(&job->report, "census")) {
        return STATUS_OK;
    }
    double *forces = memory_large((size_t)problem->share.count + 1, 4 * sizeof *forces);
    problem->share.time = isnan(settings->t_end) ? problem->share.time : settings->t_end;
    const Status status = write_all(job, result, forces);
    free(forces);
    return status;
}
