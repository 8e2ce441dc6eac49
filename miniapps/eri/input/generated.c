/* The geometries of the frozen cases, from standard bond lengths and angles. */
#include "eri/input/molecule.h"

#include "base/random.h"

#include <math.h>

enum { HYDROGEN = 1, CARBON = 6, NITROGEN = 7, OXYGEN = 8 };

/* Lengths are in angstrom, and angles in degrees. */
static Atom add_bonded(Molecule *molecule, int element, Atom a, double distance, Atom b,
                       double angle, Atom c, double dihedral)
{
    Atom atom = {.element = element, .line = molecule->atoms + 1};

    place_by_internals((const double *[]){a.at, b.at, c.at}, distance / BOHR_IN_ANGSTROM,
                       angle * M_PI / 180, dihedral * M_PI / 180, atom.at);
    molecule_add_atom(molecule, atom);
    return atom;
}

/* On a cubic lattice at the density of the liquid. Each points its hydrogens roughly at two
 * neighbours, always on the same sides, so that no two hydrogens meet. */
void generate_waters(int count, Molecule *molecule)
{
    const double spacing = 3.1 / BOHR_IN_ANGSTROM;
    int side = 1;

    while (side * side * side < count) {
        side++;
    }
    for (int k = 0; k < count; k++) {
        const Uniforms random = random_uniforms(1, (uint64_t)k, 0);
        const int site[3] = {k % side, k / side % side, k / (side * side)};
        const int first = (site[0] + site[1] + site[2]) % 3;
        Atom oxygen = {.element = OXYGEN, .line = molecule->atoms + 1};
        for (int c = 0; c < 3; c++) {
            oxygen.at[c] = spacing * (site[c] + 0.08 * (random.value[c] - 0.5));
        }
        Atom towards = oxygen, aside = oxygen;
        towards.at[first] += spacing;
        aside.at[(first + 1) % 3] += spacing;
        molecule_add_atom(molecule, oxygen);
        const Atom hydrogen = add_bonded(molecule, HYDROGEN, oxygen, 0.9572, towards, 8, aside,
                                         150 + 60 * random.value[3]);
        add_bonded(molecule, HYDROGEN, oxygen, 0.9572, hydrogen, 104.52, aside,
                   20 * (random.value[3] - 0.5));
    }
}

/* NH2-CH2-CO-(NH-CH2-CO)...-OH, as a beta strand. */
void generate_glycines(int count, Molecule *molecule)
{
    const double phi = -139, psi = 135;
    Atom alpha = {.at = {-2.5, 2.5, 0}}, carbon = {.at = {-2.5, 0, 0}}; /* of the residue before */
    Atom nitrogen = {.element = NITROGEN, .line = 1};

    molecule_add_atom(molecule, nitrogen);
    add_bonded(molecule, HYDROGEN, nitrogen, 1.01, carbon, 5, alpha, 90);
    for (int k = 0; k < count; k++) {
        add_bonded(molecule, HYDROGEN, nitrogen, 1.01, carbon, 119, alpha, 0);
        const Atom next_alpha =
            add_bonded(molecule, CARBON, nitrogen, 1.45, carbon, 121.7, alpha, 180);
        add_bonded(molecule, HYDROGEN, next_alpha, 1.09, nitrogen, 109.5, carbon, phi + 121);
        add_bonded(molecule, HYDROGEN, next_alpha, 1.09, nitrogen, 109.5, carbon, phi - 121);
        carbon = add_bonded(molecule, CARBON, next_alpha, 1.52, nitrogen, 111, carbon, phi);
        alpha = next_alpha;
        add_bonded(molecule, OXYGEN, carbon, 1.23, alpha, 120.5, nitrogen, psi + 180);
        nitrogen = add_bonded(molecule, k + 1 < count ? NITROGEN : OXYGEN, carbon, 1.33, alpha,
                              116.2, nitrogen, psi);
    }
    add_bonded(molecule, HYDROGEN, nitrogen, 0.97, carbon, 107, alpha, 180);
}
