"""Awkward sizes, rank counts and potentials, against NumPy and closed formulas."""

import itertools

import numpy as np
import pytest
from conftest import seeds, slow
from scipy import special
from stencil_tools import case_named, listed, noise, options_of, run_for_fields, write_wells

CHARGES = case_named("poisson_periodic_r3")["gaussians"]
OPERATORS = [
    "laplace",
    "mehrstellen-a",
    "mehrstellen-b",
    "jacobi",
    "restrict",
    "interpolate",
    "precondition",
    "hamiltonian",
]
GPU_VARIANTS = [
    pytest.param(name, marks=pytest.mark.gpu, id=f"gpu-{name}") for name in ("plain", "bricks")
]


def second_difference(size, spacing, radius, periodic, k=0.0):
    """As a matrix, with weights from the Taylor conditions. Point 0 of a walled axis drops out."""
    offsets = np.arange(-radius, radius + 1)
    weights = np.linalg.solve(
        np.vander(offsets / radius, increasing=True).T, 2.0 * (np.arange(offsets.size) == 2)
    )
    matrix = np.zeros((size, size), complex)
    for i, (offset, weight) in itertools.product(range(size), zip(offsets, weights, strict=True)):
        cells, j = divmod(i + offset, size)
        if periodic or (cells == 0 and i > 0 and j > 0):
            matrix[i, j] += weight * np.exp(2j * np.pi * k * cells)
    return matrix / (radius * spacing) ** 2


def random_grid(random, shortest, longest, multiple=1):
    size = multiple * random.integers(shortest, longest, 3)
    periodic = random.integers(0, 2, 3)
    k = periodic * random.uniform(-0.5, 0.5, 3) if random.random() < 0.4 else None
    cell = size * random.uniform(0.25, 0.45, 3)
    options = ["--grid", listed(size), "--cell", listed(cell), "--periodic", listed(periodic)]
    return size, cell, periodic, k, options + ([] if k is None else ["--kpoint", listed(k)])


@pytest.mark.parametrize("seed", seeds(24))
def test_the_laplacian_on_any_grid(stencil, backend, seed):
    """Odd rows, axes shorter than the radius, and rows longer than a tile."""
    random = np.random.default_rng(seed)
    size, cell, periodic, k, options = random_grid(random, 2, [8, 40, 40, 40][seed % 4])
    if seed % 4 == 3:
        size[2] = random.integers(300, 700)
        options[1] = listed(size)
    radius, ranks = seed % 6 + 1, [1, 1, 1, 2, 3][seed % 5]
    bands = 2 + 70000 // size.prod() if size.prod() > 500 else 3
    options += [
        "--task",
        "apply",
        "--radius",
        radius,
        "--bands",
        bands,
        "--seed",
        5,
        "--band-groups",
        1,
    ]
    found = run_for_fields(stencil, *options, ranks=ranks)[1]["output"][-1]

    u = noise(size, 4 + bands) + (0 if k is None else 1j * noise(size, 104 + bands))
    for axis in np.flatnonzero(periodic == 0):
        np.moveaxis(u, axis, 0)[0] = 0
    expected = 0
    for axis in range(3):
        phase = 0 if k is None else k[axis]
        matrix = second_difference(
            size[axis], cell[axis] / size[axis], radius, periodic[axis], phase
        )
        expected = expected + np.moveaxis(np.tensordot(matrix, u, (1, axis)), 0, axis)
    assert np.abs(found - expected).max() < 1e-10 * np.abs(expected).max()


