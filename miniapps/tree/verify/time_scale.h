/* The fastest motion in a system, which a shared time step must follow. */
#pragma once

#include "tree/verify/host.h"

typedef struct {
    double value;
    int64_t place;     /* in the input, of the particle that has it */
    double collective; /* the highest, if pairs are left out */
} Frequency;

/* In radians per unit of time: the highest orbital frequency of the particles in `end`, or 0 if
 * nothing orbits. With a `span` above 0, it also foresees the pericentres that isolated pairs can
 * reach in that time. `truncation` is from gravity_walk_again(). Collective. */
Frequency highest_frequency(const Gravity *gravity, const HostParticles *end,
                            const Truncation *truncation, double span);
