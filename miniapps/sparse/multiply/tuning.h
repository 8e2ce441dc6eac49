/* The choice among a variant's launches, measured once for a model of card and a set of block
 * sizes. */
#pragma once

#include "multiply/multiply.h"

/* With `measure`, times each launch on `sample` and saves the fastest. Else takes the one saved
 * earlier, if there is one. Either way the report says which. Collective. */
Status tuning_choose(Algebra *algebra, bool measure, Multiplication sample);
