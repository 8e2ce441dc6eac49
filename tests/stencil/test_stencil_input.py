"""Options, files of wells, and cube files."""

import re

import numpy as np
import pytest
from stencil_tools import BOHR, case_named, cube_text, options_of, run_for_fields

WELLS = "1.0 0.7 0.4 0.45 0.35\n-0.5 0.9 0.6 0.55 0.62\n"
POISSON = ["--task", "poisson", "--cell", 6, "--grid", 8]


def energy_of(stencil, text):
    (stencil.folder / "w.txt").write_bytes(text.encode())
    return stencil.verified(*POISSON, "--wells", "w.txt")["values"]["hartree_energy"]


def test_wells_as_people_save_them(stencil):
    clean = energy_of(stencil, WELLS)
    for text in [
        "\ufeff" + WELLS.replace("\n", "\r\n\r\n").replace(" ", "\t"),
        "2 charges in a box\nAmplitude,Sigma,X,Y,Z\n" + WELLS.replace(" ", ","),
        "# x y z sigma (bohr) amplitude\n0.4 0.45 0.35 7D-1 1 # first\n.6 .55 .62 .9 -5d-1",
        "atom;x;y;z;sigma;amplitude\nC;0.4;0.45;0.35;0.7;1\nO;0.6;0.55;0.62;0.9;-0.5\n",
        ",x,y,z,sigma,amplitude\n0,0.4,0.45,0.35,0.7,1\n1,0.6,0.55,0.62,0.9,-0.5\n",
        "sigma height x y z\n0.7 1 0.4 0.45 0.35\n0.9 -0.5 0.6 0.55 0.62\n",
    ]:
        assert energy_of(stencil, text) == clean


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("only a title\n", "has no row"),
        (WELLS + "1 0.7 0.4 0.4\n", "w.txt:3: 4 columns"),
        ("1 0.7 0.4 0.4 O.5\n", "w.txt:1: 'O.5' in column 5"),
        ("1,0 0,7 0,4 0,4 0,5\n", "write decimals with a point"),
        ("amplitude fwhm x y z\n" + WELLS, "no column is named sigma"),
        ("amplitude(eV) sigma x y z\n" + WELLS, "is in 'ev'"),
        ("amplitude sigma x[bohr] y[bohr] z[bohr]\n" + WELLS, "fractions of the cell"),
        ("widths in angstrom\n" + WELLS, "gives 'angstrom' as a unit"),
        ("1 0 0.4 0.4 0.5\n", "sigma must be"),
        ("1 0.7 3.4 0.4 0.5\n", "fractions of the cell"),
        ("nan 0.7 0.4 0.4 0.5\n", "not a finite number"),
    ],
)
def test_bad_wells(stencil, text, expected):
    (stencil.folder / "w.txt").write_text(text)
    assert expected in stencil.refused(*POISSON, "--wells", "w.txt")


def test_a_cube_as_the_potential(stencil, backend):
    case = case_named("eigen_wells_bloch")
    options = ["--task", "eigen", "--bands", 10]
    loose = [*options, *options_of(case, stencil.folder), "--tolerance", 10]
    potential = run_for_fields(stencil, *loose)[1]["potential"]
    (stencil.folder / "v.cube").write_text(cube_text(potential, case["grid"]["cell"]))
    values = stencil.verified("v.cube", *options, "--kpoint", "0.25,-0.125,0.3", ranks=2)["values"]
    assert values["eigenvalues"] == pytest.approx(case["eigenvalues"], abs=1e-9)


CHARGE = np.random.default_rng(1).normal(size=(5, 4, 7))
CELL = [[3, 0, 0], [1, 2.5, 0], [0.2, 0.3, 4]]
CUBE = cube_text(CHARGE, CELL)


