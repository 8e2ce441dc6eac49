#include "verify/checks.h"

#include "base/random.h"

#include <float.h>

/* Whole numbers, so that their sum is exact in any order. */
static double mark_of(uint64_t place, double mass)
{
    union {
        double real;
        uint64_t bits;
    } same = {mass};

    return floor(0x1p12 * random_uniforms(0, place, same.bits).value[0]) + 1;
}

static double census_of(const Team *team, const Copy *copy)
{
    double sum = 0;

#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < copy->count; i++) {
        sum += mark_of(copy->motions[i].place, copy->bodies[i].mass);
    }
    return team_sum(team, sum);
}

void check_conservation(Job *job)
{
    const TreeSettings *settings = job->settings;
    const Problem *problem = job->state;
    const Totals start = problem->at_start, end = problem_totals(problem);
    const EnergyDrift drift = energies_report(&job->report, start.energies, end.energies);
    const Tolerance tolerance = {settings->energy_tolerance};
    Report *report = &job->report;
    Check momentum = {
        "momentum",
        "its drift over sqrt(2 M E), for the energy's scale E; against energy-tolerance"};

    report_compare(report, "census", "a sum of hashes: every particle is there once, with its mass",
                   census_of(job->team, &problem->end), census_of(job->team, &problem->start),
                   (Tolerance){0.5});
    report_compare(report, "energy",
                   "its drift in the frame of the centre of mass, against energy-tolerance; a "
                   "larger eps or a smaller dt keeps it better",
                   drift.scaled, 0, tolerance);
    for (int c = 0; c < 3; c++) {
        check_compare(&momentum,
                      (end.momentum[c] - start.momentum[c]) /
                          (sqrt(2 * start.mass * drift.scale) + DBL_MIN),
                      0, tolerance);
    }
    report_check(report, momentum);
}
