/* The checks of a run. They are collective. */
#pragma once

#include "fft/input/charges.h"
#include "fft/method/solver.h"
#include "verify/report.h"

/* Host bytes for each wave of the finest box: two spectra and a grid. */
enum { CHECKING_BYTES = 48 };

/* These cover every element of every output. They overwrite the box. */
Status check_all_points(Report *report, Solver *solver);

/* The energy, and the potential at some points, without a grid. */
Status check_against_ewald(Report *report, const Solver *solver, const Gaussians *charges);
