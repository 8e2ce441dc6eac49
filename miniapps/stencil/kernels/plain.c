/* The element-wise kernels, and the variant `plain`, which is made of them. It applies an
 * operator one point at a time: every neighbour is a load, and only the caches keep those from
 * memory. */
#include "stencil/kernels/elementwise.h"

static int64_t rows_of(Region region, int bands)
{
    return (int64_t)bands * region.count[0] * region.count[1];
}

void stencil_by_points(Device *device, const Stencil *stencil, const Sweep *sweep, const Halo *halo,
                       Region region)
{
    const StencilLoop args = {.stencil = *stencil,
                              .sweep = *sweep,
                              .halo = halo != NULL ? *halo : (Halo){0},
                              .region = region};
    const int64_t rows = rows_of(region, sweep->bands);

    if (halo != NULL) {
        FOR_EACH_2D(device, stencil_rim, rows, region.count[2], &args);
    } else if (sweep->box.words == 2) {
        FOR_EACH_2D(device, stencil_complex, rows, region.count[2], &args);
    } else {
        FOR_EACH_2D(device, stencil_real, rows, region.count[2], &args);
    }
}

void transfer_by_points(Device *device, const Transfer *transfer, const TransferArgs *move,
                        const Halo *halo, Region region)
{
    const TransferLoop args = {.transfer = *transfer,
                               .move = *move,
                               .halo = halo != NULL ? *halo : (Halo){0},
                               .region = region};
    const int64_t rows = rows_of(region, move->bands);

    if (halo != NULL) {
        FOR_EACH_2D(device, transfer_rim, rows, region.count[2], &args);
    } else if (transfer->to.words == 2) {
        FOR_EACH_2D(device, transfer_complex, rows, region.count[2], &args);
    } else {
        FOR_EACH_2D(device, transfer_real, rows, region.count[2], &args);
    }
}

void pack_region(Device *device, const Box *box, Region region, int bands, const double *field,
                 double *piece)
{
    FOR_EACH_2D(device, pack_word, rows_of(region, bands), (int64_t)region.count[2] * box->words,
                &(PackArgs){.box = *box, .region = region, .field = field, .piece = piece});
}

void scale_by_fields(Device *device, const ScaleArgs *args)
{
    FOR_EACH_2D(device, scale_word, args->bands, box_words(&args->box), args);
}

static void stencil(Device *device, const Stencil *stencil, const Sweep *sweep)
{
    stencil_by_points(device, stencil, sweep, NULL, box_region(&sweep->box));
}

static void transfer(Device *device, const Transfer *transfer, const TransferArgs *move)
{
    transfer_by_points(device, transfer, move, NULL, box_region(&transfer->to));
}

const Kernels kernels_cpu_plain = {.stencil = stencil, .transfer = transfer, .common = &cpu_common};
#if ASSAY_HAVE_GPU
const Kernels kernels_gpu_plain = {.stencil = stencil, .transfer = transfer, .common = &gpu_common};
#endif
