/* The choice among a variant's launches, measured once for a model of card and a set of block
 * sizes. */
#pragma once

#include "sparse/tasks/problem.h"

/* With `measure`, this times each launch on `sample` and saves the fastest. Otherwise it takes
 * the one saved earlier, if there is one. Either way the report says which. Collective. */
Status tuning_choose(Job *job, bool measure, Multiplication sample);
