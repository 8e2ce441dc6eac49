#include "particles/energies.h"

#include <float.h>
#include <math.h>

/* The energy itself may be zero, so the scale is K + |W|. But where parts fly past each other, K is
 * far above |W| and would hide one that comes unbound; K then counts only as sqrt(K |W|), which is
 * what an error in a part's momentum is worth. The last terms cover the rounding of velocities. */
static double scale_of(Energies start, Energies end)
{
    const double binding = fmax(-start.potential, -end.potential);

    return fmin(-start.potential + start.internal_kinetic,
                binding + sqrt(start.internal_kinetic) * sqrt(binding)) +
           1e-6 * sqrt(start.kinetic) * sqrt(start.internal_kinetic) + 1e-12 * start.kinetic +
           DBL_MIN;
}

EnergyDrift energies_report(Report *report, Energies start, Energies end)
{
    const double energy = start.internal_kinetic + start.potential;
    const double drift = end.internal_kinetic + end.potential - energy;
    const double scale = scale_of(start, end);

    report_value(report, "kinetic_energy", start.kinetic);
    report_value(report, "potential_energy", start.potential);
    report_value(report, "energy_error", fabs(drift / (energy != 0 ? energy : scale)));
    report_value(report, "final_kinetic_energy", end.kinetic);
    return (EnergyDrift){.scale = scale, .scaled = drift / scale};
}
