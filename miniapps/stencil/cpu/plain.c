/* The plain variant: a loop over the points. */
#include "cpu/shared.h"

void stencil_by_points(Device *device, const Stencil *stencil, const Sweep *sweep, const Halo *halo,
                       Region region)
{
    (void)device;
#pragma omp parallel for collapse(3) if (sweep->bands * region_points(&region) >= THREADED_WORDS)
    for (int band = 0; band < sweep->bands; band++) {
        for (int x = region.first[0]; x < region.first[0] + region.count[0]; x++) {
            for (int y = region.first[1]; y < region.first[1] + region.count[1]; y++) {
                for (int z = region.first[2]; z < region.first[2] + region.count[2]; z++) {
                    stencil_at(stencil, sweep, halo, (Point){band, {x, y, z}}, sweep->box.words);
                }
            }
        }
    }
}

void transfer_by_points(Device *device, const Transfer *transfer, const Move *move,
                        const Halo *halo, Region region)
{
    (void)device;
#pragma omp parallel for collapse(3) if (move->bands * region_points(&region) >= THREADED_WORDS)
    for (int band = 0; band < move->bands; band++) {
        for (int x = region.first[0]; x < region.first[0] + region.count[0]; x++) {
            for (int y = region.first[1]; y < region.first[1] + region.count[1]; y++) {
                for (int z = region.first[2]; z < region.first[2] + region.count[2]; z++) {
                    transfer_at(transfer, move, halo, (Point){band, {x, y, z}}, transfer->to.words);
                }
            }
        }
    }
}

static void stencil(Device *device, const Stencil *stencil, const Sweep *sweep)
{
    stencil_by_points(device, stencil, sweep, NULL, box_region(&sweep->box));
}

static void transfer(Device *device, const Transfer *transfer, const Move *move)
{
    transfer_by_points(device, transfer, move, NULL, box_region(&transfer->to));
}

const Kernels kernels_cpu_plain = {stencil, transfer, &cpu_basics};
