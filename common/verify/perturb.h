/* --perturb: small changes to a run's input, which show how well its tolerances are set. */
#pragma once

#include "base/inline.h"

#include <stdint.h>

BEGIN_C_DECLARATIONS

/* PERTURB_LAST_BIT stands for another machine's rounding, and every check must still pass.
 * PERTURB_FLOAT is the least that a kernel in FP32 would do to the numbers that it is given. */
typedef enum { PERTURB_NONE, PERTURB_LAST_BIT, PERTURB_FLOAT } Perturbation;

/* In host memory. What a number becomes depends on its value alone, so the problem stays the same
 * on any ranks, and a symmetric matrix stays symmetric. */
void perturb(Perturbation perturbation, double *values, int64_t count);

END_C_DECLARATIONS
