"""Gaussian jobs, .xyz files and basis sets, as chemists write them."""

import json

import numpy as np
import pytest
from eri_tools import BASIS, BOHR, CASES, WATER, hartree, nuclear_energy, write

MINIMAL = CASES["h2o-sto-3g-5D7F"]["e_total"]
ATOMS = WATER.read_text().split("\n", 2)[2].strip()
IN_BOHR = f"O 0 0 0\nH 0 0 {0.9572 / BOHR}\nH {0.9266272065 / BOHR} 0 {-0.2399872084 / BOHR}"


def job(route="#", atoms=ATOMS, rest="", charge="0 1"):
    return f"{route}\n\nwater\n\n{charge}\n{atoms}\n\n{rest}"


def run(eri, text, name="job.gjf", options=()):
    return eri.verified(write(eri, name, text), *options)


def energy_of(eri, text, **more):
    return run(eri, text, **more)["values"]["total_energy"]


WATERS = {
    "empty route": job(),
    "link 0": '%Chk="a b.chk"\n%NProcShared=8\n%mem=1GB\n' + job("#P RHF/STO-3G SP"),
    "route of lines": job("# hf\nsto-3g, SCF = Tight\nNoSymm Pop=(Full, NO) Guess=Huckel Test"),
    "four words of route": job("#T HF STO-3G Test\nNoSymm 5D 7F SP"),
    "windows": "\ufeff" + job().replace("\n", "\r\n"),
    "no last blank": job().rstrip(),
    "commas and slashes": job(
        atoms="O,0,0,0\nH/0/0/.9572\nh\t.9266272065,\t0., -2.399872084D-1", charge="0, 1"
    ),
    "comments": "! first\n" + job("# HF ! and no more", atoms="! none\n" + ATOMS + " ! last"),
    "long title": job().replace("water", "two lines\nof title"),
    "labels": job(atoms=ATOMS.replace("O ", "O1(Iso=18) ").replace("H ", "H22-HW-0.4 ")),
    "atomic numbers": job(atoms=ATOMS.replace("O ", "8 ").replace("H ", "1 ")),
    "freeze codes": job(atoms=ATOMS.replace("O ", "O -1 ").replace("H ", "H 0 ")),
    "bohr": job("# Units=AU", IN_BOHR),
    "connectivity": job("# geom=connectivity", rest="1 2 1.0 3 1.0\n2\n3\n\n"),
    "z-matrix": job(atoms="O\nH 1 0.9572\nH 1 0.9572 2 104.52"),
    "variables": job(atoms="O1\nH2 O1 r\nH3 o1 R H2 a", rest="r=0.9572\nA 104.52"),
    "headings": job(atoms="O\nH 1 r\nH 1 r 2 a\nVariables:\nr = 0.9572\nConstants:\na= 104.52"),
    "constants apart": job(atoms="O\nH 1 r\nH 1 r 2 a", rest="r 0.9572\n\na 104.52\n\n"),
    "dummies": job(
        atoms="X\nO 1 1.\nX2 2 1. 1 90.\nH 2 r 1 a 3 d 0\nH 2 r 1 a 3 -d 0",
        rest="r .9572\na 52.26\nd 90.",
    ),
    "gen by name": job("# HF/Gen", rest="****\nH O -Cl 0\nSTO-3G\n****\n"),
    "gen by number": job("# HF/Gen", rest="1 3 0\nsto-3g\n****\n2 0\nSTO-3G\n****"),
    "gen after the rest": job(
        "# HF/Gen Geom=Connectivity",
        "O\nH 1 r\nH 1 r 2 104.52",
        "r=0.9572\n\n1 2 1.0\n2\n3\n\nH O 0\nSTO-3G\n****\n",
    ),
    "gen included": job("# HF/Gen", rest=f"@{BASIS / 'sto-3g.gbs'}/N\n"),
}


@pytest.mark.parametrize("way", WATERS)
def test_ways_to_write_a_job(eri, way):
    assert energy_of(eri, WATERS[way]) == hartree(MINIMAL)


@pytest.mark.parametrize(
    "text",
    [
        ATOMS,
        "\ufeff 3\r\n\r\n" + ATOMS.replace("\n", "\r\n") + "\r\n\r\n",
        "3\n1 2 3 4 is a title\n" + ATOMS,
        "3\nwater\n" + "\n".join(",".join(line.lower().split()) for line in ATOMS.splitlines()),
        "3\nwith forces\n" + ATOMS.replace("\n", "\t0.1 0.2 0.3\n").replace("O", "8"),
    ],
)
def test_ways_to_write_coordinates(eri, text):
    assert energy_of(eri, text, name="water.XYZ") == hartree(MINIMAL)


