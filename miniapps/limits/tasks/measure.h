/* The workloads of assay-limits: every probe in turn, on all ranks at once; and the links. */
#pragma once

#include "harness/app.h"
#include "limits/limits.h"
#include "limits/method/links.h"

enum { MAX_PROBES = 9 };

typedef struct {
    ProbeSizes sizes;
    bool doctor;
} LimitsSettings;

/* The first LIMIT_COUNT probes are the limits, in their order. */
typedef struct {
    Probe probes[MAX_PROBES];
    Links links[TRANSPORT_COUNT];
    int count; /* of the probes, or of the links */
    bool full_size;
} Measurement;

DEFINE_JOB_ACCESSORS(LimitsSettings, Measurement)

extern const Workload task_measure, task_links;

/* Gathers the facts for the diagnosis, and prints its findings. Fails if any is an error.
 * Collective. */
Status doctor_command(const Machine *machine, const CommonSettings *common);
