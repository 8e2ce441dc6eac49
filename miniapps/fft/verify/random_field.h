/* A random field p(x) q(y) r(z). Its overlap with another field can be summed over points or over
 * waves, and since it is a product, its own coefficients need no FFT. */
#pragma once

#include "fft/method/levels.h"

#include <complex.h>

typedef struct {
    const Level *level;
    double *points[3];
    double complex *waves[3]; /* the sums of p exp(+i G r), by frequency modulo the size */
} RandomField;

RandomField random_field_create(const Level *level, uint64_t seed);
void random_field_destroy(RandomField *random);

/* Sums over this rank's points. */
typedef struct {
    double overlap;
    double squares;
} PointSums;

PointSums random_field_points(const RandomField *random, const double *field);

/* Sums over the waves that this rank has at the field's level, of a density's coefficients. */
typedef struct {
    double overlap[QUANTITIES];
    double squares;
    double energy; /* over half the volume */
    double waves;
} WaveSums;

/* Which waves count: all, or those that the step keeps on the finest or a coarser level. */
typedef enum { KEEP_ALL, KEEP_SPHERE, KEEP_COARSE } Keeping;

bool random_field_keeps(const WaveBox *box, Wave wave, Keeping keeping);

/* `spectrum` lies in the box `holder`, which may be that of a finer level. */
WaveSums random_field_waves(const RandomField *random, Keeping keeping, const WaveBox *holder,
                            const Complex *spectrum);