def test_includes_are_relative_to_the_job(eri):
    write(eri, "jobs/atoms.inc", ATOMS + "\n\n")
    write(eri, "jobs/own.gbs", (BASIS / "sto-3g.gbs").read_text())
    assert energy_of(
        eri, job("# HF/Gen", "@atoms.inc", "@own.gbs /N\n"), name="jobs/water.com"
    ) == hartree(MINIMAL)


@pytest.mark.parametrize("seed", range(4))
def test_a_z_matrix_line_follows_the_usual_sign_of_a_dihedral(eri, seed):
    at = np.random.default_rng(seed).normal(size=(5, 3)) * 1.5
    bond, axis, last = at[4] - at[0], at[1] - at[0], at[2] - at[1]
    angle = np.arccos(bond @ axis / np.linalg.norm(bond) / np.linalg.norm(axis))
    dihedral = np.arctan2(
        np.linalg.norm(axis) * -bond @ np.cross(axis, last),
        np.cross(-bond, axis) @ np.cross(axis, last),
    )
    atoms = "".join(f"He {x} {y} {z}\n" for x, y, z in at[:4])
    atoms += f"He 1 {np.linalg.norm(bond)} 2 {np.degrees(angle)} 3 {np.degrees(dihedral)}"
    assert run(eri, job(atoms=atoms))["values"]["nuclear_energy"] == hartree(
        nuclear_energy([2] * 5, at)
    )


@pytest.mark.parametrize(
    ("route", "rest", "forms", "energy"),
    [
        ("HF/6-31G(d)", "", "6D 7F", CASES["h2o-6-31g_d-6D7F"]["e_total"]),
        ("HF/6-31G* 5D", "", "5D 7F", CASES["h2o-6-31g_d-5D7F"]["e_total"]),
        ("HF/Gen", "H O 0\n6-31G*\n****\n", "5D 7F", CASES["h2o-6-31g_d-5D7F"]["e_total"]),
        ("HF/cc-pVDZ", "", "5D 7F", CASES["h2o-cc-pvdz-5D7F"]["e_total"]),
        ("HF/cc-pVTZ 6D 10F", "", "6D 10F", CASES["h2o-cc-pvtz-6D10F"]["e_total"]),
        # These three are from PySCF 2.15.
        ("HF/3-21G", "", "6D 7F", -75.5853917861),
        ("HF/6-31G(d,p)", "", "6D 7F", -76.0231634137),
        (
            "HF/Gen",
            "H 0\nSTO-3G\n****\nO 0\n6-31G\nD 1 1.10\n 0.8D0 1.0\n****\n",
            "5D 7F",
            -75.9852562953,
        ),
    ],
)
def test_basis_sets_follow_gaussians_rules(eri, route, rest, forms, energy):
    summary = run(eri, job(f"# {route}", rest=rest))
    assert summary["values"]["total_energy"] == hartree(energy)
    assert forms in summary["plan"]["problem"]


def test_the_basis_option_replaces_a_gen_section(eri):
    text = job("# HF/Gen", rest="H O 0\n6-31G\n****\n")
    assert energy_of(eri, text, options=["--basis", "STO-3G"]) == hartree(MINIMAL)


def test_gaussians_name_for_a_def2_set(eri):
    case = CASES["h2s-def2-svp-5D7F"]
    atoms = (WATER.parent / "h2s.xyz").read_text().split("\n", 2)[2].strip()
    assert energy_of(eri, job("# HF/Def2SVP", atoms)) == hartree(case["e_total"])


@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        (job("# MP2/STO-3G"), "mp2"),
        (job("# HF Opt=Tight Freq"), "opt=tight, freq"),
        (job("# Opt=ModRedundant", rest="B 1 2 F\nA 2 1 3 S 4 5.0\n"), "opt=modredundant"),
        (job("# Polar", rest="500nm\n"), "polar"),
        (job(rest="--Link1--\n# B3LYP Geom=AllCheck\n"), "after --Link1--"),
    ],
)
def test_a_job_that_goes_on_says_what_was_not_done(eri, text, left_out):
    summary = run(eri, text)
    assert summary["values"]["total_energy"] == hartree(MINIMAL)
    assert any(
        "only the Hartree-Fock SCF" in note and left_out in note for note in summary["notes"]
    )


