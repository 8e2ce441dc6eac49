/* One V-cycle serves three purposes, which differ only in their grids and their sweeps. */
#pragma once

#include "stencil/method/engine.h"

typedef enum {
    CYCLE_POISSON,      /* for A = -Lap / 4 pi: symmetric, on any grid */
    CYCLE_GPAW_POISSON, /* GPAW's own: halves the grid while all its sizes are even */
    CYCLE_GPAW_KINETIC, /* for A = -Lap / 2: GPAW's preconditioner, which halves twice */
    CYCLE_KINETIC,      /* the same three levels, on any grid */
    CYCLE_DEEP_KINETIC, /* and more of them on a fine grid */
} CycleKind;

enum { MAX_LEVELS = 48, MAX_SWEEPS = 8 };

typedef struct {
    Mesh mesh;
    Stencil a;
    int before, after;       /* sweeps around the coarse correction */
    double step[MAX_SWEEPS]; /* x += step (b - A x) */
    Transfer down, up;       /* to and from the next level */
    double *b;
    double *x[2];
} Level;

typedef struct {
    int levels;
    Level level[MAX_LEVELS];
} Multigrid;

/* Chooses the levels, for batches of `bands`. Small ones are held whole by every rank. */
void multigrid_plan(Multigrid *multigrid, CycleKind kind, const Mesh *mesh, int radius, int bands);

/* The words that the coarse levels take for one band. */
int64_t multigrid_words(const Multigrid *multigrid);

/* The finest level works in the caller's two fields; the kinetic cycles need only the first. */
void multigrid_allocate(Multigrid *multigrid, Engine *engine, int bands, double *first,
                        double *second);

/* x = (or +=) one cycle for A x = b, from zero. Collective over the domains. */
void multigrid_cycle(const Multigrid *multigrid, Engine *engine, int bands, const double *b,
                     double *x, bool accumulate);
