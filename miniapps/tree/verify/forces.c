/* Every force is compared with the plain walk's, and a sample with a direct sum in FP64. */
#include "tree/verify/checks.h"

#include "base/memory.h"
#include "base/vector.h"

#include <float.h>
#include <stdlib.h>

enum { MAX_SAMPLES = 2048 };

/* A force that is zero has its error measured against this much of the sum of its terms' sizes. */
static const double FLOOR = 0.01;

/* This and Exact are all doubles, for the allreduce. */
typedef struct {
    double position[3];
    double found[4]; /* the acceleration, and the potential */
    double bound[2];
    double rank_and_index[2];
    double place; /* in the input */
} Sample;

typedef struct {
    double sum[4];
    double sizes;
} Exact;

static double distance(const double a[3], const double b[3])
{
    return vector_length((double[]){a[0] - b[0], a[1] - b[1], a[2] - b[2]});
}

static void in_full_units(const Frame *frame, Force force, double full[4])
{
    for (int c = 0; c < 3; c++) {
        full[c] = force.acceleration[c] * acceleration_unit(frame);
    }
    full[3] = force.potential * potential_unit(frame);
}

/* The bounds are the plain walk's. A group opens more, so the rest covers its error. */
static void compare(Check *check, int64_t place, const double found[4], const double expected[4],
                    const double bound[2])
{
    if (check_compare(check, distance(found, expected) / (bound[0] + DBL_MIN), 0,
                      (Tolerance){.absolute = 1.5})) {
        check_locate(check, "the acceleration of particle %lld", (long long)place);
    }
    if (check_compare(check, (found[3] - expected[3]) / (bound[1] + DBL_MIN), 0,
                      (Tolerance){.absolute = 1.5})) {
        check_locate(check, "the potential of particle %lld", (long long)place);
    }
}

/* The samples are evenly spread through the input. */
static void check_all(Report *report, const ForceClaim *claim, Sample *samples, int count)
{
    const HostParticles *end = claim->end;
    const Frame *frame = &claim->gravity->frame;
    const int64_t stride = claim->end->total / count;
    Check check = {
        .name = "all_forces",
        .reason =
            "every particle's against a walk of its own, over the most that truncation can cost"};

    for (int i = 0; i < end->count; i++) {
        const int64_t place = (int64_t)end->motions[i].place;
        const double *at = end->bodies[i].position;
        Sample mine = {.position = {at[0], at[1], at[2]},
                       .found = {0},
                       .bound = {claim->truncation[i].acceleration * acceleration_unit(frame),
                                 claim->truncation[i].potential * potential_unit(frame)},
                       .rank_and_index = {report->team->rank, i},
                       .place = (double)place};
        double expected[4];
        in_full_units(frame, end->forces[i], mine.found);
        in_full_units(frame, claim->again[i], expected);
        compare(&check, place, mine.found, expected, mine.bound);
        /* One further in each stride, since an input may alternate between kinds of particle. */
        if (place / stride < count && place % stride == place / stride % stride) {
            samples[place / stride] = mine;
        }
    }
    report_check(report, check);
}

enum { BLOCK = 1024 };

/* The rows are x, y, z and mass. */
typedef double Block[4][BLOCK];

static void add_sources(Block block, int count, int64_t self, const double at[3], double eps2,
                        Exact *exact)
{
    double x = 0, y = 0, z = 0, potential = 0, sizes = 0;

#pragma omp simd reduction(+ : x, y, z, potential, sizes)
    for (int j = 0; j < count; j++) {
        const double dx = block[0][j] - at[0], dy = block[1][j] - at[1], dz = block[2][j] - at[2];
        /* Massless particles may lie on one another. */
        const double inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + eps2 + 1e-300);
        const double depth = block[3][j] * (j != self) * inverse, size = depth * inverse;
        x += size * (inverse * dx);
        y += size * (inverse * dy);
        z += size * (inverse * dz);
        potential -= depth;
        sizes += size;
    }
    *exact = (Exact){
        .sum = {exact->sum[0] + x, exact->sum[1] + y, exact->sum[2] + z, exact->sum[3] + potential},
        .sizes = exact->sizes + sizes};
}

/* A block of sources stays in the cache for all of a thread's samples. */
static void sum_directly(Report *report, const ForceClaim *claim, const Sample *samples, int count,
                         Exact *exact)
{
    const HostParticles *end = claim->end;
    const double eps2 = pow(claim->gravity->eps, 2);

#pragma omp parallel
    for (int64_t first = 0; first < end->count; first += BLOCK) {
        const int sources = (int)smaller(BLOCK, end->count - first);
        Block block;
        for (int j = 0; j < sources; j++) {
            for (int row = 0; row < 4; row++) {
                block[row][j] =
                    row < 3 ? end->bodies[first + j].position[row] : end->bodies[first + j].mass;
            }
        }
#pragma omp for schedule(static) nowait
        for (int k = 0; k < count; k++) {
            const bool is_here = samples[k].rank_and_index[0] == report->team->rank;
            add_sources(block, sources,
                        is_here ? (int64_t)samples[k].rank_and_index[1] - first : -1,
                        samples[k].position, eps2, &exact[k]);
        }
    }
    team_allreduce(report->team, REDUCE_SUM, (double *)exact,
                   count * (int64_t)(sizeof *exact / sizeof(double)));
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void report_quantile(Report *report, const char *name, double error, double bound)
{
    report_value(report, name, error);
    if (!isnan(bound)) {
        report_compare(report, name,
                       "the sample's relative error, against the bound that is part of the problem",
                       error, 0, (Tolerance){.absolute = bound});
    }
}

static void check_samples(Report *report, const ForceClaim *claim, const Sample *samples, int count)
{
    Exact *exact = memory_small((size_t)count, sizeof *exact);
    double relative[MAX_SAMPLES], scaled[MAX_SAMPLES];
    Check check = {
        .name = "direct_sum",
        .reason = "a sample against a direct sum in FP64, over the most that truncation can cost"};

    sum_directly(report, claim, samples, count, exact);
    for (int k = 0; k < count; k++) {
        const double error = distance(samples[k].found, exact[k].sum);
        compare(&check, (int64_t)samples[k].place, samples[k].found, exact[k].sum,
                samples[k].bound);
        relative[k] = error / (fmax(vector_length(exact[k].sum), FLOOR * exact[k].sizes) + DBL_MIN);
        scaled[k] = error / (exact[k].sizes + DBL_MIN);
    }
    free(exact);
    qsort(relative, (size_t)count, sizeof(double), by_value);
    qsort(scaled, (size_t)count, sizeof(double), by_value);
    report_check(report, check);
    report_compare(report, "typical_error",
                   "the sample's median error over the sum of its terms' sizes; quadrupoles keep "
                   "it under theta^3 / 100, and rounding",
                   scaled[count / 2], 0,
                   (Tolerance){.absolute = pow(claim->gravity->theta, 3) / 100 + 1e-5});
    report_quantile(report, "force_error_median", relative[count / 2], claim->median_error);
    report_quantile(report, "force_error_p99", relative[count * 99 / 100], claim->p99_error);
}

void check_forces(Report *report, const ForceClaim *claim)
{
    const int count = (int)smaller(claim->end->total, MAX_SAMPLES);
    Sample *samples = memory_small((size_t)count, sizeof *samples);

    check_all(report, claim, samples, count);
    team_allreduce(report->team, REDUCE_SUM, (double *)samples,
                   count * (int64_t)(sizeof *samples / sizeof(double)));
    check_samples(report, claim, samples, count);
    free(samples);
}
