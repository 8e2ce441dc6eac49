/* Two disc galaxies on their way to collide. G and the total mass are 1. */
#pragma once

#include "particles/particles.h"

Particle galaxies_particle(uint64_t seed, int64_t count, int64_t index);
