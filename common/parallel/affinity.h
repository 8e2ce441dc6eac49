/* Which cores are near a card. */
#pragma once

#include <hwloc.h>

/* The CPUs on the card's own socket or memory node. All of them where the topology does not know
 * the card, as in most virtual machines. */
hwloc_const_cpuset_t affinity_of_gpu(hwloc_topology_t topology, const char *bus_id);

/* Sets `cpus` to part `part` of `parts` of the whole cores in `near`, or to all of those if they
 * are too few to divide. Returns how many cores that is. */
int affinity_share(hwloc_topology_t topology, hwloc_const_cpuset_t near, int parts, int part,
                   hwloc_cpuset_t cpus);
