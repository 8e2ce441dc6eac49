/* The lowest eigenstates, to a tolerance. Collective over the workers. */
#pragma once

#include "stencil/method/eigensolver/states.h"
#include "timing/progress.h"

typedef struct {
    int wanted; /* the other bands are spare */
    double tolerance;
    int first_davidson;
    int max_steps;
    Progress *progress;

    int rmm_steps;
    int davidson_steps;
    int missed;       /* how often a lower state turned up after the bands had converged */
    double residual;  /* the largest of the wanted bands' */
    double unsettled; /* how far the search for a missed state is from done; at most 1 if it is */
} Search;

/* A random start, and some steps of Davidson. */
Status states_start(States *states, int davidson_steps);

/* Returns STATUS_OK even if it runs out of steps; the last two members of `search` tell. */
Status find_lowest_states(States *states, Search *search);
