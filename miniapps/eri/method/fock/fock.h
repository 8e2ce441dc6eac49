/* The Coulomb and exchange matrices of a density, in the user's functions:
 *
 *     J_ab = sum (ab|cd) D_cd        K_ac = sum (ab|cd) D_bd
 *
 * Every rank holds the matrices, and sums over its share of the bras. */
#pragma once

#include "eri/method/fock/worker.h"
#include "gpu/dense.h"
#include "parallel/communicator.h"

typedef struct {
    Communicator *comm;
    Hybrid *hybrid;
    const void *const *kernels; /* a table for each back end */
    const Basis *basis;
    double screen;

    /* The rest is set by fock_create(). */
    FockWorker *worker;
    double *delivered[MAX_DEVICES][2]; /* on the primary device: the J and K of each other device */
    Matrix expansion;                  /* the user's functions in the working ones */
    Matrix half;                       /* for changing basis */
    Matrix density, coulomb, exchange; /* in the working functions */
    Tally tally[CLASSES];              /* of the latest build, on this rank */
} Fock;

/* The first five members must be set. `roots` is in host memory. */
Status fock_create(Fock *fock, const RootTables *roots);
void fock_destroy(Fock *fock);

/* Later builds use these tables, one for each back end. */
void fock_use_kernels(Fock *fock, const void *const *kernels);

/* Shares later builds among the devices by their speed on this density, if that is wanted. */
Status fock_balance(Fock *fock, Matrix density);

/* Timed in `phases`, if they are given. Collective. */
Status fock_build(Fock *fock, Phases *phases, Matrix density, Matrix coulomb, Matrix exchange);

/* out = T^T in T, from the working functions to the user's. */
void fock_to_user(const Fock *fock, Matrix in, Matrix out);

/* Zeroed device memory, which lasts as long as the device. */
Matrix new_matrix(Device *device, int64_t rows, int64_t columns);
