/* What one rank runs on: its cores, its GPUs, and who shares them. */
#pragma once

#include "gpu/hybrid.h"
#include "gpu/survey.h"
#include "parallel/communicator.h"
#include "parallel/placement.h"

BEGIN_C_DECLARATIONS

typedef enum { CHOOSE_AUTO, CHOOSE_CPU, CHOOSE_GPU } BackendChoice;
typedef enum { SHARE_UNSET, SHARE_FIXED, SHARE_BALANCED } ShareMode;

typedef struct {
    BackendChoice backend;
    int threads;      /* 0: as placement.h says */
    const char *cpus; /* to bind the rank to, as in "0-3,8"; or NULL */
    int gpus;         /* 0: one, chosen by the rank's place on its node */
    int gpu[MAX_GPUS];
    ShareMode share; /* the CPU's, of the loops that are split */
    double cpu_percent;
    TransportKind transport;
    int64_t transport_timeout; /* seconds; 0 for none */
} MachineConfig;

typedef struct Machine {
    const Team *team;
    MachineConfig config;
    Placement placement;
    GpuSurvey gpu; /* zero if the CPU was asked for */
    Backend backend;
    int sharers;        /* ranks on this rank's GPU, or on its node's CPUs; itself included */
    bool leads_sharers; /* the first of them */
    Device *device;
    Communicator *comm; /* NULL in a helper */

    /* The further devices of a split loop, each as a machine of its own. */
    int helpers;
    struct Machine *helper;
    bool repeats_a_card; /* a helper on the card of an earlier device */
    Hybrid *hybrid;
} Machine;

/* The back end that a choice comes to on a surveyed rank. A card that is there but unusable is an
 * error even for CHOOSE_AUTO. */
Status machine_choose_backend(BackendChoice choice, const GpuSurvey *gpu, Backend *backend);

/* The machine itself for PRIMARY, else a helper. */
const Machine *machine_at(const Machine *machine, int index);

/* The rest are collective, and every rank gets the same status. */

/* Surveys the GPU, and places the threads. */
Machine machine_survey(const Team *team, MachineConfig config);

Status machine_open(Machine *machine);
void machine_close(Machine *machine);

/* Whether these bytes for each rank fit in what is free; if not, says needed against free. Every
 * device is taken to need `device_bytes`. */
Status machine_check_memory(const Machine *machine, double host_bytes, double device_bytes);

END_C_DECLARATIONS
