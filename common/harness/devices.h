/* The hardware that a run asks for, and the report on what each device of it has done. */
#pragma once

#include "harness/request.h"

/* Chooses the hardware from the options, which win over the user's file. */
Status devices_configure(Request *request, const Team *team, MachineConfig *config);

/* Gets the limits of each distinct card and CPU that takes part. Collective. */
Status devices_obtain_limits(Job *job);

/* After the timing: a run that has beaten a compute limit shows that the limits were measured on a
 * busy machine, so they are measured and stored again. Collective. */
void devices_review_limits(Job *job);

/* The table `devices`, where there are several, from the loops since the tallies were cleared.
 * Collective. */
void devices_report(Job *job, const char *unit);
