/* What one rank runs on: its cores, its GPU, and who shares them. */
#pragma once

#include "gpu/survey.h"
#include "parallel/exchange.h"
#include "parallel/placement.h"

typedef enum { WANT_AUTO, WANT_CPU, WANT_GPU } BackendWish;

typedef struct {
    const Team *team;
    Placement placement;
    GpuSurvey gpu; /* zero if the CPU was asked for */
    Backend backend;
    int sharers;        /* ranks on this rank's GPU, or on its node's CPUs; itself included */
    bool leads_sharers; /* the first of them */
    Device *device;
    Exchange exchange;
} Machine;

/* The back end that a wish comes to on a surveyed rank. A card that is there but unusable is an
 * error even for WANT_AUTO. */
Status machine_choose_backend(BackendWish wish, const GpuSurvey *gpu, Backend *backend);

/* The rest are collective, and every rank gets the same status. */

/* Places the threads and surveys the GPU. */
Machine machine_survey(const Team *team, BackendWish wish, int threads);

Status machine_open(Machine *machine, BackendWish wish, bool allow_direct_mpi);
void machine_close(Machine *machine);

/* Whether these bytes for each rank fit in what is free; if not, says needed against free. */
Status machine_check_memory(const Machine *machine, double host_bytes, double device_bytes);
