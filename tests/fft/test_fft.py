"""assay-fft against CP2K's density, Ewald sums, and NumPy."""

import json

import h5py
import numpy as np
import pytest
from conftest import ROOT, seeds
from stencil_tools import BOHR, cube_text, listed, run_for_fields

DATA = ROOT / "tests" / "fft" / "data"
REFERENCE = json.loads((DATA / "values.json").read_text())
DIMER, WATER = DATA / "water_dimer.cube", REFERENCE["cube"]
PENCILS = ["--decomposition", "pencils"]
SKEW = np.array([[3, 0, 0], [1, 2.5, 0], [-0.7, 0.9, 4]])


def rounding(value):
    return pytest.approx(value, rel=1e-11, abs=1e-12)


@pytest.mark.parametrize(("ranks", "layout"), [(1, []), (3, []), (4, PENCILS)])
def test_cp2ks_water_dimer(fft, backend, ranks, layout):
    summary, fields = run_for_fields(fft, DIMER, *layout, ranks=ranks)
    potential = fields["potential_0"]
    assert summary["values"]["hartree_energy"] == rounding(WATER["hartree"])
    assert summary["values"]["electrons"] == rounding(WATER["electrons"])
    assert potential.min() == rounding(WATER["potential_min"])
    assert potential.max() == rounding(WATER["potential_max"])
    for sample in WATER["potential"]:
        assert potential[tuple(sample["index"])] == rounding(sample["value"])


@pytest.mark.parametrize(
    ("sphere", "task"), list(zip(WATER["spheres"], ["hartree", "step", "hartree"], strict=True))
)
def test_the_dimer_in_a_sphere(fft, backend, sphere, task):
    values = fft.verified(DIMER, "--cutoff", sphere["cutoff_ry"], "--task", task, ranks=2)["values"]
    assert values["hartree_energy"] == rounding(sphere["hartree"])
    assert values["g_vectors"] == sphere["g_vectors"]


def test_the_dimers_coefficients(fft, backend):
    waves = run_for_fields(fft, DIMER, "--task", "transform", "--resident", "false")[1]["waves"]
    by_index = {tuple(row[:3]): complex(*row[3:]) for row in waves}
    for wave in WATER["coefficients"]:
        assert by_index[tuple(wave["index"])] == rounding(complex(wave["re"], wave["im"]))
    squares = np.sum((2 * np.pi * waves[:, :3] / np.diag(WATER["cell_bohr"])) ** 2, axis=1)
    assert np.diff(squares).min() > -1e-9
    kept = (squares > 0) & (waves[:, 0] != -20)
    terms = np.where(waves[:, 2] > 0, 2, 1) * (waves[:, 3] ** 2 + waves[:, 4] ** 2)
    energy = 2 * np.pi * np.linalg.det(WATER["cell_bohr"]) * np.sum(terms[kept] / squares[kept])
    assert energy == rounding(WATER["hartree_without_nyquist"])


def test_the_dimer_with_its_cores(fft):
    np.savetxt(fft.folder / "cores.txt", WATER["with_cores"]["charges_q_sigma_x_y_z"])
    energy = fft.verified(DIMER, "--charges", "cores.txt")["values"]["hartree_energy"]
    assert energy == rounding(WATER["with_cores"]["hartree"])


@pytest.mark.parametrize("case", REFERENCE["gaussians"], ids=lambda case: case["name"])
def test_gaussians_give_their_ewald_sums(fft, backend, case):
    np.savetxt(fft.folder / "q.txt", case["charges_q_sigma_x_y_z"])
    options = [
        "--charges",
        "q.txt",
        "--cell",
        listed(case["cell_bohr"]),
        "--grid",
        listed(case["grid"]),
    ]
    summary, fields = run_for_fields(fft, *options, ranks=len(case["name"]) % 3 + 1)
    assert summary["values"]["hartree_energy"] == rounding(case["hartree_fft"])
    assert summary["values"]["ewald_energy"] == rounding(case["hartree_ewald"])
    for sample in case["potential"]:
        assert fields["potential_0"][tuple(sample["index"])] == rounding(sample["ewald"])


