/* The densities are transformed once more, and those spectra are checked against them. Their sum,
 * formed on the host, is then what every output must follow from. */
#include "fft/verify/checks.h"

#include "base/memory.h"
#include "cube/cell.h"
#include "fft/verify/random_field.h"

#include <stdlib.h>

/* A transform errs by a few roundings of its field's norm, and a sum of N terms by sqrt(N) more. */
static const double ROUNDING = 1e-11;

typedef struct {
    Report *report;
    Solver *solver;
    Complex *total;     /* in the finest box */
    double mean_square; /* of the densities, summed over the levels */
    double overlap;     /* of densities and potentials: twice the energy over the volume */
    Check spectra, parseval, outputs;
} Checks;

static WaveSums over_ranks(const Team *team, WaveSums sums)
{
    team_allreduce(team, REDUCE_SUM, sums.overlap, QUANTITIES);
    sums.squares = team_allreduce_sum(team, sums.squares);
    sums.energy = team_allreduce_sum(team, sums.energy);
    sums.waves = team_allreduce_sum(team, sums.waves);
    return sums;
}

static PointSums sum_points(const Team *team, const RandomField *random, const double *field)
{
    const PointSums own = random_field_points(random, field);
    return (PointSums){.overlap = team_allreduce_sum(team, own.overlap),
                       .squares = team_allreduce_sum(team, own.squares)};
}

static void compare_spectrum(Checks *checks, int level, const double *density,
                             const Complex *spectrum)
{
    const Team *team = checks->report->team;
    const Level *grid = &checks->solver->levels.level[level];
    RandomField random = random_field_create(grid, 1);
    const PointSums points = sum_points(team, &random, density);
    const WaveSums waves =
        over_ranks(team, random_field_waves(&random, KEEP_ALL, &grid->waves, spectrum));

    if (check_compare(&checks->spectra, waves.overlap[DENSITY], points.overlap,
                      (Tolerance){.absolute = ROUNDING * sqrt(points.squares)})) {
        check_locate(&checks->spectra, "the forward transform of level %d", level);
    }
    check_compare(&checks->parseval, waves.squares, points.squares / level_points(grid),
                  (Tolerance){.relative = ROUNDING});
    checks->mean_square += waves.squares;
    random_field_destroy(&random);
}

static Status add_spectrum(Checks *checks, int level, const double *density, Complex *spectrum)
{
    Solver *solver = checks->solver;
    const Level *grid = &solver->levels.level[level];
    const int64_t count = box_waves(&grid->waves);

    TRY(transform_run(&solver->transform, level, FFT_FORWARD, solver->input[level].on_device,
                      solver->transform.box));
    TRY(device_copy_now(solver->device, spectrum, solver->transform.box,
                        (size_t)count * sizeof *spectrum));
#pragma omp parallel for
    for (int64_t place = 0; place < count; place++) {
        const Wave wave = wave_at(&grid->waves, (uint32_t)place);
        spectrum[place] = complex_scaled(spectrum[place], 1 / level_points(grid));
        if (random_field_keeps(&grid->waves, wave, level == 0 ? KEEP_ALL : KEEP_COARSE)) {
            Complex *sum = &checks->total[wave_place(&solver->levels.level[0].waves, wave)];
            *sum = (Complex){sum->re + spectrum[place].re, sum->im + spectrum[place].im};
        }
    }
    compare_spectrum(checks, level, density, spectrum);
    return STATUS_OK;
}

static Status check_input(Checks *checks, int level)
{
    const Solver *solver = checks->solver;
    double *density = field_fetch(solver, level, &solver->input[level]);
    Complex *spectrum =
        memory_large((size_t)box_waves(&solver->levels.level[level].waves) + 1, sizeof *spectrum);
    const Status status = density != NULL && spectrum != NULL
                              ? add_spectrum(checks, level, density, spectrum)
                              : STATUS_CANNOT_RUN;

    free(density);
    free(spectrum);
    return status;
}

/* No wave is multiplied by more. It sets the size of the rounding in a field that should be zero.
 */
static double largest_factor(const Levels *levels, int64_t quantity)
{
    double longest = 0, highest = 0;

    for (int c = 0; c < 3; c++) {
        longest = fmax(longest, vector_length(levels->cell[c]));
        highest +=
            vector_length(levels->level[0].waves.reciprocal[c]) * levels->level[0].size[c] / 2;
    }
    return quantity == DENSITY ? 1 : quantity == POTENTIAL ? longest * longest / M_PI : highest;
}

static Status add_overlap(Checks *checks, int level, const double *potential)
{
    const Level *grid = &checks->solver->levels.level[level];
    double *density = field_fetch(checks->solver, level, &checks->solver->input[level]);
    long double sum = 0;

    if (density == NULL) {
        return STATUS_CANNOT_RUN;
    }
    for (int64_t k = 0; k < level_own_points(grid); k++) {
        sum += density[k] * potential[k];
    }
    checks->overlap += team_allreduce_sum(checks->report->team, (double)sum) / level_points(grid);
    free(density);
    return STATUS_OK;
}

