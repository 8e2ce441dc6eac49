#include "nbody/verify/trajectories.h"

#include <float.h>

/* Block steps conserve momentum no better than energy, so one tolerance serves both. */
void check_centre_of_mass(Report *report, const Totals *start, const Totals *end,
                          double energy_scale, double span, Tolerance tolerance)
{
    const double momentum_scale = sqrt(2 * start->mass * energy_scale) + DBL_MIN;
    const double moment_scale = momentum_scale * span + 1e-4 * start->moment_scale + DBL_MIN;
    Check check = {
        .name = "centre_of_mass",
        .reason =
            "it keeps its momentum and moves in a straight line, within the energy's tolerance"};

    for (int axis = 0; axis < 3; axis++) {
        check_compare(&check, end->momentum[axis] / momentum_scale,
                      start->momentum[axis] / momentum_scale, tolerance);
        check_compare(&check, end->moment[axis] / moment_scale,
                      (start->moment[axis] + span * start->momentum[axis]) / moment_scale,
                      tolerance);
    }
    report_check(report, check);
}

/* The acceleration that a particle took from its last step was found at predicted positions, which
 * are off by the predictor's error. A wrong position, even a massless one's, is off by far more. */
void check_last_steps(Report *report, const Cluster *cluster, const Body *bodies,
                      const double *forces)
{
    Check check = {.name = "last_step",
                   .reason =
                       "every particle's last acceleration against that at its final position; "
                       "the predictor errs by about eta^2, and the tolerance is eta"};

    for (int64_t i = 0; i < cluster->count; i++) {
        const double *force = forces + i * force_words(cluster->order);
        const double *fresh = force + word_of(0, 0);
        const double others = fmax(cluster->total_mass - bodies[i].mass, cluster->lightest_mass);
        const double pull = vector_length(fresh) + pow(force[POTENTIAL], 2) / others + DBL_MIN;
        check_compare(&check, reference_distance(fresh, bodies[i].motion[ACCELERATION]) / pull, 0,
                      (Tolerance){.absolute = fmax(cluster->eta, 1e-3)});
    }
    report_check(report, check);
}

/* One Hermite step across the whole span must land where the many did. Each of those rounds once.
 */
void compare_trajectory(Check *check, const Body *start, const Body *end, double span, double steps)
{
    for (int k = POSITION; k <= VELOCITY; k++) {
        const double moved = span * (vector_length(start->motion[k + 1]) +
                                     span * vector_length(start->motion[k + 2])) +
                             DBL_MIN;
        const double rounding = (steps + 4) * DBL_EPSILON * vector_length(start->motion[k]);
        for (int axis = 0; axis < 3; axis++) {
            const double quadrature =
                span / 2 * (start->motion[k + 1][axis] + end->motion[k + 1][axis]) +
                span * span / 12 * (start->motion[k + 2][axis] - end->motion[k + 2][axis]);
            check_compare(check, (end->motion[k][axis] - start->motion[k][axis]) / moved,
                          quadrature / moved, (Tolerance){.absolute = 1e-5 + rounding / moved});
        }
    }
}

void compare_last_force(Check *check, const Cluster *cluster, const Body *bodies, int64_t i)
{
    const ReferenceForce reference = reference_force(cluster, bodies, i);
    double force[MAX_FORCE_WORDS] = {0};

    for (int axis = 0; axis < 3; axis++) {
        force[word_of(0, axis)] = bodies[i].motion[ACCELERATION][axis];
        force[word_of(1, axis)] = bodies[i].motion[JERK][axis];
    }
#pragma omp critical
    reference_compare(check, i, &reference, force, word_of(0, 0), 6);
}
