/* What one rank runs on: its cores, its GPUs, and who shares them. */
#pragma once

#include "gpu/hybrid.h"
#include "gpu/survey.h"
#include "parallel/exchange.h"
#include "parallel/placement.h"

typedef enum { WANT_AUTO, WANT_CPU, WANT_GPU } BackendWish;
typedef enum { SHARE_UNSAID, SHARE_FIXED, SHARE_BALANCED } ShareWish;

typedef struct {
    BackendWish backend;
    int threads;      /* 0: as placement.h says */
    const char *cpus; /* to bind the rank to, as in "0-3,8"; or NULL */
    int gpus;         /* 0: one, chosen by the rank's place on its node */
    int gpu[MOST_GPUS];
    ShareWish share; /* the CPU's, of the loops that are split */
    double cpu_percent;
    bool staged_mpi; /* even where MPI can take device memory */
} MachineWish;

typedef struct Machine {
    const Team *team;
    MachineWish wish;
    Placement placement;
    GpuSurvey gpu; /* zero if the CPU was asked for */
    Backend backend;
    int sharers;        /* ranks on this rank's GPU, or on its node's CPUs; itself included */
    bool leads_sharers; /* the first of them */
    Device *device;
    Exchange exchange;

    /* The further sides of a split loop, each as a machine of its own. */
    int helpers;
    struct Machine *helper;
    bool repeats_a_card; /* a helper on the card of an earlier side */
    Hybrid *hybrid;
} Machine;

/* The back end that a wish comes to on a surveyed rank. A card that is there but unusable is an
 * error even for WANT_AUTO. */
Status machine_choose_backend(BackendWish wish, const GpuSurvey *gpu, Backend *backend);

/* The machine itself for HOME, else a helper. */
const Machine *machine_side(const Machine *machine, int side);

/* The rest are collective, and every rank gets the same status. */

/* Surveys the GPU, and places the threads. */
Machine machine_survey(const Team *team, MachineWish wish);

Status machine_open(Machine *machine);
void machine_close(Machine *machine);

/* Whether these bytes for each rank fit in what is free; if not, says needed against free. Every
 * side is taken to need `device_bytes`. */
Status machine_check_memory(const Machine *machine, double host_bytes, double device_bytes);
