#include "parallel/affinity.h"

#include "base/inline.h"

hwloc_const_cpuset_t affinity_of_gpu(hwloc_topology_t topology, const char *bus_id)
{
    hwloc_obj_t card = hwloc_get_pcidev_by_busidstring(topology, bus_id);

    return card != NULL ? hwloc_get_non_io_ancestor_obj(topology, card)->cpuset
                        : hwloc_topology_get_topology_cpuset(topology);
}

int affinity_share(hwloc_topology_t topology, hwloc_const_cpuset_t near, int parts, int part,
                   hwloc_cpuset_t cpus)
{
    const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    const int cores = (int)hwloc_get_nbobjs_inside_cpuset_by_depth(topology, near, depth);
    const Range own = cores >= parts ? range_part(cores, parts, part) : (Range){0, cores};

    hwloc_bitmap_zero(cpus);
    for (int64_t core = own.first; core < own.first + own.count; core++) {
        hwloc_bitmap_or(
            cpus, cpus,
            hwloc_get_obj_inside_cpuset_by_depth(topology, near, depth, (unsigned)core)->cpuset);
    }
    return (int)own.count;
}
