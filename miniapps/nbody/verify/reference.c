#include "nbody/verify/reference.h"

#include <float.h>
#include <math.h>

static const double ORIGIN[3] = {0};

double reference_distance(const double a[3], const double b[3])
{
    return sqrt(pow(a[0] - b[0], 2) + pow(a[1] - b[1], 2) + pow(a[2] - b[2], 2));
}

Body reference_predict(const Cluster *cluster, const Body *body, int64_t now)
{
    const double dt = cluster->tick * (double)(now % level_ticks(body->level));
    Body moved = *body;

    for (int axis = 0; axis < 3; axis++) {
        const double a = body->motion[ACCELERATION][axis];
        const double j = body->motion[JERK][axis];
        moved.motion[POSITION][axis] +=
            body->motion[VELOCITY][axis] * dt + a * dt * dt / 2 + j * dt * dt * dt / 6;
        moved.motion[VELOCITY][axis] += a * dt + j * dt * dt / 2;
    }
    return moved;
}

static long double dot(const long double a[3], const long double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* Returns the softened distance. */
static double add_pair(const Cluster *cluster, const Body *sink, const Body *source,
                       long double *sum)
{
    long double d[3];
    long double u[3];
    long double b[3];

    for (int axis = 0; axis < 3; axis++) {
        d[axis] = (long double)source->motion[POSITION][axis] - sink->motion[POSITION][axis];
        u[axis] = (long double)source->motion[VELOCITY][axis] - sink->motion[VELOCITY][axis];
        b[axis] =
            (long double)source->motion[ACCELERATION][axis] - sink->motion[ACCELERATION][axis];
    }
    const long double s = dot(d, d) + cluster->eps2;
    const long double r = sqrtl(s);
    const long double strength = source->mass / (s * r);
    const long double alpha = dot(d, u) / s;
    const long double beta = (dot(u, u) + dot(d, b)) / s + alpha * alpha;

    sum[POTENTIAL] -= source->mass / r;
    for (int axis = 0; axis < 3; axis++) {
        const long double acceleration = strength * d[axis];
        const long double jerk = strength * u[axis] - 3 * alpha * acceleration;
        sum[word_of(0, axis)] += acceleration;
        sum[word_of(1, axis)] += jerk;
        sum[word_of(2, axis)] += strength * b[axis] - 6 * alpha * jerk - 3 * beta * acceleration;
    }
    return (double)r;
}

/* The relative error of a pair term and of its place in the sum: some 32 roundings in the pair's
 * precision, and one in double for each source. */
static double arithmetic_error(const Cluster *cluster)
{
    return 32 * (cluster->mixed ? FLT_EPSILON : DBL_EPSILON) +
           (double)cluster->massive * DBL_EPSILON;
}

/* Velocities and accelerations are rounded before they are subtracted, so their own sizes count.
 * A position's last bit counts against the distance, once for each power of it. */
static void add_error_bounds(const Cluster *cluster, const Body *sink, const Body *source, double r,
                             ReferenceForce *force)
{
    const double *frame = cluster->mixed ? cluster->frame_velocity : ORIGIN;
    const double x =
        vector_length(sink->motion[POSITION]) + vector_length(source->motion[POSITION]);
    const double v = reference_distance(sink->motion[VELOCITY], frame) +
                     reference_distance(source->motion[VELOCITY], frame);
    const double a =
        vector_length(sink->motion[ACCELERATION]) + vector_length(source->motion[ACCELERATION]);
    const double last_bit = cluster->mixed ? (double)FLT_EPSILON * FLT_EPSILON : DBL_EPSILON;
    const double error = arithmetic_error(cluster) + 6 * last_bit * x / r;
    const double pull = source->mass / (r * r);
    const double sizes[QUANTITIES] = {pull * r, pull, 2 * pull * v / r,
                                      pull * (2 * a + 12 * v * v / r) / r};

    for (int q = 0; q < QUANTITIES; q++) {
        force->scale[q] += sizes[q];
        force->bound[q] += sizes[q] * error;
    }
}

ReferenceForce reference_force(const Cluster *cluster, const Body *bodies, int64_t i)
{
    long double sum[MAX_FORCE_WORDS] = {0};
    ReferenceForce force = {0};

    for (int64_t j = 0; j < cluster->count; j++) {
        if (j != i && bodies[j].mass > 0) {
            const double r = add_pair(cluster, &bodies[i], &bodies[j], sum);
            add_error_bounds(cluster, &bodies[i], &bodies[j], r, &force);
        }
    }
    for (int word = 0; word < MAX_FORCE_WORDS; word++) {
        force.word[word] = (double)sum[word];
    }
    return force;
}

static int quantity_of(int word)
{
    return (word + 2) / 3;
}

void reference_compare(Check *check, int64_t i, const ReferenceForce *reference,
                       const double *force, int first_word, int words)
{
    static const char *const names[QUANTITIES] = {"potential", "acceleration", "jerk", "snap"};

    for (int word = first_word; word < first_word + words; word++) {
        const int q = quantity_of(word);
        const double scale = reference->scale[q] > 0 ? reference->scale[q] : 1;
        if (check_compare(check, force[word] / scale, reference->word[word] / scale,
                          (Tolerance){.absolute = reference->bound[q] / scale})) {
            check_locate(check, "the %s of particle %lld", names[q], (long long)i);
        }
    }
}

/* Each rank takes a part of the sample. Also gives the mean of the error bounds. */
static void check_sample(Report *report, const Cluster *cluster, const Body *bodies,
                         const double *forces, double mean_bound[QUANTITIES])
{
    const int words = force_words(cluster->order);
    const int64_t size = smaller(SAMPLE_SIZE, cluster->count);
    const Range mine = range_part(size, report->team->size, report->team->rank);
    Check check = {.name = "sampled_forces",
                   .reason =
                       "against a direct sum in long double, over the sizes of the pair terms; "
                       "the tolerance is a bound on rounding"};

#pragma omp parallel for
    for (int64_t k = mine.first; k < mine.first + mine.count; k++) {
        const int64_t i = k * (cluster->count - 1) / larger(size - 1, 1);
        const ReferenceForce reference = reference_force(cluster, bodies, i);
#pragma omp critical
        {
            reference_compare(&check, i, &reference, forces + i * words, 0, words);
            for (int q = 0; q < QUANTITIES; q++) {
                mean_bound[q] += reference.bound[q] / (double)size;
            }
        }
    }
    for (int q = 0; q < QUANTITIES; q++) {
        mean_bound[q] = team_allreduce_sum(report->team, mean_bound[q]);
    }
    report_check(report, check);
}

/* The errors of different particles are independent, so their bounds add in squares. */
static void check_third_law(Report *report, const Cluster *cluster, const Body *bodies,
                            const double *forces, const double mean_bound[QUANTITIES])
{
    const int words = force_words(cluster->order);
    Check check = {.name = "third_law",
                   .reason =
                       "the sums of m a and its derivatives over all particles vanish, to their "
                       "rounding errors added in squares"};

    for (int word = word_of(0, 0); word < words; word++) {
        const int q = quantity_of(word);
        long double sum = 0;
        double scale = 0;
        double variance = 0;
        for (int64_t i = 0; i < cluster->count; i++) {
            const double size = vector_length(forces + i * words + word_of(q - 1, 0));
            sum += (long double)bodies[i].mass * forces[i * words + word];
            scale += bodies[i].mass * size;
            variance += pow(bodies[i].mass * (mean_bound[q] + arithmetic_error(cluster) * size), 2);
        }
        scale = scale > 0 ? scale : 1;
        check_compare(&check, (double)sum / scale, 0,
                      (Tolerance){.absolute = sqrt(variance) / scale});
    }
    report_check(report, check);
}

void reference_check_forces(Report *report, const Cluster *cluster, const Body *bodies,
                            const double *forces)
{
    double mean_bound[QUANTITIES] = {0};

    check_sample(report, cluster, bodies, forces, mean_bound);
    check_third_law(report, cluster, bodies, forces, mean_bound);
}

static double kinetic_energy(const Body *bodies, int64_t count, const double frame[3])
{
    long double energy = 0;

    for (int64_t i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            const long double speed = (long double)bodies[i].motion[VELOCITY][axis] - frame[axis];
            energy += bodies[i].mass * speed * speed / 2;
        }
    }
    return (double)energy;
}

Totals reference_totals(const Body *bodies, int64_t count)
{
    Totals totals = {0};
    double frame[3];

    for (int64_t i = 0; i < count; i++) {
        const Body *body = &bodies[i];
        totals.mass += body->mass;
        totals.moment_scale += body->mass * vector_length(body->motion[POSITION]);
        for (int axis = 0; axis < 3; axis++) {
            totals.momentum[axis] += body->mass * body->motion[VELOCITY][axis];
            totals.moment[axis] += body->mass * body->motion[POSITION][axis];
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        frame[axis] = totals.mass > 0 ? totals.momentum[axis] / totals.mass : 0;
    }
    totals.kinetic = kinetic_energy(bodies, count, ORIGIN);
    totals.internal_kinetic = kinetic_energy(bodies, count, frame);
    return totals;
}

double reference_potential_energy(const Cluster *cluster, const Body *bodies, const double *forces)
{
    long double energy = 0;

    for (int64_t i = 0; i < cluster->count; i++) {
        energy += 0.5L * bodies[i].mass * forces[i * force_words(cluster->order) + POTENTIAL];
    }
    return (double)energy;
}