@pytest.mark.parametrize("seed", seeds(16))
def test_every_operator_on_random_grids_and_ranks(stencil, backend, seed):
    random = np.random.default_rng(100 + seed)
    operator = OPERATORS[seed % 8]
    multiple = {"restrict": 2, "precondition": 4}.get(operator, 1)
    options = random_grid(random, 16 // multiple, 40 // multiple, multiple)[-1]
    options += ["--task", "apply", "--operator", operator, "--bands", 7, "--structure", "lattice"]
    options += ["--width", random.integers(1, 5), "--sweeps", 3, "--radius", random.integers(1, 7)]
    groups = 1 + seed // 8
    stencil.verified(*options, "--band-groups", groups, ranks=2 * groups + seed % 2)


def oscillator_states(offsets, count):
    """Complex harmonics from SciPy, which span the same spaces as the program's real ones."""
    r = np.linalg.norm(offsets, axis=0)
    polar, azimuth = np.arccos(offsets[2] / r), np.arctan2(offsets[1], offsets[0])
    shells = [(0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (1, 2)][: {4: 2, 13: 5, 18: 6}[count]]
    for nodes, momentum in shells:
        radial = r**momentum * special.eval_genlaguerre(nodes, momentum + 0.5, r**2)
        radial *= np.exp(-(r**2) / 2) * np.sqrt(2 / special.gamma(nodes + momentum + 1.5))
        for m in range(momentum + 1):
            ratio = special.factorial(momentum - m) / special.factorial(momentum + m)
            angular = special.lpmv(m, momentum, np.cos(polar))
            angular *= np.sqrt((2 * momentum + 1) / (4 * np.pi) * ratio)
            for sign in {m, -m}:
                yield momentum, radial * angular * np.exp(1j * sign * azimuth)


@pytest.mark.parametrize(("count", "bloch"), [(4, 0), (13, 0), (13, 1), (18, 0), (18, 1)])
def test_projectors_against_scipys_functions(stencil, backend, count, bloch):
    size, cell, centre, sigma, cutoff, bands = (15, 16, 17), 6, [0.47, 0.52, 0.55], 0.6, 2.1, 19
    np.savetxt(stencil.folder / "w.txt", [[0, 1, *centre]])
    options = ["--task", "apply", "--operator", "hamiltonian", "--grid", listed(size)]
    options += ["--cell", cell, "--wells", "w.txt", "--bands", bands, *["--kpoint", 0.2] * bloch]
    shape = ["--projector-count", count, "--projectors", f"{sigma},{cutoff},3,-2,0,0"]
    without, found = (run_for_fields(stencil, *options, *more)[1]["output"] for more in ([], shape))

    offsets = cell * (np.indices(size).T / size - centre).T
    inside = np.linalg.norm(offsets, axis=0) < cutoff
    for band in (0, 9, bands - 1):
        u = noise(size, 1 + band) + 1j * bloch * noise(size, 101 + band)
        expected = 0
        for momentum, state in oscillator_states(offsets / sigma, count):
            p = inside * state / sigma**1.5
            expected += p * (-2 if momentum else 3) * np.vdot(p, u) * cell**3 / u.size
        assert np.abs(found[band] - without[band] - expected).max() < 1e-11


@pytest.mark.parametrize("variant", [pytest.param("plain", id="cpu-plain"), *GPU_VARIANTS])
@pytest.mark.parametrize(
    "options", [[], ["--kpoint", "0,0.3,0.1", "--periodic", "0,1,1", "--radius", 4]]
)
def test_variants_agree(stencil, variant, options):
    options = [*options, "--repeat", 1]
    tuned = stencil.verified("tiny", *options)["values"]
    other = stencil.verified("tiny", *options, "--variant", variant)["values"]
    assert other["eigenvalues"] == pytest.approx(tuned["eigenvalues"], abs=1e-10)


@pytest.mark.parametrize(
    ("ranks", "layout"),
    [
        slow(2, []),
        slow(3, ["--band-groups", 3]),
        (4, ["--domains", "1,2,1", "--band-groups", 2, "--matrices", "scalapack"]),
        (3, ["--domains", "1,1,3", "--matrices", "scalapack"]),
        (5, ["--domains", "2,1,2"]),
    ],
)
@pytest.mark.parametrize(
    "boundaries", [[], ["--kpoint", "0,0,0.3", "--periodic", "0,0,1"]], ids=["real", "bloch"]
)
def test_scf_is_the_same_on_any_ranks(stencil, backend, ranks, layout, boundaries):
    problem = [
        "tiny",
        "--grid",
        "19,22,27",
        "--bands",
        13,
        "--repeat",
        1,
        "--iterations",
        2,
        *boundaries,
    ]
    alone, whole = run_for_fields(stencil, *problem)
    summary, fields = run_for_fields(stencil, *problem, *layout, ranks=ranks)
    assert summary["values"]["eigenvalues"] == pytest.approx(
        alone["values"]["eigenvalues"], abs=1e-10
    )
    for name in ("density", "hartree_potential", "potential"):
        assert np.abs(fields[name] - whole[name]).max() < 1e-10 * np.abs(whole[name]).max()
    assert np.abs(np.abs(fields["states"]) - np.abs(whole["states"])).max() < 1e-7
    assert ("1 idle rank" in summary["plan"]["decomposition"]) == (ranks == 5)


def test_bands_in_several_batches_stay_within_three_copies(stencil, backend):
    problem = [
        "tiny",
        "--grid",
        24,
        "--bands",
        301,
        "--iterations",
        1,
        "--davidson",
        1,
        "--repeat",
        1,
    ]
    alone = stencil.verified(*problem)
    shared = stencil.verified(*problem, "--band-groups", 3, ranks=3)
    assert shared["values"]["eigenvalues"] == pytest.approx(
        alone["values"]["eigenvalues"], abs=1e-9
    )
    for summary in (alone, shared):
        assert summary["system"]["ranks"][0]["device_bytes"] <= summary["plan"]["device_bytes"]
    for case, ranks, words in [
        ("medium", 1, 80 * 80 * 124 * 540),
        ("filament", 1, 84 * 92 * 112 * 812 * 2),
        ("large", 8, 208**3 * 1504),
    ]:
        plan = stencil.run(case, "--dry-run", "--json", "--ranks", ranks).summary["plan"]
        assert 2 * 8 * words < ranks * plan["device_bytes"] < 3 * 8 * words


@pytest.mark.parametrize(
    ("grid", "cell", "periodic", "ranks"),
    [
        (62, 18.6, 1, 1),
        (61, 18.6, 0, 3),
        ("67,53,47", "20,16,14", "0,0,1", 4),
        ("4,4,256", "1,1,64", 1, 2),
        ("128,8,64", 10, 1, 1),
        (2, 5, 1, 2),
        ("47,33,51", "12,0,0,9,4,0,1,2,13", 1, 2),
        (40, "10,0,0,25,10,0,0,0,10", 1, 3),
    ],
)
def test_poisson_converges_briskly_on_any_grid(stencil, backend, grid, cell, periodic, ranks):
    options = [
        "--grid",
        grid,
        "--cell",
        cell,
        "--periodic",
        periodic,
        "--wells",
        write_wells(stencil.folder, CHARGES),
    ]
    residuals = stencil.verified("--task", "poisson", *options, ranks=ranks)["values"]["residuals"]
    assert residuals[-1] < 1e-8 * residuals[0]
    assert len(residuals) <= 18


def test_gpaws_cycle_is_slow_where_the_grid_halves_only_once(stencil):
    options = ["--task", "poisson", "--grid", 62, "--cell", 19, "--tolerance", 1e-5]
    options += ["--wells", write_wells(stencil.folder, CHARGES)]
    assert stencil.verified(*options, "--variant", "gpaw")["values"]["cycles"] > 100
    assert stencil.verified(*options)["values"]["cycles"] <= 6


def separable_levels(size, cell, periodic, k, radius, omega=(0, 0, 0)):
    """With no wells, H is a sum over the axes, and so are its eigenvalues."""
    levels = np.zeros(1)
    for c in range(3):
        kinetic = -second_difference(size[c], cell[c] / size[c], radius, periodic[c], k[c]) / 2
        trap = np.diag((omega[c] * cell[c] * (np.arange(size[c]) / size[c] - 0.5)) ** 2 / 2)
        first = 1 - periodic[c]
        levels = np.add.outer(levels, np.linalg.eigvalsh((kinetic + trap)[first:, first:]))
    return np.sort(levels.ravel())


@pytest.mark.parametrize("seed", seeds(6))
def test_the_lowest_states_of_an_empty_cell(stencil, backend, seed):
    random = np.random.default_rng(200 + seed)
    size, cell, periodic, k, options = random_grid(random, 3, 6 if seed == 0 else 18)
    expected = separable_levels(size, cell, periodic, np.zeros(3) if k is None else k, 3)[
        : random.integers(1, 20)
    ]
    options += ["--task", "eigen", "--bands", expected.size]
    values = stencil.verified(*options, ranks=seed % 3 + 1)["values"]
    assert values["eigenvalues"] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("size", "length", "omega", "bands"),
    [(12, 6, 0, 4), (3, 2, 0, 8), (24, 20, 1, 10), (20, 20, 5, 4)],
    ids=["degenerate", "all-there-are", "trap", "steep-trap"],
)
def test_hard_spectra(stencil, backend, size, length, omega, bands):
    options = [
        "--grid",
        size,
        "--cell",
        length,
        "--periodic",
        0,
        "--harmonic",
        omega,
        "--bands",
        bands,
    ]
    values = stencil.verified("--task", "eigen", *options, "--max-steps", 400)["values"]
    expected = separable_levels([size] * 3, [length] * 3, [0] * 3, [0] * 3, 3, [omega] * 3)[:bands]
    assert values["eigenvalues"] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("layout", [[], slow(["--band-groups", 3, "--matrices", "scalapack"])])
def test_a_start_with_no_davidson_still_ends_in_the_lowest_states(stencil, layout):
    case = case_named("eigen_overlap")
    options = ["--task", "eigen", "--bands", 10, "--davidson", 0, "--spare-bands", 2, *layout]
    values = stencil.verified(
        *options, *options_of(case, stencil.folder), ranks=3 if layout else 1
    )["values"]
    assert values["eigenvalues"] == pytest.approx(case["eigenvalues"], abs=1e-9)


def test_a_state_that_was_missed_is_found(stencil):
    """At a loose tolerance, RMM-DIIS can stop on a wave that fills the cell, far above the well."""
    wells = write_wells(stencil.folder, [{"amplitude": -3, "sigma": 0.6, "centre": [0.25] * 3}])
    options = ["--task", "eigen", "--grid", 32, "--cell", 30, "--wells", wells, "--bands", 1]
    lowest = stencil.verified(*options)["values"]["eigenvalues"]
    options += ["--davidson", 0, "--spare-bands", 1, "--tolerance", 0.1]
    runs = [stencil.verified(*options, "--seed", seed)["values"] for seed in (1, 2, 3)]
    assert any(values["missed_states_found"] for values in runs)
    assert all(values["eigenvalues"] == pytest.approx(lowest, abs=0.01) for values in runs)


@pytest.mark.parametrize("task", ["eigen", "poisson"])
def test_a_solver_that_does_not_converge_fails_and_says_so(stencil, task):
    outcome = stencil.run("tiny", "--task", task, "--tolerance", 1e-30, "--max-steps", 40, "--json")
    assert (outcome.status, outcome.summary["fom"]) == (1, None)
    assert any("did not converge" in note for note in outcome.summary["notes"])


@pytest.mark.parametrize(
    ("task", "check"),
    [
        ("scf", "orthonormality"),
        ("eigen", "residuals"),
        ("poisson", "poisson_residual"),
        ("apply", "all_bands"),
    ],
)
def test_one_wrong_element_fails_the_run(stencil, backend, task, check):
    outcome = stencil.run(
        "tiny", "--task", task, "--repeat", 1, "--inject-fault", "--json", ranks=2
    )
    assert outcome.status == 1
    assert check in outcome.failed_checks


def test_many_iterations_on_a_tiny_grid(stencil, backend):
    """Long past convergence, steps are zero over zero."""
    stencil.verified("--cell", 3, "--grid", 5, "--bands", 3, "--iterations", 150, "--repeat", 2)
    stencil.verified(
        "tiny", "--grid", 6, "--atoms", 1, "--bands", 1, "--iterations", 150, "--repeat", 1
    )


def test_a_dry_run_plans_past_32_bits(stencil):
    options = ["large", "--grid", 2000, "--ranks", 4099, "--dry-run", "--json", "--backend", "gpu"]
    plan = stencil.run(*options).summary["plan"]
    assert 2 < 4099 * plan["device_bytes"] / (2000**3 * 1504 * 8) < 3.5
