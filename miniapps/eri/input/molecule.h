/* Nuclei, in bohr, and the shells that the input gives them. */
#pragma once

#include "base/inline.h"
#include "eri/input/text.h"

#define BOHR_IN_ANGSTROM 0.52917721092 /* as in Gaussian 16 */

enum { MAX_ATOMS = 20000, MAX_PRIMITIVES = 32, LAST_ELEMENT = 118 };

typedef struct {
    int element;
    double at[3];
    int64_t line; /* of the input, for messages */
} Atom;

/* As in a .gbs file: its coefficients multiply normalised primitives. */
typedef struct {
    int atom;
    int l;
    int primitives;
    double exponent[MAX_PRIMITIVES];
    double coefficient[MAX_PRIMITIVES];
} Contraction;

typedef enum { SHELLS_UNSET, SHELLS_PURE, SHELLS_CARTESIAN } ShellForm;

typedef struct {
    int atoms;
    Atom *atom;
    int charge;
    int contractions;
    Contraction *contraction;
    ShellForm form[2]; /* of d and of f shells */
    char basis[64];    /* its name; empty for Gen */
} Molecule;

void molecule_add_atom(Molecule *molecule, Atom atom);
void molecule_add_contraction(Molecule *molecule, const Contraction *contraction);
void molecule_free(Molecule *molecule);

int molecule_electrons(const Molecule *molecule);
double nuclear_energy(const Molecule *molecule);

/* Refuses coincident nuclei, an atom with no functions, and an odd number of electrons. */
Status molecule_check(const Molecule *molecule, const char *path);

const char *element_symbol(int element);

/* From a symbol in lower case, a label such as "cl2", or an atomic number; else 0. */
int element_of(const char *word, size_t length);

/* An atom at `distance` from the first of three, making `angle` with the second and `dihedral` with
 * the third. In radians. False if those lie on a line that it does not. */
bool place_by_internals(const double *const from[3], double distance, double angle, double dihedral,
                        double at[3]);

Status xyz_read(const char *path, Molecule *molecule);

/* Generated: a compact cluster of waters, and an extended chain of glycines. */
void generate_waters(int count, Molecule *molecule);
void generate_glycines(int count, Molecule *molecule);
