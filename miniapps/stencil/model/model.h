/* The physical system, in atomic units:
 *
 *     H = -Lap / 2 + V + sum |p> D <p|        S = 1 + sum |p> Q <p|
 */
#pragma once

#include "model/wells.h"

/* On each well: a normalised Gaussian and its three derivatives, cut off at a radius. */
typedef struct {
    double sigma;
    double cutoff;     /* 0 if there are no projectors */
    double d[2], q[2]; /* for the Gaussian, and for the derivatives */
} ProjectorShape;

typedef struct {
    Grid grid;
    int radius;
    Wells wells;
    ProjectorShape projectors;
    bool harmonic;
    double omega[3];
    double *tabulated; /* over the whole grid, or NULL */
} Model;

static inline int model_sites(const Model *model)
{
    return model->projectors.cutoff > 0 ? model->wells.count : 0;
}

/* V, or the charge for Poisson, as a real field on a box. Its walls are zero. */
void model_sample(const Model *model, const Box *box, double *field);
