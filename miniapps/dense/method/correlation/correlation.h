/* RPA and MP2 on a tensor that is distributed by occupied orbital. Their runs are collective. */
#pragma once

#include "dense/input/quadrature.h"
#include "dense/input/tensor.h"
#include "parallel/communicator.h"
#include "timing/phases.h"

typedef struct {
    bool fitted; /* the quadrature is our own choice, and not the user's */
    int count;
    Point point[MAX_POINTS]; /* from the highest frequency */
    int64_t depth;           /* columns of B that are scaled at a time */
    double *gaps;
    Matrix q[2];      /* several ranks sum one while they form the next */
    double *diagonal; /* pinned */
} Rpa;

typedef struct {
    int group; /* orbitals that are multiplied, and sent, together */
    double *occupied_energies, *virtual_energies, *weights;
    double *received[2];
    PairSums *sums;   /* own orbitals x all; a pair is in only one of its two places */
    PairSums *result; /* the same, pinned */
    double direct, exchange;
} Mp2;

typedef struct Correlation {
    Tensor tensor;
    bool with_rpa, with_mp2;
    bool tuned;
    const EnergyKernels *kernels;
    Communicator *comm;
    Phases *phases;
    Range own;
    Matrix b;        /* auxiliary x (own orbitals x virtuals) */
    double *scratch; /* a panel of S, or a block of integrals */
    double *slab;    /* pinned: one orbital of B */
    Rpa rpa;
    Mp2 mp2;
} Correlation;

static inline int64_t slab_elements(const Tensor *tensor)
{
    return (int64_t)tensor->auxiliary * tensor->virtuals;
}

/* What a method needs on the device: doubles of scratch, which the two share, and other bytes. */
typedef struct {
    int64_t scratch;
    double bytes;
} MemoryNeeds;

MemoryNeeds rpa_plan(Correlation *correlation, int64_t ranks);
void rpa_create(Correlation *correlation);
double rpa_flops(const Correlation *correlation);
Status rpa_run(Correlation *correlation);
double rpa_energy(const Rpa *rpa);

/* Holds U, where U^T U = I + Q at the last point. */
Matrix rpa_factor(const Correlation *correlation);

/* The weight of virtual orbital a in a pair's random projection. */
double mp2_weight(int a);
MemoryNeeds mp2_plan(Correlation *correlation, int64_t ranks);
void mp2_create(Correlation *correlation);
double mp2_flops(const Correlation *correlation);
Status mp2_run(Correlation *correlation);
