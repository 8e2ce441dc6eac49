"""Energies and Fock matrices against PySCF, and what must hold for any molecule."""

import json

import h5py
import numpy as np
import pytest
from conftest import seeds, slow
from eri_tools import BOHR, CASES, WATER, hartree, nuclear_energy, options_for, write

PARTS = ["one_electron", "coulomb", "exchange"]


def assert_probes(summary, case):
    values = summary["values"]
    assert [2 * values["coulomb_energy"], -4 * values["exchange_energy"]] == pytest.approx(
        [case["probe_tr_dj"], case["probe_tr_dk"]], rel=1e-9
    )


def assert_energies(summary, case):
    values = summary["values"]
    assert values["total_energy"] == hartree(case["e_total"])
    assert values["nuclear_energy"] == hartree(case["e_nuclear"], 1e-9)
    assert [values[f"{part}_energy"] for part in PARTS] == hartree(
        [case[f"e_{part}"] for part in PARTS], 1e-6
    )
    assert [values["homo"], values["lumo"]] == hartree([case["homo"], case["lumo"]], 1e-6)
    assert values["least_overlap"] == pytest.approx(case["min_overlap_eigenvalue"], rel=1e-4)
    assert values["functions"] == case["n_functions"]
    assert values["iterations"] <= 20


def cases_with_slow(*molecules):
    return [slow(name, when=name.split("-")[0] in molecules) for name in CASES]


@pytest.mark.parametrize("name", cases_with_slow("water8", "benzene", "hcl", "h2o2"))
def test_energies(eri, backend, name):
    assert_energies(eri.verified(*options_for(CASES[name])), CASES[name])


@pytest.mark.parametrize("name", cases_with_slow("water8"))
def test_probes(eri, backend, name):
    summary = eri.verified(*options_for(CASES[name]), "--density", "inverse-overlap")
    assert_probes(summary, CASES[name])


@pytest.mark.parametrize(
    ("name", "ranks", "matrices"),
    [
        ("h2-sto-3g-5D7F", 4, "scalapack"),
        ("h2o-cc-pvtz-6D10F", 3, "device"),
        slow("h2o2-def2-tzvpp-5D7F", 2, "scalapack"),
        ("oh_anion-aug-cc-pvdz-5D7F", 3, "scalapack"),
    ],
)
def test_several_ranks(eri, backend, name, ranks, matrices):
    summary = eri.verified(*options_for(CASES[name]), "--matrices", matrices, ranks=ranks)
    assert_energies(summary, CASES[name])


def test_the_plain_variant(eri, backend):
    case = CASES["h2o-cc-pvtz-6D10F"]
    options = [*options_for(case), "--density", "inverse-overlap", "--variant", "plain"]
    assert_probes(eri.verified(*options, ranks=2), case)


def stored_matrices(eri, *options, ranks=1):
    summary = eri.verified(*options, "--fields", ranks=ranks)
    with h5py.File(eri.folder / summary["parameters"]["output"]) as result:
        return summary, {name: field[()] for name, field in result["fields"].items()}


def test_the_stored_matrices_give_the_energy(eri, backend):
    case = CASES["h2o-cc-pvdz-5D7F"]
    _, m = stored_matrices(eri, *options_for(case), ranks=3)
    energy = np.sum(m["density"] * (m["core"] + m["coulomb"] / 2 - m["exchange"] / 4))
    energy += nuclear_energy(m["nuclei"][:, 0], m["nuclei"][:, 1:] * BOHR)
    assert energy == hartree(case["e_total"])


def random_job(rng, rotation):
    """Up to six helium atoms, some far apart, each with its own shells from s to f."""
    atoms = rng.integers(2, 7)
    at = rng.normal(size=(atoms, 3)) * rng.choice([0.8, 3], size=(atoms, 1)) @ rotation
    lines = ["# HF/Gen 5D 10F", "", "random", "", "0 1"]
    lines += [f"He {x:.15f} {y:.15f} {z:.15f}" for x, y, z in at] + [""]
    for atom in range(atoms):
        lines.append(f"{atom + 1} 0")
        for letter in ["S", *rng.choice(list("SPDF"), size=rng.integers(0, 4))]:
            exponents = 10 ** rng.uniform(-0.7, 1.5, size=rng.integers(1, 4))
            lines.append(f"{letter} {len(exponents)} 1.0")
            lines += [f"{exponent} {rng.uniform(0.2, 1)}" for exponent in exponents]
        lines.append("****")
    return "\n".join(lines)