static Status check_outputs(Checks *checks, int level, WaveSums *waves)
{
    const Solver *solver = checks->solver;
    const Team *team = checks->report->team;
    const Level *grid = &solver->levels.level[level];
    const Range outputs = solver_outputs(solver->task);
    RandomField random = random_field_create(grid, 2);
    Status status = STATUS_OK;

    *waves = over_ranks(team, random_field_waves(&random, level == 0 ? KEEP_SPHERE : KEEP_COARSE,
                                                 &solver->levels.level[0].waves, checks->total));
    for (int64_t quantity = outputs.first;
         quantity < outputs.first + outputs.count && status == STATUS_OK; quantity++) {
        double *field = field_fetch(solver, level, &solver->output[level][quantity]);
        if (field == NULL) {
            status = STATUS_CANNOT_RUN;
            break;
        }
        const double bound = largest_factor(&solver->levels, quantity) *
                             sqrt(checks->mean_square * level_points(grid));
        if (check_compare(&checks->outputs, sum_points(team, &random, field).overlap,
                          waves->overlap[quantity], (Tolerance){.absolute = ROUNDING * bound})) {
            check_locate(&checks->outputs, "the backward transform of level %d", level);
        }
        status = quantity == POTENTIAL ? add_overlap(checks, level, field) : STATUS_OK;
        free(field);
    }
    random_field_destroy(&random);
    return status;
}

static Status check_list(Checks *checks)
{
    const Solver *solver = checks->solver;
    const WaveBox *box = &solver->levels.level[0].waves;
    const Tolerance tolerance = {.absolute = 1e-14 * sqrt(checks->mean_square)};
    Check check = {.name = "list",
                   .reason =
                       "every wave against the sum of the spectra, to rounding; and their order"};
    Complex *list = NULL;
    uint32_t *places = NULL;
    double last_key = 0;
    int64_t disorders = 0;

    const Status status = list_fetch(solver, &list, &places);
    for (int64_t k = 0; status == STATUS_OK && k < solver->listing[0].count; k++) {
        const Complex *expected = &checks->total[places[k]];
        const double key = listing_key(box, places[k]);
        check_compare(&check, fabs(list[k].re - expected->re) + fabs(list[k].im - expected->im), 0,
                      tolerance);
        disorders += key < last_key;
        last_key = key;
    }
    free(list);
    free(places);
    TRY(status);
    check_compare(&check, (double)disorders, 0, (Tolerance){.absolute = 0.5});
    report_check(checks->report, check);
    return STATUS_OK;
}

static void check_totals(Checks *checks, const WaveSums *finest)
{
    const Solver *solver = checks->solver;
    const bool has_energy = solver->task != TASK_TRANSFORM;
    const double floor = 1e-14 * checks->mean_square *
                         largest_factor(&solver->levels, has_energy ? POTENTIAL : DENSITY);
    Check totals = {.name = "totals",
                    .reason =
                        "the run's sum over waves and its mean, against the host's; to rounding"};

    check_compare(&totals, solver->result->weighted_squares,
                  has_energy ? finest->energy : finest->squares,
                  (Tolerance){.absolute = floor, .relative = ROUNDING});
    if (checks->report->team->rank == 0) {
        check_compare(&totals, solver->result->mean, checks->total[0].re,
                      (Tolerance){.absolute = ROUNDING * sqrt(checks->mean_square)});
    }
    if (has_energy) {
        check_compare(&checks->parseval, checks->overlap, solver->result->weighted_squares,
                      (Tolerance){.absolute = floor, .relative = ROUNDING});
    }
    report_check(checks->report, totals);
    report_value(checks->report, "g_vectors", finest->waves);
}

static Status check_all(Checks *checks)
{
    WaveSums waves[MAX_LEVELS] = {0};

    for (int level = 0; level < checks->solver->levels.count; level++) {
        TRY(check_input(checks, level));
    }
    for (int level = 0; level < checks->solver->levels.count; level++) {
        TRY(check_outputs(checks, level, &waves[level]));
    }
    check_totals(checks, &waves[0]);
    report_check(checks->report, checks->spectra);
    report_check(checks->report, checks->outputs);
    report_check(checks->report, checks->parseval);
    return checks->solver->task != TASK_HARTREE ? check_list(checks) : STATUS_OK;
}

Status check_all_points(Report *report, Solver *solver)
{
    Checks checks = {
        .report = report,
        .solver = solver,
        .total =
            memory_large((size_t)box_waves(&solver->levels.level[0].waves) + 1, sizeof(Complex)),
        .spectra = {.name = "all_waves",
                    .reason = "each density's overlap with a random field, over points and over "
                              "waves; to rounding"},
        .parseval =
            {.name = "parseval",
             .reason =
                 "each density's square, and the energy, over points and over waves; to rounding"},
        .outputs = {.name = "all_points",
                    .reason = "each output's overlap with a random field, over points and over "
                              "waves; to rounding"},
    };
    const Status status = checks.total != NULL ? check_all(&checks) : STATUS_CANNOT_RUN;

    free(checks.total);
    return status;
}
