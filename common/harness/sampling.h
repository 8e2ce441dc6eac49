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
    GpuReading gpu[MAX_DEVICES]; /* the lowest clock, and every reason for throttling */
} Samples;

/* The error policy, for the status of a workload's step. If this rank cannot go on and the others
 * do not know, they may be waiting for it anywhere, so this ends the job. */
Status job_abort_on_local_failure(Job *job, Status status);

/* These are collective. */
Status samples_take(Samples *samples, Job *job, const Workload *workload);
Status samples_verify(const Samples *samples, Job *job, const Request *request);

void samples_destroy(Samples *samples);
