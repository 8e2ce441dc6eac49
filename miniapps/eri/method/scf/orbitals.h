/* A closed-shell determinant, and the energy around it as a function of orbital rotations.
 *
 * A rotation k mixes k(a, i) of virtual orbital a into occupied orbital i. To second order it
 * changes the energy by 4 (g . k + k . H k / 2), where g(a, i) is the Fock matrix and H the orbital
 * Hessian, known as A + B. Rotations are in host memory, with a fastest, and the same on every
 * rank.
 *
 * The calls that take a Status are collective. */
#pragma once

#include "eri/method/scf/scf.h"

typedef struct {
    Scf *scf;
    int virtuals, occupied;
    int64_t size;        /* of a rotation */
    Matrix coefficients; /* the virtual orbitals, and then the occupied ones */
    Matrix trial;
    double energy; /* without the repulsion of the nuclei */
    double *gradient;
    double *gaps; /* between the levels of a and i: nearly the diagonal of H */
} Orbitals;

/* From the state that scf_iterate() has left. Destroy them even if this fails. */
Status orbitals_create(Orbitals *orbitals, Scf *scf);
void orbitals_destroy(Orbitals *orbitals);

/* product = H rotation, at the cost of a Fock build. */
Status orbitals_apply_hessian(const Orbitals *orbitals, const double *rotation, double *product);

/* Gives the energy after a rotation, and leaves that density and its J and K in the SCF. */
Status orbitals_try(Orbitals *orbitals, const double *rotation, double *energy);

/* Makes the last trial the present determinant, and sets the SCF's levels and error. */
Status orbitals_accept(Orbitals *orbitals, double energy);

double rotation_dot(const Orbitals *orbitals, const double *x, const double *y);

/* y = keep y + factor x */
void rotation_combine(const Orbitals *orbitals, double keep, double *y, double factor,
                      const double *x);
