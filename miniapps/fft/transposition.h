/* An all-to-all among the ranks along one axis of the layout, for one chunk of planes at a time.
 *
 * Forwards, it deals an axis of frequencies out among the ranks, and stacks up an axis of points
 * that they shared. A chunk is loaded, expected and carried, in that order. Between those calls the
 * device can be given other work, and the next chunk can be loaded. */
#pragma once

#include "gpu/fft.h"
#include "kernels.h"
#include "levels.h"
#include "parallel/exchange.h"

typedef struct {
    const Exchange *exchange;
    const FftKernels *kernels;
    const Levels *levels;
    int along; /* 0: x for the second frequency; 1: y for the third */
    Deal *deals[MOST_LEVELS];
    Complex *outgoing[2];
    Complex *incoming;
    Channel *out[2];
    Channel *in;
    Parcel *parcels;
} Transposition;

typedef struct {
    int level;
    int chunk;
    FftDirection direction;
} Cargo;

/* In complex numbers: what holds any chunk, on either side of either transposition. */
int64_t transposition_capacity(const Levels *levels);

/* Give the first four members. Failure shows in device_status(). */
void transposition_create(Transposition *transposition);
void transposition_destroy(Transposition *transposition);

void transposition_load(Transposition *transposition, Cargo cargo, Complex *from);
Status transposition_expect(Transposition *transposition, Cargo cargo);
Status transposition_carry(Transposition *transposition, Cargo cargo, Complex *to);
