"""The SCF at long bonds. The energies are from PySCF 2.15, by its second-order solver and its own
test of internal stability."""

import pytest
from conftest import slow
from eri_tools import WATER, hartree, write

STRETCHED = {
    "hf": ("H 0 0 0\nF 0 0 3", "STO-3G", -98.1160399, -97.6943235),
    "n2": ("N 0 0 0\nN 0 0 2.2", "cc-pVDZ", -108.4245506, -108.2326862),
    "c2": ("C 0 0 0\nC 0 0 1.25", "STO-3G", -74.4224027, None),
    "hcl": ("H 0 0 0\nCl 0 0 4", "STO-3G", -454.7627328, None),
    "h2-13": ("H 0 0 0\nH 0 0 13", "STO-3G", -0.5662137, None),
    "h2-15": ("H 0 0 0\nH 0 0 15", "6-31G", -0.7153429, None),
    "nacl": ("Na 0 0 0\nCl 0 0 10", "cc-pVDZ", -621.2667982, None),
}


@pytest.mark.parametrize("name", [slow(name, when=name == "nacl") for name in STRETCHED])
def test_the_scf_ends_in_a_minimum(eri, backend, name):
    atoms, basis, energy, saddle = STRETCHED[name]
    ranks = 3 if name in ("hf", "h2-15") else 1
    summary = eri.verified(write(eri, "m.xyz", atoms), "--basis", basis, ranks=ranks)
    values = summary["values"]
    assert values["total_energy"] == hartree(energy, within=1e-6)
    assert values["lowest_hessian_eigenvalue"] > -1e-4
    if saddle:
        assert values["first_energy"] == hartree(saddle, within=1e-6)
        assert any(f"saddle point, at {saddle:.9f}"[:-5] in note for note in summary["notes"])


def test_a_stable_solution_is_left_alone(eri):
    """The eigenvalue is that of PySCF's matrix A + B."""
    summary = eri.verified(WATER, "--basis", "6-31G")
    assert summary["values"]["lowest_hessian_eigenvalue"] == pytest.approx(0.360166, rel=0.03)
    assert "first_energy" not in summary["values"]


def test_a_saddle_point_does_not_verify_when_the_iterations_run_out(eri):
    path = write(eri, "m.xyz", STRETCHED["h2-13"][0])
    assert "not converged" in eri.refused(path, "--max-iterations", 2, status=1)
