/* GPAW's self-consistent loop, with a fixed amount of work in each iteration. One electron is
 * shared evenly among the bands, so the loop is stable with no mixing. Collective over the workers.
 */
#pragma once

#include "stencil/method/eigensolver/states.h"
#include "stencil/method/multigrid/poisson.h"

/* As in GPAW: densities and potentials move by polynomials of the fifth degree. */
enum { SCF_TRANSFER_WIDTH = 3 };

/* The first band on either side of the last RMM-DIIS step, so that the step can be verified. */
typedef struct {
    double *before, *after;
    double *potential;
    double energy;
} RecordedStep;

typedef struct {
    States states;
    Poisson poisson; /* on a grid twice as fine */
    int cycles;
    Mesh mesh;               /* of the real fields */
    Transfer up[3], down[3]; /* an axis each: 3 x 7 terms, in place of 7^3 */
    double *external;
    double *density;
    RecordedStep recorded;
} Scf;

/* After states_plan(). Returns the bytes that it adds. */
double scf_plan(Scf *scf, const Mesh *mesh, int radius, int cycles);
Status scf_create(Scf *scf, Engine *engine, const Model *model, uint64_t seed);

/* The initial guess: random bands after some Davidson steps in the wells alone. */
Status scf_start(Scf *scf, int davidson_steps);

Status scf_iterate(Scf *scf, bool record);
