/* The workload of assay-limits: every probe in turn, on all ranks at once. */
#pragma once

#include "harness/app.h"
#include "limits/limits.h"

enum { MAX_PROBES = 9 };

typedef struct {
    ProbeSizes sizes;
    bool doctor;
} LimitsSettings;

/* The first LIMIT_COUNT probes are the limits, in their order. */
typedef struct {
    Probe probes[MAX_PROBES];
    int count;
    bool full_size;
} Measurement;

DEFINE_JOB_ACCESSORS(LimitsSettings, Measurement)

extern const Workload task_measure;

/* Gathers the facts for the diagnosis, and prints its findings. Fails if any is an error.
 * Collective. */
Status doctor_command(const Machine *machine, const CommonSettings *common);
