/* Plane waves: which of them a rank holds, and what each is multiplied by. For host and device.
 *
 * A real field needs only the waves whose third frequency is 0 or more. They lie in a box, with the
 * third axis fastest. Along an axis, frequency f belongs to part f mod parts. So a wave is on the
 * same rank at every grid level, and a sphere of waves is shared evenly. */
#pragma once

#include "base/inline.h"

#include <math.h>
#include <stdbool.h>

typedef struct __attribute__((aligned(16))) {
    double re, im;
} Complex;

/* A part holds its frequencies from 0 upwards, and then the negative ones. */
typedef struct {
    int size; /* of the grid */
    int parts;
    int part;
    int count;
    int positives; /* 0 included */
} WaveAxis;

typedef struct {
    WaveAxis axis[3];
    double reciprocal[3][3];
    double cutoff; /* on G^2, which is in rydberg; may be infinite */
} WaveBox;

typedef struct {
    int f[3];
} Wave;

typedef enum { DENSITY, POTENTIAL, GRADIENT_X, GRADIENT_Y, GRADIENT_Z, QUANTITIES } Quantity;

SHARED_INLINE WaveAxis wave_axis(int size, bool halved, int parts, int part)
{
    const int positives = (int)divide_up((halved ? size / 2 + 1 : (size + 1) / 2) - part, parts);
    const WaveAxis axis = {.size = size,
                           .parts = parts,
                           .part = part,
                           .count = positives + (halved ? 0 : (size / 2 + part) / parts),
                           .positives = positives};
    return axis;
}

SHARED_INLINE int axis_frequency(const WaveAxis *axis, int index)
{
    return axis->part + (index < axis->positives ? index : index - axis->count) * axis->parts;
}

/* The local index of a frequency that this part holds. */
SHARED_INLINE int axis_index(const WaveAxis *axis, int frequency)
{
    return (frequency - axis->part) / axis->parts + (frequency < 0 ? axis->count : 0);
}

SHARED_INLINE int64_t box_waves(const WaveBox *box)
{
    return (int64_t)box->axis[0].count * box->axis[1].count * box->axis[2].count;
}

SHARED_INLINE Wave wave_at(const WaveBox *box, uint32_t place)
{
    const WaveAxis *axis = box->axis;
    const uint32_t row = place / (uint32_t)axis[2].count;
    const uint32_t plane = row / (uint32_t)axis[1].count;
    const Wave wave = {{axis_frequency(&axis[0], (int)plane),
                        axis_frequency(&axis[1], (int)(row - plane * (uint32_t)axis[1].count)),
                        axis_frequency(&axis[2], (int)(place - row * (uint32_t)axis[2].count))}};
    return wave;
}

SHARED_INLINE uint32_t wave_place(const WaveBox *box, Wave wave)
{
    uint32_t place = 0;

    for (int c = 0; c < 3; c++) {
        place =
            place * (uint32_t)box->axis[c].count + (uint32_t)axis_index(&box->axis[c], wave.f[c]);
    }
    return place;
}

SHARED_INLINE double wave_component(const WaveBox *box, Wave wave, int c)
{
    return wave.f[0] * box->reciprocal[0][c] + wave.f[1] * box->reciprocal[1][c] +
           wave.f[2] * box->reciprocal[2][c];
}

SHARED_INLINE double wave_square(const WaveBox *box, Wave wave)
{
    const double x = wave_component(box, wave, 0);
    const double y = wave_component(box, wave, 1);
    const double z = wave_component(box, wave, 2);
    return x * x + y * y + z * z;
}

/* An even axis cannot tell frequency n/2 from -n/2. */
SHARED_INLINE bool at_nyquist(const WaveAxis *axis, int frequency)
{
    return 2 * (frequency < 0 ? -frequency : frequency) == axis->size;
}

SHARED_INLINE bool has_alias(const WaveBox *box, Wave wave)
{
    return at_nyquist(&box->axis[0], wave.f[0]) || at_nyquist(&box->axis[1], wave.f[1]) ||
           at_nyquist(&box->axis[2], wave.f[2]);
}

/* The wave with all such frequencies given one sign. */
SHARED_INLINE Wave alias_of(const WaveBox *box, Wave wave, int sign)
{
    for (int c = 0; c < 3; c++) {
        wave.f[c] = at_nyquist(&box->axis[c], wave.f[c]) ? sign * box->axis[c].size / 2 : wave.f[c];
    }
    return wave;
}

/* What a density's coefficient is multiplied by; for the gradient, i times this. */
typedef struct {
    double density, potential, gradient[3];
} Factors;

SHARED_INLINE Factors plain_factors(const WaveBox *box, Wave wave)
{
    const double square = wave_square(box, wave);
    const double kept = square <= box->cutoff ? 1 : 0;
    const Factors factors = {.density = kept,
                             .potential = square > 0 ? kept * 4 * M_PI / square : 0,
                             .gradient = {kept * wave_component(box, wave, 0),
                                          kept * wave_component(box, wave, 1),
                                          kept * wave_component(box, wave, 2)}};
    return factors;
}

/* The mean over a wave's two aliases keeps the field real. They differ in length if the cell is
 * skew. */
SHARED_INLINE Factors wave_factors(const WaveBox *box, Wave wave)
{
    if (!has_alias(box, wave)) {
        return plain_factors(box, wave);
    }
    const Factors a = plain_factors(box, alias_of(box, wave, 1));
    const Factors b = plain_factors(box, alias_of(box, wave, -1));
    const Factors mean = {.density = (a.density + b.density) / 2,
                          .potential = (a.potential + b.potential) / 2,
                          .gradient = {(a.gradient[0] + b.gradient[0]) / 2,
                                       (a.gradient[1] + b.gradient[1]) / 2,
                                       (a.gradient[2] + b.gradient[2]) / 2}};
    return mean;
}

/* Most waves also stand for their conjugate, which is not held. */
SHARED_INLINE double wave_weight(const WaveBox *box, Wave wave)
{
    return wave.f[2] == 0 || at_nyquist(&box->axis[2], wave.f[2]) ? 1 : 2;
}
