#include "eri/input/molecule.h"

#include "base/memory.h"
#include "base/vector.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const SYMBOLS[LAST_ELEMENT + 1] = {
    "X",  "H",  "He", "Li", "Be", "B",  "C",  "N",  "O",  "F",  "Ne", "Na", "Mg", "Al", "Si",
    "P",  "S",  "Cl", "Ar", "K",  "Ca", "Sc", "Ti", "V",  "Cr", "Mn", "Fe", "Co", "Ni", "Cu",
    "Zn", "Ga", "Ge", "As", "Se", "Br", "Kr", "Rb", "Sr", "Y",  "Zr", "Nb", "Mo", "Tc", "Ru",
    "Rh", "Pd", "Ag", "Cd", "In", "Sn", "Sb", "Te", "I",  "Xe", "Cs", "Ba", "La", "Ce", "Pr",
    "Nd", "Pm", "Sm", "Eu", "Gd", "Tb", "Dy", "Ho", "Er", "Tm", "Yb", "Lu", "Hf", "Ta", "W",
    "Re", "Os", "Ir", "Pt", "Au", "Hg", "Tl", "Pb", "Bi", "Po", "At", "Rn", "Fr", "Ra", "Ac",
    "Th", "Pa", "U",  "Np", "Pu", "Am", "Cm", "Bk", "Cf", "Es", "Fm", "Md", "No", "Lr", "Rf",
    "Db", "Sg", "Bh", "Hs", "Mt", "Ds", "Rg", "Cn", "Nh", "Fl", "Mc", "Lv", "Ts", "Og"};

const char *element_symbol(int element)
{
    return SYMBOLS[element];
}

int element_of(const char *word, size_t length)
{
    size_t letters = 0;

    if (length > 0 && length <= 3 && strspn(word, "0123456789") == length) {
        const int number = (int)strtol(word, NULL, 10);
        return number <= LAST_ELEMENT ? number : 0;
    }
    while (letters < length && isalpha((unsigned char)word[letters])) {
        letters++;
    }
    for (int element = 1; element <= LAST_ELEMENT; element++) {
        if (strlen(SYMBOLS[element]) == letters &&
            strncasecmp(SYMBOLS[element], word, letters) == 0) {
            return element;
        }
    }
    return 0;
}

void molecule_add_atom(Molecule *molecule, Atom atom)
{
    if ((molecule->atoms & (molecule->atoms - 1)) == 0) {
        molecule->atom =
            memory_resize(molecule->atom, 2 * (size_t)molecule->atoms + 1, sizeof atom);
    }
    molecule->atom[molecule->atoms++] = atom;
}

void molecule_add_contraction(Molecule *molecule, const Contraction *contraction)
{
    const int count = molecule->contractions;

    if ((count & (count - 1)) == 0) {
        molecule->contraction =
            memory_resize(molecule->contraction, 2 * (size_t)count + 1, sizeof *contraction);
    }
    molecule->contraction[molecule->contractions++] = *contraction;
}

void molecule_free(Molecule *molecule)
{
    free(molecule->atom);
    free(molecule->contraction);
}

int molecule_electrons(const Molecule *molecule)
{
    int electrons = -molecule->charge;

    for (int k = 0; k < molecule->atoms; k++) {
        electrons += molecule->atom[k].element;
    }
    return electrons;
}

static double distance_between(const Atom *a, const Atom *b)
{
    const double d[3] = {a->at[0] - b->at[0], a->at[1] - b->at[1], a->at[2] - b->at[2]};
    return sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
}

double nuclear_energy(const Molecule *molecule)
{
    long double energy = 0;

    for (const Atom *a = molecule->atom; a < molecule->atom + molecule->atoms; a++) {
        for (const Atom *b = molecule->atom; b < a; b++) {
            energy += a->element * b->element / distance_between(a, b);
        }
    }
    return (double)energy;
}

static Status check_atom(const Molecule *molecule, const Atom *atom, bool has_functions,
                         const char *path)
{
    const double closest = 0.1 / BOHR_IN_ANGSTROM;
    const double farthest = 1e5;

    if (!(fabs(atom->at[0]) + fabs(atom->at[1]) + fabs(atom->at[2]) < farthest)) {
        return FAIL(STATUS_BAD_INPUT, "%s:%lld: this atom is over %g bohr from the origin", path,
                    (long long)atom->line, farthest);
    }
    for (const Atom *other = molecule->atom; other < atom; other++) {
        if (distance_between(atom, other) < closest) {
            return FAIL(
                STATUS_BAD_INPUT,
                "%s:%lld: this nucleus coincides with that of line %lld, to within 0.1 angstrom",
                path, (long long)atom->line, (long long)other->line);
        }
    }
    return has_functions
               ? STATUS_OK
               : FAIL(STATUS_BAD_INPUT, "%s:%lld: the basis %s has no functions for this %s atom",
                      path, (long long)atom->line,
                      molecule->basis[0] != '\0' ? molecule->basis : "section",
                      element_symbol(atom->element));
}

Status molecule_check(const Molecule *molecule, const char *path)
{
    const int electrons = molecule_electrons(molecule);
    bool *has_functions = memory_small((size_t)molecule->atoms, sizeof *has_functions);
    Status status = STATUS_OK;

    for (int k = 0; k < molecule->contractions; k++) {
        has_functions[molecule->contraction[k].atom] = true;
    }
    for (int k = 0; k < molecule->atoms && status == STATUS_OK; k++) {
        status = check_atom(molecule, &molecule->atom[k], has_functions[k], path);
    }
    free(has_functions);
    TRY(status);
    if (electrons < 2 || electrons % 2 != 0) {
        return FAIL(STATUS_BAD_INPUT,
                    "%s: with a charge of %d there are %d electrons; open shells are not supported",
                    path, molecule->charge, electrons);
    }
    return STATUS_OK;
}

static double cross_product(const double a[3], const double b[3], double product[3])
{
    for (int c = 0; c < 3; c++) {
        product[c] = a[(c + 1) % 3] * b[(c + 2) % 3] - a[(c + 2) % 3] * b[(c + 1) % 3];
    }
    return vector_length(product);
}

bool place_by_internals(const double *const from[3], double distance, double angle, double dihedral,
                        double at[3])
{
    double bond[3], before[3], normal[3], inward[3];

    for (int c = 0; c < 3; c++) {
        bond[c] = from[0][c] - from[1][c];
        before[c] = from[1][c] - from[2][c];
    }
    const double length = vector_length(bond);
    const double area = cross_product(before, bond, normal);
    const bool has_plane = area > 1e-8 * length * length;

    cross_product(normal, bond, inward);
    for (int c = 0; c < 3; c++) {
        const double aside =
            has_plane ? (cos(dihedral) * inward[c] / length + sin(dihedral) * normal[c]) / area : 0;
        at[c] = from[0][c] + distance * (sin(angle) * aside - cos(angle) * bond[c] / length);
    }
    return length > 0 && (has_plane || fabs(sin(angle)) < 1e-9);
}
