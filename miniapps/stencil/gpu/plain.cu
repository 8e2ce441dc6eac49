/* The plain variant: a thread for each point. Every neighbour is a load, and only the caches keep
 * those from memory. */
#include "gpu/shared.cuh"

namespace {

template <int Words, bool Rim>
__global__ void stencil_points(GPU_PARAMETER Stencil stencil, GPU_PARAMETER Sweep sweep,
                               GPU_PARAMETER Halo halo, Region region)
{
    const Point point = point_of(region, gpu::thread_in_grid());

    if (point.band < sweep.bands) {
        stencil_at(&stencil, &sweep, Rim ? &halo : nullptr, point, Words);
    }
}

template <int Words, bool Rim>
__global__ void transfer_points(GPU_PARAMETER Transfer transfer, GPU_PARAMETER Move move,
                                GPU_PARAMETER Halo halo, Region region)
{
    const Point point = point_of(region, gpu::thread_in_grid());

    if (point.band < move.bands) {
        transfer_at(&transfer, &move, Rim ? &halo : nullptr, point, Words);
    }
}

void stencil(Device *device, const Stencil *stencil, const Sweep *sweep)
{
    stencil_by_points(device, stencil, sweep, nullptr, box_region(&sweep->box));
}

void transfer(Device *device, const Transfer *transfer, const Move *move)
{
    transfer_by_points(device, transfer, move, nullptr, box_region(&transfer->to));
}

} // namespace

void stencil_by_points(Device *device, const Stencil *stencil, const Sweep *sweep, const Halo *halo,
                       Region region)
{
    const auto own = sweep->box.words == 2 ? stencil_points<2, false> : stencil_points<1, false>;
    const auto rim = sweep->box.words == 2 ? stencil_points<2, true> : stencil_points<1, true>;

    gpu::launch_each(device, "stencil", halo != nullptr ? rim : own,
                     sweep->bands * region_points(&region), *stencil, *sweep,
                     halo != nullptr ? *halo : Halo{}, region);
}

void transfer_by_points(Device *device, const Transfer *transfer, const Move *move,
                        const Halo *halo, Region region)
{
    const auto own =
        transfer->to.words == 2 ? transfer_points<2, false> : transfer_points<1, false>;
    const auto rim = transfer->to.words == 2 ? transfer_points<2, true> : transfer_points<1, true>;

    gpu::launch_each(device, "transfer", halo != nullptr ? rim : own,
                     move->bands * region_points(&region), *transfer, *move,
                     halo != nullptr ? *halo : Halo{}, region);
}

HOST_TABLE(Kernels, kernels_gpu_plain) = {stencil, transfer, &gpu_basics};
