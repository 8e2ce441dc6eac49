/* Ewald sums for Gaussian charges in a neutralising background.
 *
 * Two Gaussians interact as erf(r / w) / r, where w^2 = 2 (sigma_1^2 + sigma_2^2). The same with
 * one wide w for all pairs is summed over waves, and the difference over nearby images. */
#include "fft/verify/checks.h"

#include "base/random.h"
#include "cube/cell.h"

#include <complex.h>
#include <stdlib.h>

static const double DECAYED = 5.9; /* exp(-5.9^2) is 8e-16 */
static const double MIN_RESOLUTION = 4.5;
enum { SAMPLES = 8 };

typedef struct {
    const Team *team;
    const Levels *levels;
    const Gaussians *charges;
    Gaussian probe[SAMPLES]; /* unit point charges */
    double wide;
} Ewald;

/* The energy, and then the potential at each probe. */
enum { SUMS = 1 + SAMPLES };

static double screened(double r, double width)
{
    return r > 1e-8 * width ? erf(r / width) / r : 2 / (sqrt(M_PI) * width);
}

static double near_interaction(const Ewald *ewald, const Gaussian *a, const Gaussian *b)
{
    const WaveBox *box = &ewald->levels->level[0].waves;
    const double width = sqrt(2 * (a->sigma * a->sigma + b->sigma * b->sigma));
    const double reach = DECAYED * fmax(width, ewald->wide);
    const double apart[3] = {a->centre[0] - b->centre[0], a->centre[1] - b->centre[1],
                             a->centre[2] - b->centre[2]};
    double first[3], sum = 0;
    int count[3];

    for (int c = 0; c < 3; c++) {
        const double turns = vector_dot(box->reciprocal[c], apart) / (2 * M_PI);
        const double span = reach * vector_length(box->reciprocal[c]) / (2 * M_PI);
        first[c] = turns + ceil(-span - turns);
        count[c] = (int)floor(span - first[c]) + 1;
    }
    for (int image = 0; image < count[0] * count[1] * count[2]; image++) {
        const int step[3] = {image % count[0], image / count[0] % count[1],
                             image / count[0] / count[1]};
        double r[3];
        cell_position(ewald->levels->cell,
                      (double[]){first[0] + step[0], first[1] + step[1], first[2] + step[2]}, r);
        const double distance = vector_length(r);
        sum += distance < reach ? screened(distance, width) - screened(distance, ewald->wide) : 0;
    }
    return a->strength * b->strength * sum;
}

/* The sums over images include G = 0, which the background cancels. */
static void add_background(const Ewald *ewald, double *sums)
{
    double charge = 0, spread = 0;

    for (const Gaussian *a = ewald->charges->list;
         a != ewald->charges->list + ewald->charges->count; a++) {
        charge += a->strength;
        spread += a->strength * 2 * a->sigma * a->sigma;
    }
    const double scale = M_PI / cell_volume(ewald->levels->cell);
    sums[0] -= scale * charge * (ewald->wide * ewald->wide * charge / 2 - spread);
    for (int k = 1; k < SUMS; k++) {
        sums[k] -= scale * (ewald->wide * ewald->wide * charge - spread);
    }
}

static void sum_images(const Ewald *ewald, double *sums)
{
    const Gaussian *list = ewald->charges->list;

#pragma omp parallel for schedule(dynamic, 8) reduction(+ : sums[ : SUMS])
    for (int i = ewald->team->rank; i < ewald->charges->count; i += ewald->team->size) {
        double energy = near_interaction(ewald, &list[i], &list[i]) / 2;
        for (int j = 0; j < i; j++) {
            energy += near_interaction(ewald, &list[i], &list[j]);
        }
        sums[0] += energy;
        for (int k = 0; k < SAMPLES; k++) {
            sums[1 + k] += near_interaction(ewald, &list[i], &ewald->probe[k]);
        }
    }
}

