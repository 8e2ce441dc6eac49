/* What a run ran on, in enough detail to explain a change in its figures. */
#pragma once

#include "gpu/monitor.h"
#include "parallel/machine.h"

/* The build, the libraries and the environment of this rank. */
json_t *system_describe(const Machine *machine, const char *app);

/* This rank's host, cores and GPU. `reading` is the GPU's state under load. */
json_t *system_describe_rank(const Machine *machine, const GpuReading *readings /* by device */);
