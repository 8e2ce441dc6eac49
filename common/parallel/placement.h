/* Which cores a rank really has, and so how many threads it should start. */
#pragma once

#include "parallel/team.h"

typedef struct {
    char cpu[128];     /* the model */
    char cpus[256];    /* the logical CPUs that it may run on: "0-3,8" */
    int node_cores;    /* physical cores that the job may use on this node */
    double core_share; /* its cores, each divided by the ranks that may run there */
    int threads;
    double cache_bytes; /* the node's last-level caches together */
} Placement;

/* Sets OpenMP's thread count: `threads`, else OMP_NUM_THREADS, else the core share. Collective. */
Placement placement_apply(const Team *team, int threads);

/* The launcher has left at least half of the node's cores idle, as mpirun does by default. */
static inline bool placement_is_starved(const Placement *placement, int node_ranks)
{
    return 2 * placement->core_share * node_ranks <= placement->node_cores;
}

#define PLACEMENT_FIX \
    "give it more with mpirun --map-by slot:PE=N or --bind-to none, or srun --cpus-per-task=N"
