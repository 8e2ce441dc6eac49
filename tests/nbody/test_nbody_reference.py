"""assay-nbody against sums in long double and orbits from REBOUND; see data/README.md."""

import numpy as np
import pytest
from conftest import slow
from nbody_tools import DATA, FIELD_NAMES, REFERENCE, read_fields

# What a correct program reaches; the tests allow three times as much.
MARGIN = 3
FORCE_ERROR = {"double": 3e-15, "mixed": 2e-7}
POSITION_AND_ENERGY_ERROR = {
    "plummer256": {0.02: (1.9e-06, 2.7e-07), 0.00125: (1.7e-09, 4.3e-10)},
    "plummer1024": {0.02: (6.1e-09, 8.5e-09), 0.00125: (2.2e-11, 1.6e-11)},
    "unequal512": {0.02: (1.1e-08, 8.9e-08), 0.00125: (4.8e-11, 5.6e-11)},
    "binary256": {0.02: (1.1e-06, 3.7e-06), 0.00125: (1.2e-09, 3.8e-09)},
    "offset256": {0.02: (9.4e-08, 1.5e-08), 0.00125: (4.0e-10, 3.0e-11)},
    "degenerate67": {0.02: (2.1e-07, 7.5e-08), 0.00125: (9.1e-10, 2.4e-10)},
    "figure8": {0.02: (2.8e-05, 3.4e-06), 0.00125: (5.3e-08, 4.0e-09)},
    "kepler_e09": {0.02: (4.3e-04, 4.3e-05), 0.00125: (2.9e-07, 4.5e-08)},
}
FORCE_SETS = [
    pytest.param(name, forces, id=f"{name}-eps{forces['eps']}")
    for name, case in REFERENCE.items()
    for forces in case["forces"]
]


def check_forces(nbody, name, expected, precision, order, ranks):
    summary = nbody.verified(
        *(DATA / REFERENCE[name]["file"], "--task", "forces", "--fields"),
        *("--eps", expected["eps"], "--precision", precision, "--order", order),
        ranks=ranks,
    )
    fields = read_fields(summary, nbody.folder)
    allowed = MARGIN * FORCE_ERROR[precision]
    assert summary["values"]["kinetic_energy"] == pytest.approx(expected["kinetic"], rel=1e-14)
    assert summary["values"]["potential_energy"] == pytest.approx(
        expected["potential"], rel=allowed
    )
    for particle in expected["particles"]:
        for quantity in ["pot", "acc", "jerk", "snap"][: order // 2 + 1]:
            found = fields[FIELD_NAMES[quantity]][particle["index"]]
            scale = particle.get(f"{quantity}_scale", abs(particle["pot"]))
            assert np.linalg.norm(found - particle[quantity]) <= allowed * scale, quantity


@pytest.mark.parametrize("ranks", [1, slow(2), 3])
@pytest.mark.parametrize(("name", "expected"), FORCE_SETS)
def test_forces(nbody, backend, name, expected, ranks):
    check_forces(nbody, name, expected, "double", 4, ranks)


@pytest.mark.parametrize(("precision", "order", "ranks"), [("mixed", 4, 1), ("double", 6, 2)])
@pytest.mark.parametrize(("name", "expected"), FORCE_SETS)
def test_forces_of_other_methods(nbody, backend, name, expected, precision, order, ranks):
    check_forces(nbody, name, expected, precision, order, ranks)


def orbit_errors(nbody, name, *options, ranks=1):
    case = REFERENCE[name]
    evolved = case["evolved"]
    summary = nbody.verified(
        *(DATA / case["file"], "--eps", evolved["eps"], "--t-end", evolved["t_end"]),
        *("--snapshot", "final.txt", "--overwrite", *options),
        ranks=ranks,
    )
    found = np.loadtxt(nbody.folder / "final.txt")[:, 1:4]
    if "file" in evolved:
        expected = np.loadtxt(DATA / evolved["file"])[:, 1:4]
    else:
        found = found[[particle["index"] for particle in evolved["particles"]]]
        expected = np.array([particle["pos"] for particle in evolved["particles"]])
    return np.abs(found - expected).max(), summary["values"]["energy_error"]


@pytest.mark.parametrize("ranks", [1, slow(2), 3])
@pytest.mark.parametrize("eta", [0.02, 0.00125])
@pytest.mark.parametrize("name", REFERENCE)
def test_orbits(nbody, backend, name, eta, ranks):
    position, energy = orbit_errors(nbody, name, "--eta", eta, ranks=ranks)
    assert position <= MARGIN * POSITION_AND_ENERGY_ERROR[name][eta][0]
    assert energy <= MARGIN * POSITION_AND_ENERGY_ERROR[name][eta][1]


@pytest.mark.parametrize("name", REFERENCE)
def test_sixth_order_orbits_are_at_least_as_good(nbody, backend, name):
    position, energy = orbit_errors(nbody, name, "--order", 6)
    assert position <= POSITION_AND_ENERGY_ERROR[name][0.02][0]
    assert energy <= POSITION_AND_ENERGY_ERROR[name][0.02][1]


@pytest.mark.parametrize("order", [4, 6])
@pytest.mark.parametrize("name", REFERENCE)
def test_mixed_precision_orbits(nbody, backend, name, order):
    """Float adds its own error to the method's, and must not drive the steps down."""
    position, energy = orbit_errors(nbody, name, "--precision", "mixed", "--order", order)
    rounding = MARGIN * FORCE_ERROR["mixed"] * max(1, REFERENCE[name]["evolved"]["t_end"])
    assert position <= MARGIN * POSITION_AND_ENERGY_ERROR[name][0.02][0] + rounding
    assert energy <= MARGIN * POSITION_AND_ENERGY_ERROR[name][0.02][1] + rounding


@pytest.mark.parametrize("order", [4, 6])
def test_error_falls_with_the_order_of_the_method(nbody, order):
    """A sixteenth of eta is a quarter of the step."""
    coarse, _ = orbit_errors(nbody, "kepler_e09", "--order", order, "--eta", 0.04)
    fine, _ = orbit_errors(nbody, "kepler_e09", "--order", order, "--eta", 0.04 / 16)
    assert coarse / fine > 4 ** (order - 0.5)
