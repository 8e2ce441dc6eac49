/* What a process must know of its launcher, and settle with MPI, before MPI starts. */
#pragma once

#include "base/status.h"

typedef struct {
    const char *variable; /* of the environment, that told of the launcher; NULL without one */
    int rank;
    int min_size; /* the launcher has started at least so many processes */
} Launch;

/* From the environment. Call it before MPI starts, which adds variables of its own. */
Launch launch_detect(void);

/* May replace the process by a fresh copy of itself, so call it before anything else is done. */
void launch_bind_symbols_now(const Launch *launch, char **argv);

/* Sets Open MPI's parameters, unless the user has. Other MPI libraries ignore them. */
void launch_configure_open_mpi(const Launch *launch);

/* Fails if the launcher has started more processes than MPI has joined together. */
Status launch_check_size(const Launch *launch, int mpi_size);
