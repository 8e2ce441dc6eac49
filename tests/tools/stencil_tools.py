"""GPAW's reference cases, as options of assay-stencil."""

import json

import h5py
import numpy as np
from conftest import ROOT

BOHR = 0.529177210903
CASES = json.loads((ROOT / "tests" / "stencil" / "data" / "reference.json").read_text())["cases"]


def cases_of(*kinds):
    return [case for case in CASES if case["kind"] in kinds]


def case_named(name):
    return next(case for case in CASES if case["name"] == name)


def listed(numbers):
    return ",".join(str(number) for number in np.ravel(numbers).tolist())


def write_wells(folder, gaussians):
    rows = [[well["amplitude"], well["sigma"], *well["centre"]] for well in gaussians]
    np.savetxt(folder / "wells.txt", rows)
    return folder / "wells.txt"


def options_of(case, folder):
    grid = case["grid"]
    options = ["--grid", listed(grid["N"]), "--cell", listed(grid["cell"])]
    options += ["--periodic", listed(grid["periodic"])]
    if grid["k"] is not None:
        options += ["--kpoint", listed(grid["k"])]
    for key in ("radius", "width", "sweeps", "seed"):
        if key in case:
            options += [f"--{key}", case[key]]
    if "gaussians" in case:
        options += ["--wells", write_wells(folder, case["gaussians"])]
    if "omega" in case:
        options += ["--harmonic", listed(case["omega"])]
    if "projectors" in case:
        shape = case["projectors"]
        options += [
            "--projectors",
            listed([shape["sigma"], shape["cutoff"], *shape["D"], *shape["Q"]]),
        ]
    return options


def run_for_fields(program, *arguments, **options):
    """The summary, and the fields by name."""
    summary = program.verified(*arguments, "--fields", **options)
    path = program.folder / summary["parameters"]["output"]
    with h5py.File(path) as result:
        fields = {name: field[()] for name, field in result["fields"].items()}
    path.unlink()
    return summary, fields


def noise(shape, seed):
    i, j, k = np.indices(shape)
    quadratic = 31 * i * i + 57 * j * j + 83 * k * k + 11 * i * j + 17 * j * k + 23 * i * k
    return (quadratic + seed * (i + 2 * j + 3 * k + 5)) % 1009 / 1009.0 - 0.5


def assert_matches(field, summary, tolerance):
    """Against GPAW's norm, projection and samples. A wall's points are stored as zeros."""

    def number(value):
        return complex(*value) if isinstance(value, list) else value

    norm, largest = summary["l2"], summary["max_abs"]
    probe = np.sum(field * noise(field.shape, 777))
    assert abs(np.linalg.norm(field) - norm) <= tolerance * norm
    assert abs(np.abs(field).max() - largest) <= tolerance * largest
    assert abs(probe - number(summary["probe"])) <= tolerance * norm
    for sample in summary["samples"]:
        assert abs(field[tuple(sample["index"])] - number(sample["value"])) <= tolerance * largest


def cube_text(values, cell, unit=1.0, orbital=False):
    sign = 1 if unit == 1 else -1
    lines = ["A potential", "3 nested loops", f"{-1 if orbital else 1} 0.0 0.0 0.0"]
    for size, vector in zip(values.shape, cell, strict=True):
        lines.append(f"{sign * size} " + " ".join(f"{x * unit / size:.16f}" for x in vector))
    lines += ["8 8.0 1.0 2.0 3.0", *(["1 5"] if orbital else [])]
    for row in values.reshape(-1, values.shape[2]):
        lines += [" ".join(f"{x:.16E}" for x in row[k : k + 6]) for k in range(0, row.size, 6)]
    return "\n".join(lines) + "\n"
