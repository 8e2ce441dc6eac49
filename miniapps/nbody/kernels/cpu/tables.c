/* The CPU's selection of a block, and its tables of kernels. */
#include "nbody/kernels/cpu/forces.h"

static void select_block(Device *device, const Cluster *cluster, Block block)
{
    const uint8_t *level = cluster->level;
    int64_t *sinks = cluster->sinks;

    (void)device;
    for (int64_t i = 0, found = 0; found < block.count; i++) {
        if (level[i] >= block.level) {
            sinks[found++] = i;
        }
    }
}

const Kernels kernels_cpu_plain = {.select = select_block, .forces = cpu_forces_plain};
const Kernels kernels_cpu_tuned = {.select = select_block, .forces = cpu_forces_tuned};
