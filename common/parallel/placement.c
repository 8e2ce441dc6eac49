#include "parallel/placement.h"

#include "base/cgroup.h"
#include "base/inline.h"
#include "base/memory.h"
#include "parallel/affinity.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_openmp_places(hwloc_bitmap_t cpus)
{
    for (int place = 0; place < omp_get_num_places(); place++) {
        const int count = omp_get_place_num_procs(place);
        int *ids = memory_small((size_t)count, sizeof *ids);
        omp_get_place_proc_ids(place, ids);
        for (int k = 0; k < count; k++) {
            hwloc_bitmap_set(cpus, (unsigned)ids[k]);
        }
        free(ids);
    }
}

static hwloc_bitmap_t allowed_cpus(hwloc_topology_t topology)
{
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();

    /* macOS has no binding. */
    if (hwloc_get_cpubind(topology, cpus, HWLOC_CPUBIND_THREAD) != 0) {
        hwloc_bitmap_copy(cpus, hwloc_topology_get_allowed_cpuset(topology));
    }
    /* Under OMP_PROC_BIND this thread is already narrowed to the first place. */
    add_openmp_places(cpus);
    return cpus;
}

static void count_cores(const Team *team, hwloc_topology_t topology, hwloc_const_bitmap_t cpus,
                        Placement *placement)
{
    const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    const int cores = (int)hwloc_get_nbobjs_by_depth(topology, depth);

    /* A scheduler may show each rank its own cores alone, so cores go by their first CPU's number.
     */
    int numbers = hwloc_bitmap_last(hwloc_topology_get_topology_cpuset(topology)) + 1;
    MPI_Allreduce(MPI_IN_PLACE, &numbers, 1, MPI_INT, MPI_MAX, team->node);
    int *mine = memory_small((size_t)numbers, sizeof *mine);
    int *users = memory_small((size_t)numbers, sizeof *users);

    for (int core = 0; core < cores; core++) {
        hwloc_const_bitmap_t own = hwloc_get_obj_by_depth(topology, depth, (unsigned)core)->cpuset;
        mine[hwloc_bitmap_first(own)] = hwloc_bitmap_intersects(own, cpus);
    }
    MPI_Allreduce(mine, users, numbers, MPI_INT, MPI_SUM, team->node);

    int used = 0;
    for (int number = 0; number < numbers; number++) {
        placement->core_share += mine[number] ? 1.0 / users[number] : 0;
        used += users[number] > 0;
    }
    const double quota = ceil(cgroup_core_quota(""));
    placement->node_cores = (int)fmin((double)larger(cores, used), quota);
    placement->core_share = fmin(placement->core_share, quota / team->node_size);
    free(mine);
    free(users);
}

static double last_level_cache_bytes(hwloc_topology_t topology)
{
    const hwloc_obj_type_t levels[] = {HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE};
    double bytes = 0;

    for (int k = 0; k < COUNT_OF(levels) && bytes == 0; k++) {
        for (hwloc_obj_t cache = hwloc_get_obj_by_type(topology, levels[k], 0); cache != NULL;
             cache = cache->next_cousin) {
            bytes += (double)cache->attr->cache.size;
        }
    }
    return bytes;
}

static const char *cpu_model(hwloc_topology_t topology)
{
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    const char *model = hwloc_obj_get_info_by_name(
        package != NULL ? package : hwloc_get_root_obj(topology), "CPUModel");
    return model != NULL ? model : "unknown CPU";
}

static hwloc_topology_t load_topology(bool with_cards)
{
    hwloc_topology_t topology = NULL;

    if (hwloc_topology_init(&topology) != 0) {
        return NULL;
    }
    if (with_cards) {
        hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    }
    if (hwloc_topology_load(topology) != 0) {
        hwloc_topology_destroy(topology);
        return NULL;
    }
    return topology;
}

int placement_count_cpus(const char *cpus)
{
    hwloc_topology_t topology = load_topology(false);

    if (topology == NULL) {
        return 0;
    }
    hwloc_bitmap_t named = hwloc_bitmap_alloc();
    hwloc_bitmap_t allowed = allowed_cpus(topology);
    const bool has_them =
        hwloc_bitmap_list_sscanf(named, cpus) == 0 && hwloc_bitmap_isincluded(named, allowed);
    const int count = has_them ? hwloc_bitmap_weight(named) : 0;
    hwloc_bitmap_free(named);
    hwloc_bitmap_free(allowed);
    hwloc_topology_destroy(topology);
    return count;
}

