"""Reference values for assay-eri, and ways to write its input."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

DATA = ROOT / "tests" / "eri" / "data"
BASIS = ROOT / "inputs" / "eri" / "basis"
RHF = json.loads((DATA / "reference.json").read_text())["rhf"]
WATER = DATA / "molecules" / "h2o.xyz"
BOHR = 0.52917721092


def name_of(case):
    return f"{Path(case['geometry']).stem}-{Path(case['basis']).stem}-{case['d']}{case['f']}"


CASES = {name_of(case): case for case in RHF}


def options_for(case):
    return [
        DATA / case["geometry"],
        *("--basis", BASIS.parent / case["basis"], "--charge", case["charge"]),
        *("--d-shells", "pure" if case["d"] == "5D" else "cartesian"),
        *("--f-shells", "pure" if case["f"] == "7F" else "cartesian"),
    ]


def hartree(energy, within=1e-8):
    return pytest.approx(energy, rel=0, abs=within)


def nuclear_energy(charges, angstroms):
    at = np.asarray(angstroms) / BOHR
    first, second = np.triu_indices(len(at), 1)
    products = np.asarray(charges)[first] * np.asarray(charges)[second]
    return np.sum(products / np.linalg.norm(at[first] - at[second], axis=1))


def write(program, name, text):
    path = program.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return name
