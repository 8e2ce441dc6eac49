/* Where a rank runs, which cores it really has, and so how many threads it should start. */
#pragma once

#include "parallel/team.h"

BEGIN_C_DECLARATIONS

typedef enum { BOUND_BY_NONE, BOUND_BY_LAUNCHER, BOUND_BY_INPUT, BOUND_NEAR_GPU } Binding;

typedef struct {
    int threads;            /* 0: OMP_NUM_THREADS, else the core share */
    const char *cpus;       /* to bind to, or NULL */
    const char *gpu_bus_id; /* else, the card to run near if the launcher has not chosen; or NULL */
} PlacementConfig;

typedef struct {
    Binding binding;
    char cpu[128];     /* the model */
    char cpus[256];    /* the logical CPUs that it may run on: "0-3,8" */
    int node_cores;    /* physical cores that the job may use on this node */
    double core_share; /* its cores, each divided by the ranks that may run there */
    int threads;
    double cache_bytes; /* the node's last-level caches together */
} Placement;

/* Binds the rank, and sets OpenMP's thread count. Collective. */
Placement placement_apply(const Team *team, PlacementConfig config);

/* How many CPUs a list such as "0-3,8" names; 0 unless this process may run on all of them. */
int placement_count_cpus(const char *cpus);

const char *binding_name(Binding binding);

/* The launcher has left at least half of the node's cores idle, as mpirun does by default. */
static inline bool placement_is_starved(const Placement *placement, int node_ranks)
{
    return placement->binding == BOUND_BY_LAUNCHER &&
           2 * placement->core_share * node_ranks <= placement->node_cores;
}

#define PLACEMENT_FIX \
    "give it more with mpirun --map-by slot:PE=N or --bind-to none, or srun --cpus-per-task=N"

END_C_DECLARATIONS