const char *binding_name(Binding binding)
{
    return (const char *[]){"none", "launcher", "input", "near the GPU"}[binding];
}

/* The ranks whose cards are near the same cores divide those. Collective. */
static bool choose_near_cpus(const Team *team, hwloc_topology_t topology, const char *bus_id,
                             hwloc_bitmap_t cpus)
{
    hwloc_const_cpuset_t near = bus_id != NULL ? affinity_of_gpu(topology, bus_id) : NULL;
    char own[256] = "";
    int rivals = 0, place = 0;

    if (near != NULL) {
        hwloc_bitmap_list_snprintf(own, sizeof own, near);
    }
    char(*all)[sizeof own] = team_allgather_on_node(team, own, sizeof own);
    for (int rank = 0; rank < team->node_size; rank++) {
        const bool rival = strcmp(all[rank], own) == 0;
        rivals += rival;
        place += rival && rank < team->node_rank;
    }
    free(all);
    return near != NULL && affinity_share(topology, near, rivals, place, cpus) > 0;
}

static int threads_asked_for(PlacementConfig config)
{
    return config.threads > 0 || getenv("OMP_NUM_THREADS") == NULL ? config.threads
                                                                   : omp_get_max_threads();
}

/* Narrows `cpus`. */
static Binding bind_rank(const Team *team, hwloc_topology_t topology, PlacementConfig config,
                         hwloc_bitmap_t cpus)
{
    const bool places = omp_get_proc_bind() != omp_proc_bind_false;
    const bool unbound =
        !places && hwloc_bitmap_isincluded(hwloc_topology_get_allowed_cpuset(topology), cpus);
    hwloc_bitmap_t chosen = hwloc_bitmap_alloc();
    Binding binding = BOUND_BY_NONE;

    if (choose_near_cpus(team, topology, unbound ? config.gpu_bus_id : NULL, chosen) &&
        threads_asked_for(config) <= hwloc_bitmap_weight(chosen)) {
        binding = BOUND_NEAR_GPU;
    }
    if (config.cpus != NULL && !places && hwloc_bitmap_list_sscanf(chosen, config.cpus) == 0) {
        binding = BOUND_BY_INPUT;
    }
    if (binding != BOUND_BY_NONE &&
        hwloc_set_cpubind(topology, chosen, HWLOC_CPUBIND_PROCESS) == 0) {
        hwloc_bitmap_copy(cpus, chosen);
    } else {
        binding = unbound ? BOUND_BY_NONE : BOUND_BY_LAUNCHER;
    }
    hwloc_bitmap_free(chosen);
    return binding;
}

/* LLVM's OpenMP gives a new thread the CPUs that the process had at first, so each binds itself. */
static void bind_threads(hwloc_topology_t topology, hwloc_const_bitmap_t cpus)
{
#pragma omp parallel
    hwloc_set_cpubind(topology, cpus, HWLOC_CPUBIND_THREAD);
}

Placement placement_apply(const Team *team, PlacementConfig config)
{
    hwloc_topology_t topology = load_topology(config.gpu_bus_id != NULL);

    if (topology == NULL) {
        team_abort(team, FAIL(STATUS_CANNOT_RUN, "hwloc cannot read this machine's topology"));
    }
    hwloc_bitmap_t cpus = allowed_cpus(topology);
    Placement placement = {.binding = bind_rank(team, topology, config, cpus)};
    hwloc_bitmap_list_snprintf(placement.cpus, sizeof placement.cpus, cpus);
    snprintf(placement.cpu, sizeof placement.cpu, "%s", cpu_model(topology));
    placement.cache_bytes = last_level_cache_bytes(topology);
    count_cores(team, topology, cpus, &placement);

    placement.threads = threads_asked_for(config) > 0 ? threads_asked_for(config)
                                                      : (int)fmax(1, placement.core_share + 1e-6);
    omp_set_num_threads(placement.threads);
    if (placement.binding == BOUND_BY_INPUT || placement.binding == BOUND_NEAR_GPU) {
        bind_threads(topology, cpus);
    }
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
    return placement;
}
