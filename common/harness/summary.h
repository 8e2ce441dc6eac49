/* The summary of a run: one JSON document, behind both the table and the result file. */
#pragma once

#include "harness/sampling.h"

/* What this rank measured, to be gathered on rank 0. */
json_t *summary_of_rank(const Job *job, const Samples *samples);

json_t *summary_of_run(const Job *job, const Request *request, const Plan *plan,
                       const Samples *samples, json_t *ranks);

json_t *summary_of_dry_run(const Job *job, const Request *request, const Plan *plan);

/* The highest `fraction` of any phase that is judged against a compute limit. Collective. */
double summary_highest_compute_share(const Job *job);
