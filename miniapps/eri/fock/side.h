/* What one device holds for its part of a build, in the working functions, and the loop over the
 * classes there. */
#pragma once

#include "fock/pairs.h"
#include "gpu/hybrid.h"
#include "timing/phases.h"

typedef struct {
    Hybrid *hybrid;
    int index;
    const Kernels *kernels;

    /* The rest is set by side_create(). */
    PairList list[KINDS];
    ClassBuild build; /* its J and K lie side by side */
    double *density;
    DeviceEvent *event[CLASSES + 1];
    bool took_part;       /* in the latest build */
    Tally tally[CLASSES]; /* of that, once it has been read */
} FockSide;

/* The first two members must be set. The others' arguments are in host memory. */
Status side_create(FockSide *side, const Basis *basis, const Pairs *pairs, const RootTables *roots);
void side_destroy(FockSide *side);

/* Queues J and K from `density`, over the bras of `deal`. */
void side_build(FockSide *side, Deal deal, double screen);

/* Waits. */
Status side_read_tally(FockSide *side);
double side_class_seconds(const FockSide *side, int index);

/* Such as "(dp|ps)". */
const char *class_name(int index);
Work class_work(int index, Tally tally);
