/* Energy to solution, from the GPUs' counters (NVML) and the CPU packages' (RAPL). */
#pragma once

#include "gpu/hybrid.h"
#include "gpu/monitor.h"
#include "parallel/team.h"

#define RAPL_FOLDER "/sys/class/powercap"

enum { MOST_PACKAGES = 16 };

typedef struct {
    int gpus;                      /* that this rank reads for all who share them */
    const Monitor *gpu[MOST_GPUS]; /* one that is NULL makes the total unknown */
    const char *rapl_folder;       /* NULL unless this rank reads the node's packages */

    double start;
    double polled;
    double gpu_start_joules;
    int packages;
    int zone[MOST_PACKAGES];
    double last_microjoules[MOST_PACKAGES];
    double cpu_joules;
} EnergyMeter;

/* Set the first three members, then start. `now` is in wall_seconds(). */
void energy_start(EnergyMeter *meter, double now);

/* RAPL's counters wrap within minutes, so read them between repetitions. */
void energy_poll(EnergyMeter *meter, double now);

/* {joules, watts, scope, gpu_joules, cpu_joules} for one repetition, summed over all ranks. Null
 * if no counter is readable everywhere, or if too little time has passed for them. Collective. */
json_t *energy_stop(EnergyMeter *meter, double now, const Team *team, int repetitions);
