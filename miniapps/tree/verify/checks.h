/* The checks of a run, on its final particles in host memory. Collective. */
#pragma once

#include "problem.h"

void check_conservation(Job *job);

/* `again` and `truncation` are from gravity_walk_again(). */
void check_forces(Job *job, const Force *again, const Truncation *truncation);
