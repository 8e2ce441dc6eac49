/* The hardware that a run asks for, and the report on what each side of it has done. */
#pragma once

#include "harness/request.h"

/* From the options, over what the app reads in the user's file. */
Status sides_wish(Request *request, const Team *team, MachineWish *wish);

/* Of all the different cards and CPUs that take part. Collective. */
Status sides_obtain_limits(Job *job);

/* After the timing: a run that has beaten a compute limit shows that the limits were measured on a
 * busy machine, so they are measured and stored again. Collective. */
void sides_review_limits(Job *job);

/* The table `sides`, where there are several, from the loops since the tallies were cleared.
 * Collective. */
void sides_report(Job *job, const char *unit);
