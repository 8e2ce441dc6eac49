/* How far a run has kept the energy of its particles. */
#pragma once

#include "verify/report.h"

typedef struct {
    double kinetic;
    double internal_kinetic; /* in the frame of the centre of mass */
    double potential;
} Energies;

typedef struct {
    double scale;  /* an energy, above 0 */
    double scaled; /* the drift over that */
} EnergyDrift;

/* Adds the energies and energy_error to the report's values. The drift is that in the frame of the
 * centre of mass, so it is the same however fast the whole system moves. */
EnergyDrift energies_report(Report *report, Energies start, Energies end);
