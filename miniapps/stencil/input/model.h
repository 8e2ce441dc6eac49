/* The physical system, in atomic units:
 *
 *     H = -Lap / 2 + V + sum |p> D <p|        S = 1 + sum |p> Q <p|
 */
#pragma once

#include "stencil/input/wells.h"
#include "verify/perturb.h"

/* On each well: the lowest eigenfunctions of a harmonic oscillator of width sigma, cut off at a
 * radius. They come in the order 1s, 1p (4 so far), 2s, 2p, 1d (13, as GPAW has for carbon and
 * silicon), 2d (18, as for copper). */
typedef struct {
    int count;
    double sigma;
    double cutoff;     /* 0 if there are no projectors */
    double d[2], q[2]; /* for the s functions, and for the others */
} ProjectorShape;

typedef struct {
    Grid grid;
    int radius;
    Wells wells;
    ProjectorShape projectors;
    bool harmonic;
    double omega[3];
    Perturbation perturbation; /* of what goes to the device */
    double *tabulated;         /* over the whole grid, or NULL */
} Model;

static inline int model_sites(const Model *model)
{
    return model->projectors.cutoff > 0 ? model->wells.count : 0;
}

/* Which of the two values of D and Q projector k has. */
static inline int projector_channel(int k)
{
    return k != 0 && k != 4;
}

/* V, or the charge for Poisson, as a real field on a box. Its walls are zero. */
void model_sample(const Model *model, const Box *box, double *field);
