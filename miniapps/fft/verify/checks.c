/* The densities are transformed once more, and those spectra are checked against them. Their sum,
 * formed on the host, is then what every output must follow from. */
#include "verify/checks.h"

#include "base/memory.h"
#include "cube/cell.h"
#include "verify/witness.h"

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
} Audit;

static WaveSums over_ranks(const Team *team, WaveSums sums)
{
    team_sum_each(team, sums.overlap, QUANTITIES);
    sums.squares = team_sum(team, sums.squares);
    sums.energy = team_sum(team, sums.energy);
    sums.waves = team_sum(team, sums.waves);
    return sums;
}

static PointSums sum_points(const Team *team, const Witness *witness, const double *field)
{
    const PointSums own = witness_points(witness, field);
    return (PointSums){team_sum(team, own.overlap), team_sum(team, own.squares)};
}

static void compare_spectrum(Audit *audit, int level, const double *density,
                             const Complex *spectrum)
{
    const Team *team = audit->report->team;
    const Level *grid = &audit->solver->levels.level[level];
    Witness witness = witness_create(grid, 1);
    const PointSums points = sum_points(team, &witness, density);
    const WaveSums waves =
        over_ranks(team, witness_waves(&witness, KEEP_ALL, &grid->waves, spectrum));

    if (check_compare(&audit->spectra, waves.overlap[DENSITY], points.overlap,
                      (Tolerance){ROUNDING * sqrt(points.squares)})) {
        check_locate(&audit->spectra, "the forward transform of level %d", level);
    }
    check_compare(&audit->parseval, waves.squares, points.squares / level_points(grid),
                  (Tolerance){.relative = ROUNDING});
    audit->mean_square += waves.squares;
    witness_destroy(&witness);
}

static Status add_spectrum(Audit *audit, int level, const double *density, Complex *spectrum)
{
    Solver *solver = audit->solver;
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
        if (witness_keeps(&grid->waves, wave, level == 0 ? KEEP_ALL : KEEP_COARSE)) {
            Complex *sum = &audit->total[wave_place(&solver->levels.level[0].waves, wave)];
            *sum = (Complex){sum->re + spectrum[place].re, sum->im + spectrum[place].im};
        }
    }
    compare_spectrum(audit, level, density, spectrum);
    return STATUS_OK;
}

