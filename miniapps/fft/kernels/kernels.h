/* The kernels around the library's transforms. Each back end fills this table. */
#pragma once

#include "fft/kernels/waves.h"
#include "gpu/device.h"

/* Between a level's box and the list. */
typedef struct {
    int64_t count;   /* of the waves that the level keeps */
    uint32_t *slot;  /* in the list, for each place in the box */
    uint32_t *place; /* the reverse; on the finest level alone, which has the whole list */
} Listing;

#define NOT_LISTED UINT32_MAX

/* The boxes that quantities go to: the density; or the potential, with or without the gradient. */
typedef struct {
    int count;
    Quantity first;
    Complex *box[QUANTITIES - 1];
} OutputBoxes;

/* Sums that the kernels add to, in device memory. */
typedef struct {
    double weighted_squares; /* of factor |c|^2 */
    double mean;             /* c(0) */
} Totals;

typedef struct {
    /* list[k] = scale box[place[k]] */
    void (*gather)(Device *, int64_t count, const uint32_t *place, double scale, const Complex *box,
                   Complex *list);

    /* Fills boxes with the coefficients of quantities. The totals, which may be NULL, are those of
     * the first. */
    void (*scatter)(Device *, const WaveBox *, const uint32_t *slot, const Complex *list,
                    const OutputBoxes *, Totals *totals);

    /* Replaces a box, which `scale` makes a density's coefficients, by its potential's. */
    void (*solve)(Device *, const WaveBox *, double scale, Complex *box, Totals *totals);

} FftKernels;

C_LINKAGE const FftKernels fft_cpu_plain, fft_cpu_tuned, fft_gpu_plain, fft_gpu_tuned;

/* ---- One item of each kernel */

SHARED_INLINE Complex complex_scaled(Complex c, double scale)
{
    const Complex scaled = {scale * c.re, scale * c.im};
    return scaled;
}

SHARED_INLINE Complex listed(const Complex *list, uint32_t slot)
{
    const Complex zero = {0, 0};
    return slot != NOT_LISTED ? list[slot] : zero;
}

SHARED_INLINE void note_mean(const WaveBox *waves, uint32_t place, Complex c, Totals *totals)
{
    if (place == 0 && waves->axis[1].part == 0 && waves->axis[2].part == 0 && totals != NULL) {
        totals->mean = c.re;
    }
}

/* These two return their term of weighted_squares, which for the potential sums to 2 E / V. */
SHARED_INLINE double scatter_one(const WaveBox *waves, uint32_t place, Complex c,
                                 const OutputBoxes *boxes, Totals *totals)
{
    const Wave wave = wave_at(waves, place);
    const Factors factors = wave_factors(waves, wave);
    const double first = boxes->first == DENSITY ? factors.density : factors.potential;

    note_mean(waves, place, c, totals);
    boxes->box[0][place] = complex_scaled(c, first);
    if (boxes->count > 1) {
        UNROLL
        for (int k = 0; k < 3; k++) {
            const Complex gradient = {-factors.gradient[k] * c.im, factors.gradient[k] * c.re};
            boxes->box[k + 1][place] = gradient;
        }
    }
    return wave_weight(waves, wave) * first * (c.re * c.re + c.im * c.im);
}

SHARED_INLINE double solve_one(const WaveBox *waves, uint32_t place, Complex c, Complex *box,
                               Totals *totals)
{
    const OutputBoxes potential = {.count = 1, .first = POTENTIAL, .box = {box}};
    return scatter_one(waves, place, c, &potential, totals);
}
