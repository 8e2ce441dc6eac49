#include "nbody/kernels/gpu/neighbourhood.cuh"

#include "gpu/algorithms.cuh"

namespace nbody {
namespace {

/* The curve repeats every 512 radii of the cluster, so it needs neither a centre nor bounds. It
 * affects the speed alone, and the positions at the last step are good enough. */
constexpr int key_bits = 21;
constexpr double cells_per_radius = 4096;

__global__ void make_keys(Cluster cluster, Range part, uint64_t *keys, int64_t *places)
{
    const int64_t place = gpu::thread_in_grid();
    if (place >= part.count) {
        return;
    }
    const int64_t i = cluster.sinks[part.first + place];
    uint64_t key = 0;

    for (int axis = 0; axis < 3; axis++) {
        const double x = motion_row(&cluster, POSITION, axis)[i];
        const auto cell = (uint64_t)__double2ll_rd(x * cells_per_radius / cluster.radius);
        for (int bit = 0; bit < key_bits; bit++) {
            key |= (cell >> bit & 1) << (3 * bit + axis);
        }
    }
    keys[place] = key;
    places[place] = place;
}

} // namespace

const int64_t *order_by_position(Device *device, const Cluster *cluster, Range part)
{
    /* The partial forces have at least 14 words for each particle. */
    auto *order = reinterpret_cast<int64_t *>(cluster->partials);
    int64_t *places = order + part.count;
    auto *keys = reinterpret_cast<uint64_t *>(places + part.count);
    uint64_t *sorted_keys = keys + part.count;
    const int64_t words = cluster->partial_slots * force_words(cluster->order);

    gpu::launch_each(device, "keys", make_keys, part.count, *cluster, part, keys, places);
    gpu::sort_pairs(device, part.count, keys, sorted_keys, places, order, sorted_keys + part.count,
                    (words - 4 * part.count) * sizeof(double));
    return order;
}

} // namespace nbody
