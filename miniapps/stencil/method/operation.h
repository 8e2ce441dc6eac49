/* One operator on a batch of bands, for the task `apply`. */
#pragma once

#include "stencil/method/eigensolver/hamiltonian.h"
#include "stencil/method/multigrid/multigrid.h"

typedef enum {
    OPERATOR_LAPLACE,
    OPERATOR_MEHRSTELLEN_A,
    OPERATOR_MEHRSTELLEN_B,
    OPERATOR_JACOBI,
    OPERATOR_RESTRICT,
    OPERATOR_INTERPOLATE,
    OPERATOR_PRECONDITION,
    OPERATOR_HAMILTONIAN,
} Operator;

typedef struct {
    Operator kind;
    const Model *model;
    Engine *engine;
    int width;
    int sweeps;
    int max_bands; /* of any rank */
    int bands;     /* of this one */
    Mesh from, to;
    double *in, *out;
    double *work;       /* for Jacobi */
    double *right_side; /* for Jacobi */
    Stencil stencil;
    Transfer transfer;
    Multigrid multigrid;
    Hamiltonian hamiltonian;
} Operation;

/* Whether the operator is defined on this grid. */
Status operation_check(Operator kind, const Grid *grid);

/* The members up to `bands` must be set. Returns the device memory needed. */
double operation_plan(Operation *operation, const Mesh *mesh);
Status operation_create(Operation *operation);
void operation_run(const Operation *operation);

/* Points of the finer grid that one band counts for, and their compulsory bytes. */
double operation_points(const Operation *operation);
double operation_bytes(const Operation *operation);
