/* The kernels around the library's transforms. Each back end fills this table. */
#pragma once

#include "gpu/device.h"
#include "waves.h"

/* The waves that a level keeps, in the order of the list. */
typedef struct {
    int64_t count;
    uint32_t *place; /* in the level's box */
    uint32_t *slot;  /* in the list; NULL on the finest level, which has them all */
} Listing;

/* Sums that the kernels add to, in device memory. */
typedef struct {
    double weighted_squares; /* of factor |c|^2 */
    double mean;             /* c(0) */
} Totals;

/* Where one frequency goes when an axis is dealt out among ranks. */
typedef struct {
    int before; /* frequencies in earlier parcels */
    int count;  /* in its own */
    int index;  /* and which of those it is */
} Deal;

/* A 3D array, and the same as a parcel for each rank, in which the axes keep their order. */
typedef struct {
    uint32_t count[3];
    int64_t stride[3];
    int dealt_axis; /* 1 or 2 */
    const Deal *deals;
} Dealing;

typedef struct {
    /* The finest level sets the list to `scale` times its box. The others add to it. */
    void (*gather)(Device *, Listing, double scale, const Complex *box, Complex *list);

    /* Sets the listed places of a box to a quantity's coefficients. `totals` may be NULL. */
    void (*scatter)(Device *, const WaveBox *, Listing, Quantity, const Complex *list, Complex *box,
                    Totals *totals);

    /* Replaces a box, which `scale` makes a density's coefficients, by its potential's. */
    void (*solve)(Device *, const WaveBox *, double scale, Complex *box, Totals *totals);

    void (*deal)(Device *, const Dealing *, bool packing, Complex *array, Complex *parcels);
} FftKernels;

C_LINKAGE const FftKernels fft_cpu_plain, fft_cpu_tuned, fft_gpu_plain, fft_gpu_tuned;

/* ---- One item of each kernel */

SHARED_INLINE Complex complex_scaled(Complex c, double scale)
{
    const Complex scaled = {scale * c.re, scale * c.im};
    return scaled;
}

SHARED_INLINE void gather_one(Listing listing, int64_t k, double scale, const Complex *box,
                              Complex *list)
{
    const Complex c = complex_scaled(box[listing.place[k]], scale);

    if (listing.slot == NULL) {
        list[k] = c;
    } else {
        const Complex earlier = list[listing.slot[k]];
        const Complex sum = {earlier.re + c.re, earlier.im + c.im};
        list[listing.slot[k]] = sum;
    }
}

SHARED_INLINE void note_mean(const WaveBox *waves, uint32_t place, Complex c, Totals *totals)
{
    if (place == 0 && waves->axis[1].part == 0 && waves->axis[2].part == 0 && totals != NULL) {
        totals->mean = c.re;
    }
}

/* These two return their term of weighted_squares. */
SHARED_INLINE double scatter_one(const WaveBox *waves, Listing listing, int64_t k,
                                 Quantity quantity, const Complex *list, Complex *box,
                                 Totals *totals)
{
    const uint32_t place = listing.place[k];
    const Complex c = list[listing.slot == NULL ? k : listing.slot[k]];
    double term = 0;

    note_mean(waves, place, c, totals);
    box[place] = wave_multiply(waves, place, quantity, c, &term);
    return term;
}

SHARED_INLINE double solve_one(const WaveBox *waves, uint32_t place, double scale, Complex *box,
                               Totals *totals)
{
    const Complex c = complex_scaled(box[place], scale);
    double term = 0;

    note_mean(waves, place, c, totals);
    box[place] = wave_multiply(waves, place, POTENTIAL, c, &term);
    return term;
}

SHARED_INLINE void deal_one(const Dealing *dealing, uint32_t i, uint32_t j, uint32_t k,
                            bool packing, Complex *array, Complex *parcels)
{
    const int64_t planes = dealing->count[0];
    const Deal deal = dealing->deals[dealing->dealt_axis == 1 ? j : k];
    Complex *element =
        array + i * dealing->stride[0] + j * dealing->stride[1] + k * dealing->stride[2];
    Complex *packed =
        parcels +
        (dealing->dealt_axis == 1
             ? (deal.before * planes + (int64_t)i * deal.count + deal.index) * dealing->count[2] + k
             : deal.before * planes * dealing->count[1] +
                   ((int64_t)i * dealing->count[1] + j) * deal.count + deal.index);

    if (packing) {
        *packed = *element;
    } else {
        *element = *packed;
    }
}
