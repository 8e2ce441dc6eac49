/* The fastest motion in a system, which a shared time step must follow. */
#pragma once

#include "problem.h"

/* In radians per unit of time: the highest orbital frequency of the particles in `end`, or 0 if
 * nothing orbits. With a `span` above 0, it also foresees the pericentres that isolated pairs can
 * reach in that time. `truncation` is from gravity_walk_again(). Collective. */
Frequency highest_frequency(const Problem *problem, const Truncation *truncation, double span);