def numpy_step(densities, cell, cutoff):
    """By full complex transforms. Returns the energy, and the fields by name."""
    reciprocal = 2 * np.pi * np.linalg.inv(cell).T
    total = np.zeros(densities[0].shape, complex)
    levels = []
    for level, density in enumerate(densities):
        axes = [np.rint(np.fft.fftfreq(size) * size).astype(int) for size in density.shape]
        f = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        g = f @ reciprocal
        kept = np.sum(g**2, axis=-1) <= cutoff / 3**level
        kept &= level == 0 or np.all(2 * abs(f) < density.shape, axis=-1)
        total[np.ix_(*axes)] += kept * np.fft.fftn(density, norm="forward")
        levels.append((np.ix_(*axes), g, kept))
    fields = {}
    for level, (place, g, kept) in reversed(list(enumerate(levels))):
        squares = np.sum(g**2, axis=-1)
        kernel = 4 * np.pi / np.where(squares > 0, squares, np.inf)
        factors = {f"gradient_{name}": 1j * g[..., k] for k, name in enumerate("xyz")}
        for name, factor in {**factors, "potential": kernel, "filtered": 1}.items():
            fields[f"{name}_{level}"] = np.fft.ifftn(
                kept * factor * total[place], norm="forward"
            ).real
    return abs(np.linalg.det(cell)) / 2 * np.sum(kernel * abs(total) ** 2), fields


@pytest.mark.parametrize("seed", seeds(18))
def test_random_grids_and_ranks_against_numpy(fft, backend, seed):
    random = np.random.default_rng(seed)
    shape = random.choice([1, 2, 3, 7, 8, 10, 13, 16, 17, 22, 27], 3)
    (fft.folder / "c.cube").write_text(cube_text(random.normal(size=shape), SKEW))
    np.savetxt(fft.folder / "q.txt", [[1, 1.1, 1, 2, 3], [-2, 0.8, 0, 1, -5]])
    cutoff = random.uniform(20, 400) if seed % 4 == 1 else np.inf
    options = ["c.cube", "--charges", "q.txt", "--chunks", random.integers(1, 9)]
    options += ["--task", ["step", "hartree", "step", "transform"][random.integers(4)]]
    options += ["--resident", random.choice(["true", "false"]), *PENCILS * (seed % 2 == 0)]
    options += ["--variant", "plain"] * (seed % 5 == 0) + ["--cutoff", cutoff] * (seed % 4 == 1)
    summary, fields = run_for_fields(fft, *options, ranks=seed % 6 + 1)
    assert_step(summary, fields, cutoff)


def assert_step(summary, fields, cutoff):
    densities = [fields[name] for name in sorted(fields) if name.startswith("density")]
    energy, expected = numpy_step(densities, fields["cell"], cutoff)
    assert summary["values"].get("hartree_energy", energy) == rounding(energy)
    outputs = set(fields) & set(expected)
    assert len(outputs) == (4 * len(densities) if summary["parameters"]["task"] == "step" else 1)
    for name in outputs:
        np.testing.assert_allclose(fields[name], expected[name], rtol=0, atol=1e-10)


@pytest.mark.parametrize(("ranks", "cutoff"), [(1, np.inf), (3, 150), (6, np.inf)])
def test_densities_on_every_level_against_numpy(fft, backend, ranks, cutoff):
    options = ["--cell", listed(3 * SKEW), "--grid", "54,49,76", *PENCILS * (ranks == 6)]
    summary, fields = run_for_fields(
        fft, *options, *["--cutoff", cutoff] * (ranks == 3), ranks=ranks
    )
    assert all(fields[f"density_{level}"].any() for level in range(3))
    assert_step(summary, fields, cutoff)


@pytest.mark.parametrize("task", ["step", "hartree", "transform"])
def test_an_injected_fault_fails_the_run(fft, backend, task):
    options = ["--cell", 5, "--task", task, "--inject-fault", "--json"]
    outcome = fft.run(*options, *["--potential", "v.cube"] * (task != "transform"), ranks=2)
    assert (outcome.status, outcome.summary["fom"]) == (1, None)
    assert outcome.failed_checks >= {"all_points", "repetitions"}
    assert not (fft.folder / "v.cube").exists()


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_tiny_case_gives_its_stored_values(fft, backend, ranks):
    checks = {check["name"] for check in fft.verified("tiny", ranks=ranks)["checks"]}
    assert checks >= {"stored_hartree_energy", "ewald_energy", "ewald_potential", "parseval"}


