/* Element-wise loops over the points of a region. A row of a loop is one line along z of one
 * band. */
#pragma once

#include "gpu/for_each.h"
#include "stencil/kernels/point.h"

DEVICE_INLINE Point point_in_region(const Region *region, int64_t row, int64_t column)
{
    const int64_t plane = row / region->count[1];
    const Point point = {.band = plane / region->count[0],
                         .at = {region->first[0] + (int)(plane % region->count[0]),
                                region->first[1] + (int)(row % region->count[1]),
                                region->first[2] + (int)column}};

    return point;
}

/* Real and complex fields have separate loops, so that real ones pay nothing for the others. */

typedef struct {
    Stencil stencil;
    Sweep sweep;
    Halo halo;
    Region region;
} StencilLoop;

DEVICE_INLINE void stencil_real(const StencilLoop *args, int64_t row, int64_t column)
{
    stencil_at(&args->stencil, &args->sweep, NULL, point_in_region(&args->region, row, column), 1);
}
DEFINE_FOR_EACH_2D(stencil_real, StencilLoop)

DEVICE_INLINE void stencil_complex(const StencilLoop *args, int64_t row, int64_t column)
{
    stencil_at(&args->stencil, &args->sweep, NULL, point_in_region(&args->region, row, column), 2);
}
DEFINE_FOR_EACH_2D(stencil_complex, StencilLoop)

DEVICE_INLINE void stencil_rim(const StencilLoop *args, int64_t row, int64_t column)
{
    stencil_at(&args->stencil, &args->sweep, &args->halo,
               point_in_region(&args->region, row, column), args->sweep.box.words);
}
DEFINE_FOR_EACH_2D(stencil_rim, StencilLoop)

typedef struct {
    Transfer transfer;
    TransferArgs move;
    Halo halo;
    Region region;
} TransferLoop;

DEVICE_INLINE void transfer_real(const TransferLoop *args, int64_t row, int64_t column)
{
    transfer_at(&args->transfer, &args->move, NULL, point_in_region(&args->region, row, column), 1);
}
DEFINE_FOR_EACH_2D(transfer_real, TransferLoop)

DEVICE_INLINE void transfer_complex(const TransferLoop *args, int64_t row, int64_t column)
{
    transfer_at(&args->transfer, &args->move, NULL, point_in_region(&args->region, row, column), 2);
}
DEFINE_FOR_EACH_2D(transfer_complex, TransferLoop)

DEVICE_INLINE void transfer_rim(const TransferLoop *args, int64_t row, int64_t column)
{
    transfer_at(&args->transfer, &args->move, &args->halo,
                point_in_region(&args->region, row, column), args->transfer.to.words);
}
DEFINE_FOR_EACH_2D(transfer_rim, TransferLoop)

typedef struct {
    Box box;
    Region region;
    const double *field;
    double *piece;
} PackArgs;

/* Here a column is a word, and not a point. */
DEVICE_INLINE void pack_word(const PackArgs *args, int64_t row, int64_t word)
{
    const int words = args->box.words;
    const int64_t start = point_index(&args->box, point_in_region(&args->region, row, 0));

    args->piece[row * args->region.count[2] * words + word] = args->field[start * words + word];
}
DEFINE_FOR_EACH_2D(pack_word, PackArgs)

/* Here a row is a whole band. */
DEVICE_INLINE void scale_word(const ScaleArgs *args, int64_t band, int64_t word)
{
    const int64_t point = args->box.words == 2 ? word / 2 : word;
    const int64_t here = band * box_words(&args->box) + word;

    args->x[here] = args->keep[point] * args->x[here] +
                    (args->y != NULL ? args->factor[point] * args->y[here] : 0);
}
DEFINE_FOR_EACH_2D(scale_word, ScaleArgs)