@pytest.mark.parametrize("seed", seeds(6))
def test_random_shells_give_the_same_traces_when_turned_and_shared_out(eri, backend, seed):
    rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0]
    traces = []
    for turn, ranks in [(np.eye(3), 1), (rotation, 2 + seed % 2)]:
        job = write(eri, "random.gjf", random_job(np.random.default_rng(seed), turn))
        values = eri.verified(job, "--density", "inverse-overlap", ranks=ranks)["values"]
        traces.append([values[f"{part}_energy"] for part in PARTS])
    assert traces[0] == pytest.approx(traces[1], rel=1e-8)


def test_screening_skips_quartets_and_keeps_the_energy(eri, backend):
    runs = [
        eri.verified("--waters", 4, "--basis", "6-31G", "--screen", screen)
        for screen in (1e-16, 1e-11)
    ]
    tight, loose = (run["values"] for run in runs)
    assert loose["screened_fraction"] > tight["screened_fraction"] + 0.02
    assert loose["total_energy"] == hartree(tight["total_energy"])
    assert sum(row["quartets"] for row in runs[1]["tables"]["classes"]) == loose["quartets"]


@pytest.mark.parametrize("ranks", [1, 3])
def test_with_no_screening_each_unique_quartet_is_taken_once(eri, backend, ranks):
    values = eri.verified(
        WATER, "--basis", "cc-pVTZ", "--screen", 0, "--density", "inverse-overlap", ranks=ranks
    )["values"]
    pairs = 22 * 23 // 2
    assert values["quartets"] == pairs * (pairs + 1) // 2


def test_molecules_far_apart_add_up(eri, backend):
    far = 5000 * BOHR
    name = write(eri, "two.xyz", f"H 0 0 0\nH 0 0 0.74\nH {far} 0 0\nH {far} 0.74 0\n")
    energy = eri.verified(name)["values"]["total_energy"]
    assert energy == hartree(2 * CASES["h2-sto-3g-5D7F"]["e_total"])


def test_dependent_functions_are_removed(eri, backend):
    atoms = WATER.read_text().split("\n", 2)[2]
    job = f"# HF/Gen\n\nwater\n\n0 1\n{atoms}\nH O 0\n6-31G\n****\nO 0\n6-31G\n****\n"
    summary = eri.verified(write(eri, "twice.gjf", job))
    assert summary["values"]["total_energy"] == hartree(CASES["h2o-6-31g-5D7F"]["e_total"])
    assert "9 linearly dependent" in json.dumps(summary["notes"])


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_tiny_case_gives_its_stored_energy(eri, backend, ranks):
    summary = eri.verified("tiny", ranks=ranks)
    assert "stored_total_energy" in [check["name"] for check in summary["checks"]]


def test_an_scf_that_does_not_converge_fails(eri, backend):
    assert "not converged" in eri.refused("tiny", "--max-iterations", 4, status=1, ranks=2)


@pytest.mark.parametrize("ranks", [1, 2])
def test_an_injected_fault_fails_the_run(eri, backend, ranks):
    outcome = eri.run("tiny", "--inject-fault", "--json", ranks=ranks)
    assert (outcome.status, outcome.summary["fom"]) == (1, None)
    assert outcome.failed_checks >= {"all_exchange", "repetitions"}


def test_memory_grows_as_the_square_of_the_basis(eri):
    def planned(waters):
        outcome = eri.run("--waters", waters, "--basis", "def2-SVP", "--dry-run", "--json")
        return outcome.summary["plan"]["device_bytes"]

    assert planned(400) / planned(100) < 4**2 * 1.1
    assert "the limits are" in eri.refused("--waters", 2000, "--basis", "def2-SVP")