def test_what_has_no_effect_is_listed(eri):
    notes = json.dumps(run(eri, "%Mem=2GB\n" + job("# NoSymm Pop=Full"))["notes"])
    assert "without effect here: %Mem=2GB, nosymm, pop=full" in notes


GEN = "# HF/Gen"
CORE_POTENTIAL = "H O 0\nSTO-3G\n****\n\nO 0\nO-ECP 1 2\nf potential\n1\n2 1.0 0.0\n"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (job("# B3LYP/6-31G*"), 1, "DFT"),
        (job("# HF\nSCRF=(PCM, Solvent=Water)"), 2, "solvent"),
        (job("# UHF"), 1, "open-shell"),
        (job(charge="0 3"), 5, "open shells"),
        (job("# HF/cc-pVQZ"), 1, "g shells"),
        (job("# HF/Def2SVPP"), 1, "not shipped"),
        (job("# HF/LANL2DZ"), 1, "core potentials"),
        (job("# HF/STO-3G 6-31G"), 1, "second basis"),
        (job("# Geom=AllCheck"), 1, "checkpoint"),
        (job("# Field=X+10"), 1, "unknown keyword"),
        (job("# Guess=Alter"), 1, "might change the energy"),
        (job("# Int=DKH"), 1, "might change the energy"),
        (job(atoms=ATOMS + "\nHe 0 0 0.01"), 9, "coincides with that of line 6"),
        (job(atoms=ATOMS + "\nKr 0 0 5"), 9, "no functions"),
        (job(atoms=ATOMS + "\nHe-Bq 0 0 5"), 9, "ghost"),
        (job(atoms=ATOMS + "\nQq 0 0 5"), 9, "not an element"),
        (job(atoms=ATOMS + "\n\nHe 0 0 5"), 10, "follows the end"),
        (job("# Opt", atoms=ATOMS + "\n\n2 0.0 0.0 5.0"), 10, "follows the end"),
        (job(atoms="O\nH 1 r\nH 1 r 2 a", rest="r=1"), 8, "'a' is neither"),
        (job(atoms="O\nH 1 1.\nH 3 1. 2 100."), 8, "earlier atom"),
        (job(atoms="O\nH 1 1.\nH 1 1. 2 180.\nHe 1 2. 2 90. 3 0."), 9, "not in a line"),
        (job(GEN), 10, "no basis"),
        (job(GEN, rest="O 0\nSTO-3G\n****\n"), 7, "no functions"),
        (job(GEN, rest="H O 0\nSTO-3G\nG 1 1.0\n1.0 1.0\n****\n"), 12, "g shells"),
        (job(GEN, rest="H O 0\nS 2 1.0\n1.0 1.0\n****\n"), 13, "an exponent and 1 coefficient"),
        (job(GEN, rest=CORE_POTENTIAL), 14, "core potential"),
        (job("# Geom=Connectivity", ATOMS + "\n\nHe 1 3. 2 90. 3 90."), 10, "follows the end"),
        (job(GEN, rest="@absent.gbs\n"), 10, "absent.gbs"),
        (job(atoms="@job.gjf"), 6, "include itself"),
        (ATOMS, 1, "expected the route"),
    ],
)
def test_a_different_question_is_refused_with_its_line(eri, text, line, cause):
    message = eri.refused(write(eri, "job.gjf", text))
    assert f"job.gjf:{line}: " in message
    assert cause in message


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("4\nwater\n" + ATOMS, [], "promises 4 atoms, and has 3"),
        (f"3\none\n{ATOMS}\n3\ntwo\n{ATOMS}", [], "only one geometry"),
        (ATOMS.replace("0.9572000000", "nan"), [], "water.xyz:2"),
        ("", [], "no line with an element"),
        (ATOMS, ["--charge", 1], "9 electrons"),
        (ATOMS, ["--charge", -6], "cannot hold 16 electrons"),
        (ATOMS, ["--basis", "core.gbs"], "core potential"),
        (ATOMS, ["--basis", "6-311G"], "not shipped"),
        (ATOMS, ["--waters", 2], "one of a file"),
    ],
)
def test_bad_coordinates_and_options_are_refused(eri, text, options, cause):
    write(eri, "core.gbs", CORE_POTENTIAL)
    assert cause in eri.refused(write(eri, "water.xyz", text), *options, ranks=2)


def test_a_generated_molecule_needs_no_case(eri):
    problem = eri.verified("--glycines", 1)["plan"]["problem"]
    assert "10 atoms, charge 0, 40 electrons, 30 functions" in problem
