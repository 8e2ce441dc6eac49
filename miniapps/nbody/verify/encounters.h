/* Pairs that cannot be integrated, named as the user knows them: by their place in the input. */
#pragma once

#include "nbody/method/integrator.h"
#include "particles/particles.h"

/* Always fails. `bodies` are the integrator's, as they now stand. */
Status encounters_explain_fault(const Integrator *integrator, const Body *bodies,
                                const int64_t *input_place, double era_start);
