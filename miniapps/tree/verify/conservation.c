#include "tree/verify/checks.h"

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

static double census_of(const Team *team, const HostParticles *copy)
{
    double sum = 0;

#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < copy->count; i++) {
        sum += mark_of(copy->motions[i].place, copy->bodies[i].mass);
    }
    return team_allreduce_sum(team, sum);
}

void check_conservation(Report *report, const HostParticles *first, const HostParticles *last,
                        Totals start, Totals end, double energy_tolerance)
{
    const EnergyDrift drift = energies_report(report, start.energies, end.energies);
    const Tolerance tolerance = {.absolute = energy_tolerance};
    Check momentum = {
        .name = "momentum",
        .reason = "its drift over sqrt(2 M E), for the energy's scale E; against energy-tolerance"};

    report_compare(report, "census", "a sum of hashes: every particle is there once, with its mass",
                   census_of(report->team, last), census_of(report->team, first),
                   (Tolerance){.absolute = 0.5});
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