/* G and -G together. */
static void sum_waves(const Ewald *ewald, double *sums)
{
    const WaveBox *box = &ewald->levels->level[0].waves;
    const double highest = 2 * DECAYED / ewald->wide;
    int most[3];

    for (int c = 0; c < 3; c++) {
        most[c] = (int)(highest * vector_length(ewald->levels->cell[c]) / (2 * M_PI));
    }
    const int64_t rows = 2 * most[1] + 1, length = 2 * most[2] + 1;
    const int64_t half = (2 * most[0] + 1) * rows * length / 2;
#pragma omp parallel for schedule(dynamic, 64) reduction(+ : sums[ : SUMS])
    for (int64_t index = ewald->team->rank; index < half; index += ewald->team->size) {
        const Wave wave = {{(int)(index / length / rows) - most[0],
                            (int)(index / length % rows) - most[1],
                            (int)(index % length) - most[2]}};
        const double g[3] = {wave_component(box, wave, 0), wave_component(box, wave, 1),
                             wave_component(box, wave, 2)};
        const double square = vector_dot(g, g);
        if (square > highest * highest) {
            continue;
        }
        double complex structure = 0;
        for (int k = 0; k < ewald->charges->count; k++) {
            structure += ewald->charges->list[k].strength *
                         cexp(-I * vector_dot(g, ewald->charges->list[k].centre));
        }
        const double complex potential = structure * 8 * M_PI /
                                         (square * cell_volume(ewald->levels->cell)) *
                                         exp(-square * ewald->wide * ewald->wide / 4);
        sums[0] += creal(potential * conj(structure)) / 2;
        for (int k = 0; k < SAMPLES; k++) {
            sums[1 + k] += creal(potential * cexp(I * vector_dot(g, ewald->probe[k].centre)));
        }
    }
}

/* Places the probes on random points, and fetches the run's potential there. */
static Status sample_potential(Ewald *ewald, const Solver *solver, double found[SAMPLES])
{
    const Level *grid = &solver->levels.level[0];

    for (int k = 0; k < SAMPLES; k++) {
        Uniforms fractions = random_uniforms(0, (uint64_t)k, 3);
        int64_t point[3];
        for (int c = 0; c < 3; c++) {
            const double index = floor(fractions.value[c] * grid->size[c]);
            fractions.value[c] = index / grid->size[c];
            point[c] = (int64_t)index - (c < 2 ? grid->own[c].first : 0);
        }
        ewald->probe[k] = (Gaussian){.strength = 1, .sigma = 0};
        cell_position(solver->levels.cell, fractions.value, ewald->probe[k].centre);
        if (point[0] >= 0 && point[0] < grid->own[0].count && point[1] >= 0 &&
            point[1] < grid->own[1].count) {
            const int64_t place =
                (point[0] * grid->own[1].count + point[1]) * grid->size[2] + point[2];
            TRY(device_copy_now(solver->storage, &found[k],
                                solver->output[0][POTENTIAL].stored + place, sizeof(double)));
        }
    }
    team_allreduce(ewald->team, REDUCE_SUM, found, SAMPLES);
    return STATUS_OK;
}

Status check_against_ewald(Report *report, const Solver *solver, const Gaussians *charges)
{
    const Levels *levels = &solver->levels;
    const double volume = cell_volume(levels->cell);
    /* A pair costs about as much as a wave on a charge, and this width balances their numbers. */
    Ewald ewald = {.team = report->team,
                   .levels = levels,
                   .charges = charges,
                   .wide = cbrt(volume) / sqrt(M_PI) / pow(charges->count, 1.0 / 6)};
    double resolution = INFINITY, total = 0, peaks = 0, self = 0, found[SAMPLES] = {0},
           sums[SUMS] = {0};

    for (const Gaussian *a = charges->list; a != charges->list + charges->count; a++) {
        resolution = fmin(resolution, charge_resolution(levels, charge_level(levels, a), a));
        total += fabs(a->strength);
        peaks += fabs(a->strength) / a->sigma;
        self += a->strength * a->strength / a->sigma;
    }
    if (resolution < MIN_RESOLUTION) {
        report_note(report, "the grid or the cutoff does not resolve the narrowest charge, so the "
                            "answer is not that of the Ewald sum, and is not compared with it");
        return STATUS_OK;
    }
    TRY(sample_potential(&ewald, solver, found));
    sum_images(&ewald, sums);
    sum_waves(&ewald, sums);
    team_allreduce(report->team, REDUCE_SUM, sums, SUMS);
    add_background(&ewald, sums);

    const double lost = exp(-resolution * resolution / 2);
    Check potential = {.name = "ewald_potential",
                       .reason =
                           "at random points; to rounding, and the waves that the grid leaves out"};
    for (int k = 0; k < SAMPLES; k++) {
        check_compare(&potential, found[k], sums[1 + k],
                      (Tolerance){.absolute = (1e-12 + lost) * peaks});
    }
    report_check(report, potential);
    report_value(report, "ewald_energy", sums[0]);
    report_compare(
        report, "ewald_energy", "to rounding, and the waves that the grid leaves out",
        volume / 2 * solver->result->weighted_squares, sums[0],
        (Tolerance){.absolute = 1e-11 * self + lost * lost * total * peaks, .relative = 1e-11});
    return STATUS_OK;
}
