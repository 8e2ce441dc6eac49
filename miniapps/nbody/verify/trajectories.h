/* Checks that the particles have moved as their forces say. */
#pragma once

#include "nbody/verify/reference.h"

/* The centre of mass has kept its momentum, and has moved in a straight line. Collective. */
void check_centre_of_mass(Report *report, const Totals *start, const Totals *end,
                          double energy_scale, double span, Tolerance tolerance);

/* `forces` are those at the bodies' final positions. Collective. */
void check_last_steps(Report *report, const Cluster *cluster, const Body *bodies,
                      const double *forces);

/* Compares many short steps with one across the whole `span`. */
void compare_trajectory(Check *check, const Body *start, const Body *end, double span,
                        double steps);

/* Compares body i's last acceleration and jerk with a direct sum. Threads may share the check. */
void compare_last_force(Check *check, const Cluster *cluster, const Body *bodies, int64_t i);
