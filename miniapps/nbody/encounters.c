#include "encounters.h"

#include "base/memory.h"
#include "reference.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const Particle *particle;
} Entry;

static int compare_positions(const Particle *a, const Particle *b)
{
    for (int axis = 0; axis < 3; axis++) {
        if (a->position[axis] != b->position[axis]) {
            return a->position[axis] < b->position[axis] ? -1 : 1;
        }
    }
    return 0;
}

static int by_position_then_place(const void *left, const void *right)
{
    const Particle *a = ((const Entry *)left)->particle;
    const Particle *b = ((const Entry *)right)->particle;
    const int order = compare_positions(a, b);

    return order != 0 ? order : (a > b) - (a < b);
}

Status encounters_refuse_coincident(const Particles *particles)
{
    Entry *sorted = memory_large((size_t)particles->count, sizeof *sorted);
    Status status = STATUS_OK;

    if (sorted == NULL) {
        return STATUS_CANNOT_RUN;
    }
    for (int64_t i = 0; i < particles->count; i++) {
        sorted[i].particle = &particles->list[i];
    }
    qsort(sorted, (size_t)particles->count, sizeof *sorted, by_position_then_place);
    for (int64_t k = 1; k < particles->count && status == STATUS_OK; k++) {
        const Particle *a = sorted[k - 1].particle;
        const Particle *b = sorted[k].particle;
        if (compare_positions(a, b) == 0 && a->mass + b->mass > 0) {
            status =
                FAIL(STATUS_BAD_INPUT,
                     "particles %td and %td (counted from 0) are at the same position, so their "
                     "force is infinite; remove one, or soften it with --eps",
                     a - particles->list, b - particles->list);
        }
    }
    free(sorted);
    return status;
}

Status encounters_explain_fault(const Integrator *integrator, const Body *bodies,
                                const int64_t *input_place, double era_start)
{
    const Cluster *cluster = &integrator->cluster;
    const int64_t i = (integrator->schedule->fault - 1) / 2;
    const Fault fault = (Fault)((integrator->schedule->fault - 1) % 2);
    const Body sink = reference_predict(cluster, &bodies[i], integrator->now);
    const double time = era_start + cluster->tick * (double)integrator->now;
    double least = INFINITY;
    int64_t nearest = i;

    for (int64_t j = 0; j < cluster->massive; j++) {
        const Body source = reference_predict(cluster, &bodies[j], integrator->now);
        const double distance = reference_distance(sink.motion[POSITION], source.motion[POSITION]);
        if (j != i && distance < least) {
            least = distance;
            nearest = j;
        }
    }

    const long long first = smaller(input_place[i], input_place[nearest]);
    const long long second = larger(input_place[i], input_place[nearest]);
    if (fault == FAULT_STEP_TOO_SHORT) {
        return FAIL(
            STATUS_BAD_INPUT,
            "at t = %.9g, particles %lld and %lld (counted from 0) are %.2g apart and need a step "
            "below the smallest, %.2g; soften them with --eps, or lower --dt-max",
            time, first, second, least, cluster->tick);
    }
    /* Only a very close pair overflows; otherwise the arithmetic has gone wrong. */
    return FAIL(
        least < 1e-6 ? STATUS_BAD_INPUT : STATUS_WRONG_ANSWER,
        "at t = %.9g, the force on particle %lld is not finite; particles %lld and %lld (counted "
        "from 0) are %.2g apart, and if that is the cause, soften them with --eps",
        time, (long long)input_place[i], first, second, least);
}
