"""What the title of an .xyz file says is followed or refused; and so is a basis without a core."""

import pytest
from eri_tools import BOHR, CASES, WATER, hartree, write

ENERGY = CASES["h2o-sto-3g-5D7F"]["e_total"]
ROWS = [line.split() for line in WATER.read_text().splitlines()[2:]]


def xyz(title, form="{0} {1} {2} {3}", scale=1):
    rows = [form.format(row[0], *(float(x) * scale for x in row[1:])) for row in ROWS]
    return "\n".join(["3", title, *rows])


@pytest.mark.parametrize(
    "text",
    [
        xyz('Properties=species:S:1:masses:R:1:pos:R:3 pbc="F F F"', "{0} 1.5 {1} {2} {3}"),
        xyz("properties=pos:R:3:charge:R:1:species:S:1 energy=-2", "{1} {2} {3} -1 {0}"),
        xyz('Lattice="9 0 0 0 9 0 0 0 9" Properties=species:S:1:pos:R:3 pbc="F F F"'),
        xyz("units=bohr", scale=1 / BOHR),
        xyz("0 1"),
        xyz("A cell biologist's charge transfer study, spin 0, in angstrom and not bohr"),
    ],
    ids=range(6),
)
def test_the_same_water(eri, text):
    assert eri.verified(write(eri, "m.xyz", text))["values"]["total_energy"] == hartree(ENERGY)


@pytest.mark.parametrize(
    "title", ["charge=2 mult=1", "Charge: +2", "dication, charge 2+", "2 1", '# total_charge="2.0"']
)
def test_a_charge_in_the_title(eri, title):
    summary = eri.verified(write(eri, "m.xyz", xyz(title)))
    assert (summary["parameters"]["charge"], "8 electrons" in summary["plan"]["problem"]) == (
        2,
        True,
    )


def test_the_option_wins_over_the_title(eri):
    summary = eri.verified(write(eri, "m.xyz", xyz("charge=-2")), "--charge", 0)
    assert summary["values"]["total_energy"] == hartree(ENERGY)
    assert any("replaced the -2" in note for note in summary["notes"])


@pytest.mark.parametrize(
    ("title", "cause"),
    [
        ('Lattice="9 0 0 0 9 0 0 0 9"', "m.xyz:2: this is a periodic cell"),
        ('Lattice="9 0 0 0 9 0 0 0 9" pbc="F F T"', "periodic"),
        ("pbc=[True, False, False]", "periodic"),
        ("charge=0 multiplicity=3", "open shells"),
        ("0 3", "open shells"),
        ("charge=0.5", "whole number"),
        ("coordinates in Bohr", "units=bohr"),
        ("Properties=species:S:1:forces:R:3", "species and pos"),
        ("Properties=species:S", "name:type:columns"),
    ],
)
def test_titles_that_are_refused(eri, title, cause):
    assert cause in eri.refused(write(eri, "m.xyz", xyz(title)))


@pytest.mark.parametrize(("element", "tightest"), [("O", 2), ("Cl", 6), ("I", 9), ("Au", 500)])
def test_a_valence_basis_without_its_core_potential_is_refused(eri, element, tightest):
    shells = [f"{kind} 1 1.0\n{tightest / 3**k} 1.0\n" for kind in "SPD" for k in range(5)]
    basis = write(eri, "valence.gbs", f"{element} 0\n{''.join(shells)}****\n")
    message = eri.refused(
        write(eri, "m.xyz", f"{element} 0 0 0\n{element} 0 0 2"), "--basis", basis
    )
    assert f"1s core of this {element} atom" in message
