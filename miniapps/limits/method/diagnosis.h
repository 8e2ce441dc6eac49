/* assay-limits --doctor: "why does it not run on my GPU?" */
#pragma once

#include "parallel/machine.h"

/* All that the diagnosis knows of a rank. Plain data, so that tests can make it up. */
typedef struct {
    char host[SURVEY_TEXT];
    int node_ranks;
    Placement placement;
    GpuSurvey gpu;
    bool mpi_takes_gpu_memory;
    char hdf5_error[SURVEY_TEXT]; /* empty if a parallel write came back whole */
} RankFacts;

/* [{topic, level, finding, fix, ranks}]. The level is "ok", "warning" or "error", and fix is null
 * for "ok". */
json_t *doctor_diagnose(const RankFacts *ranks, int count, BackendChoice choice);
