/* Energy to solution, from the GPUs' counters and the CPU packages' (RAPL). */
#pragma once

#include "gpu/hybrid.h"
#include "gpu/monitor.h"
#include "parallel/team.h"

#define RAPL_FOLDER "/sys/class/powercap"

enum { MAX_PACKAGES = 16 };

/* It adds up what is used between each energy_resume() and the energy_poll() calls after it. Set
 * the first three members only. */
typedef struct {
    int gpus;                     /* that this rank reads for all who share them */
    const Monitor *gpu[MAX_GPUS]; /* one that is NULL makes the total unknown */
    const char *rapl_folder;      /* NULL unless this rank reads the node's packages */

    double seconds, gpu_joules, cpu_joules;

    /* The latest readings. */
    double time;
    double gpu_counter;
    int packages;
    int zone[MAX_PACKAGES];
    double microjoules[MAX_PACKAGES];
} EnergyMeter;

/* What has been used since the last call is left out. `now` is in wall_seconds(). */
void energy_resume(EnergyMeter *meter, double now);

/* What has been used since the last call is added. RAPL's counters wrap within minutes, so poll
 * often. */
void energy_poll(EnergyMeter *meter, double now);

/* {joules, watts, scope, gpu_joules, cpu_joules} for `seconds` at the meter's mean power, summed
 * over all ranks. Null if no counter is readable everywhere, or if the meter has run too briefly
 * for them. Collective. */
json_t *energy_of(const EnergyMeter *meter, const Team *team, double seconds);
