/* A random field p(x) q(y) r(z). Its overlap with another field can be summed over points or over
 * waves, and since it is a product, its own coefficients need no FFT. */
#pragma once

#include "levels.h"

#include <complex.h>

typedef struct {
    const Level *level;
    double *points[3];
    double complex *waves[3]; /* the sums of p exp(+i G r), by frequency modulo the size */
} Witness;

Witness witness_create(const Level *level, uint64_t seed);
void witness_destroy(Witness *witness);

/* Sums over this rank's points. */
typedef struct {
    double overlap;
    double squares;
} PointSums;

PointSums witness_points(const Witness *witness, const double *field);

/* Sums over the waves that this rank has at the witness's level, of a density's coefficients. */
typedef struct {
    double overlap[QUANTITIES];
    double squares;
    double energy; /* over half the volume */
    double waves;
} WaveSums;

/* Which waves count: all, or those that the step keeps on the finest or a coarser level. */
typedef enum { KEEP_ALL, KEEP_SPHERE, KEEP_COARSE } Keeping;

bool witness_keeps(const WaveBox *box, Wave wave, Keeping keeping);

/* `spectrum` lies in the box `holder`, which may be that of a finer level. */
WaveSums witness_waves(const Witness *witness, Keeping keeping, const WaveBox *holder,
                       const Complex *spectrum);
