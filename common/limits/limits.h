/* One rank's limits: measured once for each piece of hardware and layout of ranks, then cached. */
#pragma once

#include "build_info.h"
#include "limits/probe.h"
#include "timing/progress.h"

/* Sizes at which the probes reach the limits of this machine, and still fit in it. Collective. */
ProbeSizes limits_standard_sizes(const Machine *machine);

/* The kernels that the limits are measured with. */
const ProbeKernels *limits_tuned_kernels(Backend backend);

/* From the cache, or measured now by all ranks at once and stored there. `cache` is a folder, or
 * NULL for the user's own. Collective. */
Status limits_obtain(const Machine *machine, const char *cache, Progress *progress, Limits *limits);

/* Measures them again, beside what a run holds, and keeps the higher of each. If that fails, they
 * stay as they are. Collective. */
void limits_measure_again(const Machine *machine, Progress *progress, Limits *limits);

/* Replaces this rank's entry in the cache. */
Status limits_store(const Machine *machine, const char *cache, const Limits *limits);

/* {copy, fp64_fma, fp32_fma, dgemm, date} */
json_t *limits_to_json(const Limits *limits);
