/* The workload of assay-limits: every probe in turn, on all ranks at once. */
#pragma once

#include "harness/app.h"

enum { MOST_PROBES = 9 };

typedef struct {
    ProbeSizes sizes;
    bool doctor;
} LimitsSettings;

/* The first LIMIT_COUNT probes are the limits, in their order. */
typedef struct {
    Probe probes[MOST_PROBES];
    int count;
    bool full_size;
} Measurement;

extern const Workload task_measure;
