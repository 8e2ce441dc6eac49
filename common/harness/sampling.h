/* The repetitions of a run, and the verification of the last. */
#pragma once

#include "gpu/monitor.h"
#include "harness/request.h"

typedef struct {
    double *seconds; /* this rank's, for each timed repetition */
    double *checksums;
    double work;
    Traffic traffic;     /* of the last repetition */
    size_t device_bytes; /* the most that the run has held */
    json_t *energy;
    GpuReading gpu[MOST_SIDES]; /* the lowest clock, and every reason for throttling */
} Samples;

/* These are collective. */
Status samples_take(Samples *samples, Job *job, const Workload *workload);
Status samples_verify(const Samples *samples, Job *job, const Request *request);

void samples_destroy(Samples *samples);
