/* The particles at the end of a run, in input order, for snapshots and for /fields. */
#pragma once

#include "nbody/tasks/problem.h"

/* Copies the `final` bodies into the problem's particles. */
void fields_adopt_final(Problem *problem);

/* The particles, with their potentials, accelerations, jerks and snaps. Collective. */
Status fields_write(const Problem *problem, Result *result);
