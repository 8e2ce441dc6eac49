/* What one device holds for its part of a build, in the working functions, and the loop over the
 * classes there. */
#pragma once

#include "eri/method/fock/pairs.h"
#include "gpu/hybrid.h"
#include "timing/phases.h"

typedef struct {
    Hybrid *hybrid;
    int index;
    const Kernels *kernels;

    /* The rest is set by worker_create(). */
    PairList list[KINDS];
    ClassBuild build;
    double *density;
    DeviceEvent *event[CLASSES + 1];
    bool took_part;       /* in the latest build */
    Tally tally[CLASSES]; /* of that, once it has been read */
} FockWorker;

/* The first two members must be set. The others' arguments are in host memory. */
Status worker_create(FockWorker *worker, const Basis *basis, const Pairs *pairs,
                     const RootTables *roots);
void worker_destroy(FockWorker *worker);

/* Queues J and K from `density`, over the bras of `share`. */
void worker_build(FockWorker *worker, BraShare share, double screen);

/* Waits. */
Status worker_read_tally(FockWorker *worker);
double worker_class_seconds(const FockWorker *worker, int index);

/* Such as "(dp|ps)". */
const char *class_name(int index);
Work class_work(int index, Tally tally);