def test_cubes_as_programs_write_them(stencil):
    def solve(text):
        (stencil.folder / "c.cube").write_bytes(text.encode())
        summary, fields = run_for_fields(stencil, "c.cube", "--task", "poisson")
        assert fields["charge"] == pytest.approx(CHARGE - CHARGE.mean(), abs=1e-14)
        return summary["values"]["hartree_energy"]

    clean = solve(CUBE)
    for text in [
        cube_text(CHARGE, CELL, unit=BOHR),
        cube_text(CHARGE, CELL, orbital=True),
        CUBE.replace("E", "D").replace("\n", "\r\n\r\n").replace(" ", "\t"),
        "\n\n" + CUBE.split("\n", 2)[2].replace("0.0 0.0 0.0\n", "0.0 0.0 0.0 1\n", 1),
        CUBE.replace("E+00", "+000").replace("E-01", "-001"),
        re.sub(r"(E[-+]\d+) +-", r"\1-", CUBE),
        re.sub(r"E([-+])(\d+) +-", r"\g<1>0\2-", CUBE),
        CUBE.replace("A potential", "5 4 7 1").replace("3 nested loops", "# made by hand"),
    ]:
        assert solve(text) == pytest.approx(clean, rel=1e-12)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CUBE[:-60], "ends before the last point"),
        (CUBE + "1.0\n", "follows the last of 5 x 4 x 7"),
        (CUBE.replace("\n5 ", "\n5000 "), "too short for its"),
        (CUBE.replace("\n4 ", "\n-4 "), "c.cube:5: this axis is in angstrom"),
        (CUBE.replace("1 0.0 0.0 0.0", "1 0.0 0.0 0.0 4"), "4 values at each point"),
        (cube_text(CHARGE, CELL, orbital=True).replace("\n1 5\n", "\n2 5 6\n"), "2 values at each"),
        (CUBE.rsplit("\n", 2)[0] + "\nNaN\n", "'NaN' is not a finite number"),
        (cube_text(CHARGE, [[3, 0, 0], [3, 0, 0], [0, 0, 4]]), "the cell is flat"),
        (WELLS, "ends before the atom count"),
        (CUBE.split("\n", 2)[2], "two lines of title"),
    ],
    ids=range(10),
)
def test_bad_cubes(stencil, text, expected):
    (stencil.folder / "c.cube").write_text(text)
    assert expected in stencil.refused("c.cube", "--task", "poisson")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--grid", "8,8"], "grid needs three numbers"),
        (["--grid", "8,,8"], "grid must be a number"),
        (["--grid", "8,8.5,8"], "whole numbers"),
        (["--cell", "1,2,3,4"], "three lengths in bohr, or nine"),
        (["--cell", "5,0,5"], "spacing along axis 2"),
        (["--cell", "9,0,0,90,1,0,0,0,9", "--grid", 16], "too skew"),
        (["--periodic", "1,0,1", "--kpoint", "0,0.5,0"], "not periodic"),
        (["--grid", 4, "--bands", 65], "cannot hold 65 bands"),
        (["--projector-count", 5], "4, 13 or 18"),
        (["--projectors", "1,2,3"], "sigma,cutoff,D0,D1,Q0,Q1"),
        (["--projectors", "0.6,2,1,1,-1,0"], "Q must be above -1"),
        (["--cell", 8, "--projectors", "0.6,2,1,1,0,0"], "there are none"),
        (["--cell", 8, "--task", "poisson"], "there is no charge"),
        (["--tolerance", 1e-6], "belongs to the task eigen|poisson"),
        (["--domains", "2,1,1"], "need 2 ranks"),
        (["--domains", "20,1,1", "--dry-run", "--ranks", 20], "too thin"),
        (["--task", "poisson", "--variant", "gpaw", "--grid", 15], "needs even grid sizes"),
        (["--task", "apply", "--operator", "precondition", "--grid", 18], "multiples of 4"),
        (["tiny", "--cube", "c.cube"], "has its own grid"),
    ],
)
def test_bad_usage(stencil, arguments, expected):
    assert expected in stencil.refused(*arguments)
    assert not list(stencil.folder.iterdir())


def test_an_overlap_that_is_not_positive_is_refused_on_all_ranks(stencil):
    options = ["tiny", "--projectors", "2,4,1,1,-0.9,-0.9", "--domains", "1,1,2"]
    assert "not positive definite" in stencil.refused(*options, ranks=3)


def test_lists_in_any_spelling_are_the_same_case(stencil):
    for grid in ("20x24x28", "20, 24, 28", "2D1 24 28"):
        assert stencil.run("tiny", "--grid", grid, "--dry-run", "--json").summary["case"] == "tiny"


def test_own_wells_or_an_own_cell_replace_the_structure(stencil):
    (stencil.folder / "w.txt").write_text(WELLS)
    for options, expected in [
        ([], "27 wells with projectors"),
        (["--wells", "w.txt"], "2 wells"),
        (["--cell", 9], "0 wells"),
    ]:
        assert (
            stencil.run(*options, "--dry-run", "--json")
            .summary["plan"]["problem"]
            .endswith(expected)
        )
