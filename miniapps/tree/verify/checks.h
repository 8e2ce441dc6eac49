/* The checks of a run, on its final particles in host memory. Collective. */
#pragma once

#include "tree/verify/host.h"

/* Checks the particles' identities, the energy and the momentum. */
void check_conservation(Report *report, const HostParticles *first, const HostParticles *last,
                        Totals start, Totals end, double energy_tolerance);

typedef struct {
    const Gravity *gravity;
    const HostParticles *end;
    const Force *again; /* this and the next are from gravity_walk_again() */
    const Truncation *truncation;
    double median_error, p99_error; /* the bounds, or NaN for none */
} ForceClaim;

void check_forces(Report *report, const ForceClaim *claim);
