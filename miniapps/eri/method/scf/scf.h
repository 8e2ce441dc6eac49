/* Restricted Hartree-Fock, with Pulay's DIIS. Matrices are on the device. Collective; a status
 * other than STATUS_CANNOT_RUN comes on all ranks. */
#pragma once

#include "eri/method/fock/fock.h"
#include "linalg/solver.h"
#include "timing/progress.h"

enum { DIIS_DEPTH = 10 };

/* About how many square matrices an SCF holds, with those of its Fock builds and of the library. */
enum { SCF_MATRICES = 2 * DIIS_DEPTH + 22 };

typedef struct {
    Matrix focks, errors; /* the latest, each as one column */
    Matrix numbers;       /* room for a column of coefficients */
    int count;
    double overlap[DIIS_DEPTH][DIIS_DEPTH];
} Diis;

/* The Fock matrix is a sum of terms: F = H + J - K / 2. */
enum { TERM_CORE, TERM_COULOMB, TERM_EXCHANGE, FOCK_TERMS };

typedef struct {
    Matrix matrix;
    double weight;        /* in F */
    double energy_weight; /* of Tr(D matrix), in the energy */
} FockTerm;

typedef struct {
    Fock fock;
    const Atom *atoms;
    int atom_count;
    int electrons;
    double smearing; /* in hartree; with it, levels that are equal are equally filled */
    bool distributed;

    /* The rest is set by scf_create(). */
    MatrixSolver *solver;
    FockTerm term[FOCK_TERMS];
    Matrix density;
    Matrix orthogonal; /* X, with X^T S X = 1, of as many columns as are independent */
    Matrix work[3];
    Diis diis;
    double min_overlap;
    double *levels; /* in host memory */
    double error;   /* the norm of F D S - S D F, in the orthogonal basis */
    int iterations;
    double fock_seconds;
} Scf;

/* The members before `solver`, and the first five of `fock`, must be set. */
Status scf_create(Scf *scf, const RootTables *roots);
void scf_destroy(Scf *scf);

/* From `density`, which is zero at first. It stops at the tolerance, after `most` builds, or when
 * it stalls; `error` tells. After two iterations or more, the second work matrix is left with the
 * density in the orthogonal basis. */
Status scf_iterate(Scf *scf, double tolerance, int most, Progress *progress);

/* J and K of `density`. */
Status scf_build(Scf *scf);

/* Sums the terms into the first work matrix. */
void scf_sum_fock(const Scf *scf);

/* Each term's part of the electronic energy. Waits. */
Status scf_energies(const Scf *scf, double energies[FOCK_TERMS]);

/* Sets the density to the sum of those of the neutral, spherical atoms. */
Status guess_from_atoms(Scf *scf, const Molecule *molecule, const RootTables *roots);

/* Stores a Fock matrix and its error, and replaces the first by the best mixture so far. Returns
 * the error's norm. */
double diis_extrapolate(Diis *diis, const Communicator *comm, Matrix fock, Matrix error);

/* A matrix with no gaps, seen as one long column. */
static inline Matrix as_column(Matrix matrix)
{
    return matrix_at(matrix.data, matrix.rows * matrix.columns, 1, 1);
}