static Status check_input(Audit *audit, int level)
{
    const Solver *solver = audit->solver;
    double *density = field_fetch(solver, level, &solver->input[level]);
    Complex *spectrum =
        memory_large((size_t)box_waves(&solver->levels.level[level].waves) + 1, sizeof *spectrum);
    const Status status = density != NULL && spectrum != NULL
                              ? add_spectrum(audit, level, density, spectrum)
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

static Status add_overlap(Audit *audit, int level, const double *potential)
{
    const Level *grid = &audit->solver->levels.level[level];
    double *density = field_fetch(audit->solver, level, &audit->solver->input[level]);
    long double sum = 0;

    if (density == NULL) {
        return STATUS_CANNOT_RUN;
    }
    for (int64_t k = 0; k < level_own_points(grid); k++) {
        sum += density[k] * potential[k];
    }
    audit->overlap += team_sum(audit->report->team, (double)sum) / level_points(grid);
    free(density);
    return STATUS_OK;
}

static Status check_outputs(Audit *audit, int level, WaveSums *waves)
{
    const Solver *solver = audit->solver;
    const Team *team = audit->report->team;
    const Level *grid = &solver->levels.level[level];
    const Range outputs = solver_outputs(solver->task);
    Witness witness = witness_create(grid, 2);
    Status status = STATUS_OK;

    *waves = over_ranks(team, witness_waves(&witness, level == 0 ? KEEP_SPHERE : KEEP_COARSE,
                                            &solver->levels.level[0].waves, audit->total));
    for (int64_t quantity = outputs.first;
         quantity < outputs.first + outputs.count && status == STATUS_OK; quantity++) {
        double *field = field_fetch(solver, level, &solver->output[level][quantity]);
        if (field == NULL) {
            status = STATUS_CANNOT_RUN;
            break;
        }
        const double bound = largest_factor(&solver->levels, quantity) *
                             sqrt(audit->mean_square * level_points(grid));
        if (check_compare(&audit->outputs, sum_points(team, &witness, field).overlap,
                          waves->overlap[quantity], (Tolerance){ROUNDING * bound})) {
            check_locate(&audit->outputs, "the backward transform of level %d", level);
        }
        status = quantity == POTENTIAL ? add_overlap(audit, level, field) : STATUS_OK;
        free(field);
    }
    witness_destroy(&witness);
    return status;
}

static Status check_list(Audit *audit)
{
    const Solver *solver = audit->solver;
    const WaveBox *box = &solver->levels.level[0].waves;
    const Tolerance tolerance = {1e-14 * sqrt(audit->mean_square)};
    Check check = {"list",
                   "every wave against the sum of the spectra, to rounding; and their order"};
    Complex *list = NULL;
    uint32_t *places = NULL;
    double last_key = 0;
    int64_t disorders = 0;

    const Status status = list_fetch(solver, &list, &places);
    for (int64_t k = 0; status == STATUS_OK && k < solver->listing[0].count; k++) {
        const Complex *expected = &audit->total[places[k]];
        const double key = listing_key(box, places[k]);
        check_compare(&check, fabs(list[k].re - expected->re) + fabs(list[k].im - expected->im), 0,
                      tolerance);
        disorders += key < last_key;
        last_key = key;
    }
    free(list);
    free(places);
    TRY(status);
    check_compare(&check, (double)disorders, 0, (Tolerance){0.5});
    report_check(audit->report, check);
    return STATUS_OK;
}

static void check_totals(Audit *audit, const WaveSums *finest)
{
    const Solver *solver = audit->solver;
    const bool has_energy = solver->task != TASK_TRANSFORM;
    const double floor = 1e-14 * audit->mean_square *
                         largest_factor(&solver->levels, has_energy ? POTENTIAL : DENSITY);
    Check totals = {"totals",
                    "the run's sum over waves and its mean, against the host's; to rounding"};

    check_compare(&totals, solver->result->weighted_squares,
                  has_energy ? finest->energy : finest->squares, (Tolerance){floor, ROUNDING});
    if (audit->report->team->rank == 0) {
        check_compare(&totals, solver->result->mean, audit->total[0].re,
                      (Tolerance){ROUNDING * sqrt(audit->mean_square)});
    }
    if (has_energy) {
        check_compare(&audit->parseval, audit->overlap, solver->result->weighted_squares,
                      (Tolerance){floor, ROUNDING});
    }
    report_check(audit->report, totals);
    report_value(audit->report, "g_vectors", finest->waves);
}

static Status audit_all(Audit *audit)
{
    WaveSums waves[MOST_LEVELS] = {0};

    for (int level = 0; level < audit->solver->levels.count; level++) {
        TRY(check_input(audit, level));
    }
    for (int level = 0; level < audit->solver->levels.count; level++) {
        TRY(check_outputs(audit, level, &waves[level]));
    }
    check_totals(audit, &waves[0]);
    report_check(audit->report, audit->spectra);
    report_check(audit->report, audit->outputs);
    report_check(audit->report, audit->parseval);
    return audit->solver->task != TASK_HARTREE ? check_list(audit) : STATUS_OK;
}

Status check_all_points(Report *report, Solver *solver)
{
    Audit audit = {
        report,
        solver,
        memory_large((size_t)box_waves(&solver->levels.level[0].waves) + 1, sizeof(Complex)),
        .spectra =
            {"all_waves",
             "each density's overlap with a random field, over points and over waves; to rounding"},
        .parseval =
            {"parseval",
             "each density's square, and the energy, over points and over waves; to rounding"},
        .outputs =
            {"all_points",
             "each output's overlap with a random field, over points and over waves; to rounding"},
    };
    const Status status = audit.total != NULL ? audit_all(&audit) : STATUS_CANNOT_RUN;

    free(audit.total);
    return status;
}
