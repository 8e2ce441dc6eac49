#include "nbody/verify/encounters.h"

#include "nbody/verify/reference.h"

#include <math.h>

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
