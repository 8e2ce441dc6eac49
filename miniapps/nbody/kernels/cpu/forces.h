/* The CPU's force kernels. */
#pragma once

#include "nbody/kernels/kernels.h"

void cpu_forces_plain(Device *device, const Cluster *cluster, Block block, Range part);
void cpu_forces_tuned(Device *device, const Cluster *cluster, Block block, Range part);