def test_the_potential_is_saved_with_the_cubes_atoms(fft):
    density = np.random.default_rng(1).normal(size=(5, 4, 7))
    text = cube_text(density, SKEW, unit=BOHR, orbital=True).replace("0.0 0.0 0.0", "0.5 0.0 0.0")
    (fft.folder / "c.cube").write_text(text)
    expected = numpy_step([density], SKEW, np.inf)[1]["potential_0"]
    for name in ("v.cube", "v.h5"):
        fft.verified("c.cube", "--potential", name, *PENCILS, ranks=4)
        assert "exists" in fft.refused("c.cube", "--potential", name)
    with h5py.File(fft.folder / "v.h5") as saved:
        assert saved["potential"][()] == pytest.approx(expected, abs=1e-12)
        assert saved["cell"][()] == pytest.approx(SKEW)
    numbers = np.array((fft.folder / "v.cube").read_text().split("\n", 2)[2].split(), float)
    assert numbers[:8] == pytest.approx([1, 0.5 / BOHR, 0, 0, 5, 0.6, 0, 0])
    assert numbers[16:21] == pytest.approx([8, 8, 1 / BOHR, 2 / BOHR, 3 / BOHR])
    assert numbers[21:] == pytest.approx(expected.ravel(), abs=1e-10)
    assert "input" in fft.refused("c.cube", "--potential", "./c.cube", "--overwrite")
    assert (fft.folder / "c.cube").read_text() == text


def test_a_header_sets_the_order_of_the_charges_columns(fft):
    (fft.folder / "q.txt").write_text("rx ry rz q sigma\n3 4 5 1 0.8\n6 4 5 -3 0.9\n")
    fields = run_for_fields(fft, "--charges", "q.txt", "--cell", 12, "--grid", 40)[1]
    assert fields["charges"].tolist() == [[1, 0.8, 3, 4, 5], [-3, 0.9, 6, 4, 5]]


def test_charges_that_the_grid_cannot_resolve_are_noted(fft):
    (fft.folder / "q.txt").write_text("x y z charge sigma\r\n1 2 3 1 1D-1\r\n")
    summary = fft.verified("--charges", "q.txt", "--cell", 6)
    assert "does not resolve" in json.dumps(summary["notes"])


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--cell", "1,0,0,2,0,0,0,0,1"], "flat"),
        (["--cell", "5,0,5"], "lattice vector 2"),
        (["--grid", "8,8"], "three numbers"),
        (["--charges", "wide.txt"], "--cell"),
        (["--charges", "wide.txt", "--cell", 6], "half the cell's width"),
        (["--charges", "angstrom.txt", "--cell", 6], "must be in bohr"),
        (["--charges", "pm.txt", "--cell", 6], "'x(pm)' is in 'pm'"),
        (["--charges", "fractions.txt", "--cell", 6], "no column is named x y z"),
        (["--charges", "wide.txt", "--cell", 60, "--molecules", 2], "cannot go with"),
        (["tiny", "--cube", DIMER], "brings its grid"),
        (["tiny", "--potential", "v.txt"], "must end in"),
        (["tiny", "--potential", "v.h5", "--output", "v.h5"], "result"),
    ],
)
def test_bad_usage(fft, arguments, expected):
    (fft.folder / "wide.txt").write_text("1 4 0 0 0\n")
    (fft.folder / "angstrom.txt").write_text("q sigma x(Ang) y(Ang) z(Ang)\n1 1 0 0 0\n")
    (fft.folder / "pm.txt").write_text("q sigma x(pm) y(pm) z(pm)\n1 1 0 0 0\n")
    (fft.folder / "fractions.txt").write_text("fx fy fz q sigma\n1 1 0 0 1\n")
    assert expected in fft.refused(*arguments)


@pytest.mark.parametrize(
    ("grid", "ranks", "layout"),
    [(256, 1, "one 3D"), (625, 8, "slabs"), (625, 1024, "pencils"), (4096, 4, "slabs")],
)
def test_memory_is_about_ten_grids(fft, grid, ranks, layout):
    """Pencils have the buffers of a second all-to-all, and here only ten chunks."""
    plan = fft.run("--grid", grid, "--ranks", ranks, "--dry-run", "--json").summary["plan"]
    assert plan["decomposition"].startswith(layout)
    assert 8 < plan["device_bytes"] * ranks / (8 * grid**3) < (11.5 if layout == "pencils" else 10)
