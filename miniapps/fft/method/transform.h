/* The distributed 3D transform between a level's real grid and its box of waves. */
#pragma once

#include "fft/method/transposition.h"
#include "timing/phases.h"

/* One rank has only `real`, a 3D plan. */
typedef struct {
    const FftPlan *real[2]; /* along z, or y and z; for a full chunk and for a shorter one */
    const FftPlan *along_y[2];
    const FftPlan *along_x;
} LevelPlans;

typedef struct {
    Communicator *comm;
    const FftKernels *kernels;
    const Levels *levels;
    Phases *phases;
    Fourier *fourier;
    LevelPlans plans[MAX_LEVELS];
    int transpositions; /* 0 on one rank, 1 for slabs, 2 for pencils */
    Transposition transposition[2];
    Complex *box;      /* of the finest level's size */
    Complex *stage[3]; /* what each stage works on: a box, and then one chunk each */
} Transform;

/* Beside the library's workspace. */
double transform_bytes(const Levels *levels);

/* Give the first four members. `real` is a grid of each level, and is overwritten. */
Status transform_create(Transform *transform, double *const real[MAX_LEVELS]);
void transform_destroy(Transform *transform);

/* The transform is not normalised, and going backward spoils the box. Collective. */
Status transform_run(Transform *transform, int level, FftDirection direction, double *real,
                     Complex *box);
