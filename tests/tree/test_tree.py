"""assay-tree against direct sums in NumPy, and REBOUND."""

import h5py
import numpy as np
import pytest
from conftest import seeds, slow
from nbody_tools import DATA, REFERENCE, direct_sums, random_table, save_table
from stencil_tools import run_for_fields


def forces_of(tree, table, *options, **keywords):
    path = save_table(tree.folder / "p.txt", table)
    return run_for_fields(tree, path, "--task", "forces", *options, **keywords)


def scaled_errors(fields, table, eps):
    """Of every acceleration and potential, over the sum of the sizes of its terms."""
    with np.errstate(divide="ignore", invalid="ignore"):
        exact = direct_sums(table, eps)
    found = {"acc": fields["Acceleration"], "pot": fields["Potential"][:, None]}
    return np.concatenate(
        [
            np.linalg.norm(found[name] - exact[name][0], axis=1) / (exact[name][1] + 1e-300)
            for name in found
        ]
    )


@pytest.mark.parametrize("name", REFERENCE)
def test_theta_zero_is_direct_summation(tree, backend, name):
    case = REFERENCE[name]
    forces = case["forces"][0]
    options = [DATA / case["file"], "--t-end", 0, "--theta", 0, "--eps", forces["eps"]]
    summary, fields = run_for_fields(tree, *options, ranks=len(name) % 3 + 1)
    values = summary["values"]
    assert values["kinetic_energy"] == pytest.approx(forces["kinetic"], rel=1e-13)
    assert values["potential_energy"] == pytest.approx(forces["potential"], rel=1e-6)
    for particle in forces["particles"]:
        error = np.linalg.norm(fields["Acceleration"][particle["index"]] - particle["acc"])
        assert error < 5e-6 * particle["acc_scale"]
    sources = np.count_nonzero(fields["Masses"])
    assert values["pairs_a_particle"] == pytest.approx(sources - sources / case["n"])
    assert values["cells_a_particle"] == 0


@pytest.mark.parametrize(
    ("name", "ranks"),
    [("plummer1024", 1), slow("offset256", 3), ("degenerate67", 2), ("figure8", 4)],
)
def test_orbits_follow_rebound(tree, backend, name, ranks):
    evolved = REFERENCE[name]["evolved"]
    options = ["--eps", evolved["eps"], "--t-end", evolved["t_end"], "--dt", evolved["t_end"] / 512]
    fields = run_for_fields(
        tree, DATA / REFERENCE[name]["file"], *options, "--theta", 0.3, ranks=ranks
    )[1]
    for particle in evolved["particles"]:
        error = np.linalg.norm(fields["Coordinates"][particle["index"]] - particle["pos"])
        assert error < (2e-2 if name == "figure8" else 1e-3)


def test_the_leapfrog_is_of_second_order(tree):
    def error(steps):
        options = [DATA / "figure8.txt", "--t-end", 8, "--dt", 8 / steps]
        final = run_for_fields(tree, *options)[1]["Coordinates"]
        return max(
            np.linalg.norm(final[p["index"]] - p["pos"])
            for p in REFERENCE["figure8"]["evolved"]["particles"]
        )

    assert error(400) / error(800) == pytest.approx(4, rel=0.05)


def awkward_table(seed):
    random = np.random.default_rng(seed)
    count = [1, 2, 33, 65, 700, 1500][seed % 6]
    table = random_table(seed, count, massless=count // 3 * (seed % 2))
    positions = table[:, 1:4]
    match seed // 6:
        case 0:  # clumps within clumps
            positions *= 10.0 ** random.integers(-6, 1, (count, 1))
        case 1:  # a sheet, far from the origin
            positions[:, 2] = 0
            positions += [1e6, -3e6, 2e6]
        case 2:  # hard binaries and an outlier, in awkward units
            positions[1::2] = positions[: count - 1 : 2] + 1e-6 * positions[1::2]
            positions[-1] = 1e6
            table *= [1e30, 1e15, 1e15, 1e15, 1, 1, 1]
    return table


@pytest.mark.parametrize("seed", seeds(18))
def test_awkward_systems_against_numpy(tree, backend, seed):
    table = awkward_table(seed)
    theta = [0, 0.4, 0.7][seed % 4 % 3]
    options = ["--theta", theta, *["--variant", "plain"] * (seed % 7 == 4)]
    fields = forces_of(tree, table, *options, ranks=seed % 5 + 1)[1]
    assert np.array_equal(fields["Coordinates"], table[:, 1:4])
    errors = scaled_errors(fields, table, 0)
    assert errors.max() < 2e-4 + 0.2 * theta**3
    assert np.median(errors) < 1e-6 + 0.003 * theta**3


@pytest.mark.parametrize("eps", [0, 0.5])
def test_quadrupoles_make_the_error_fall_steeply(tree, eps):
    table = random_table(1, 1000)

    def error(theta):
        fields = forces_of(tree, table, "--theta", theta, "--eps", eps, "--variant", "plain")[1]
        return np.median(scaled_errors(fields, table, eps)[:1000])

    assert error(0.6) / error(0.3) > 2**3


def test_the_variants_are_equally_accurate(tree, backend):
    options = ["--particles", 20000, "--model", "galaxies", "--task", "forces", "--eps", 0.01]
    tuned, plain = (tree.verified(*options, "--variant", v)["values"] for v in ("tuned", "plain"))
    for name in ("force_error_median", "force_error_p99"):
        assert plain[name] == pytest.approx(tuned[name], rel=0.05)


def work_of(tree, table, *options, **keywords):
    with h5py.File(tree.folder / "p.h5", "w") as file:
        file["PartType1/Masses"] = table[:, 0]
        file["PartType1/Coordinates"] = table[:, 1:4]
        file["PartType1/Velocities"] = table[:, 4:]
    return tree.verified("p.h5", "--task", "forces", *options, **keywords)["values"]


@pytest.mark.parametrize("ranks", [1, slow(3)])
def test_outliers_haloes_and_coincident_particles_do_not_blow_up_the_work(tree, backend, ranks):
    table = random_table(2, 40000)
    usual = work_of(tree, table, ranks=ranks)["flops_a_particle"]
    outlier, halo, heap = table.copy(), table.copy(), table.copy()
    outlier[0, 1:4] = 1e7
    halo[::10, 1:4] *= 1000
    heap[:30000, 1:4] = 0.25
    for changed, eps in [(outlier, 0), (halo, 0), (heap, 0.01)]:
        values = work_of(tree, changed, "--eps", eps, ranks=ranks)
        assert values["flops_a_particle"] < 1.5 * usual  # a direct sum would be 8 times
        assert values["force_error_p99"] < 1e-2


def test_ranks_share_the_work_and_none_has_it_all(tree, backend):
    options = ["--particles", 100000, "--model", "galaxies", "--eps", 0.01, "--t-end", 1 / 64]
    values = tree.verified(*options, ranks=4)["values"]
    assert values["imbalance"] < 1.08
    assert 32 * values["most_particles"] + values["most_imported"] < 0.7 * 32 * 100000


def test_particles_with_no_mass_at_all_drift(tree, backend):
    table = random_table(3, 100, massless=100)
    fields = run_for_fields(tree, save_table(tree.folder / "p.txt", table), "--dt", 0.5, ranks=2)[1]
    assert fields["Coordinates"] == pytest.approx(table[:, 1:4] + table[:, 4:])


@pytest.mark.parametrize("ending", ["txt", "h5"])
def test_snapshots_are_in_input_order_and_nbody_reads_them(tree, nbody, ending):
    options = [DATA / "unequal512.txt", "--eps", 0.05, "--t-end", 0.1, "--snapshot", f"s.{ending}"]
    fields = run_for_fields(tree, *options, ranks=3)[1]
    assert np.array_equal(fields["Masses"], np.loadtxt(DATA / "unequal512.txt")[:, 0])
    again = run_for_fields(nbody, f"s.{ending}", "--t-end", 0)[1]
    for name in ("Masses", "Coordinates", "Velocities"):
        assert np.array_equal(again[name], fields[name])
    assert "exists" in tree.refused(*options)


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_tiny_case_gives_its_stored_values(tree, backend, ranks):
    checks = {check["name"] for check in tree.verified("tiny", ranks=ranks)["checks"]}
    assert checks >= {"stored_potential_energy", "force_error_median", "force_error_p99"}


@pytest.mark.parametrize("arguments", [["tiny"], ["--particles", 1, "--dt", 1]])
def test_an_injected_fault_fails_the_run(tree, backend, arguments):
    outcome = tree.run(*arguments, "--inject-fault", "--snapshot", "s.txt", "--json", ranks=2)
    assert (outcome.status, outcome.summary["fom"]) == (1, None)
    assert outcome.failed_checks & {"all_forces", "momentum"}
    assert not (tree.folder / "s.txt").exists()


def test_a_wider_angle_misses_the_cases_accuracy(tree):
    outcome = tree.run("tiny", "--theta", 0.9, "--json")
    assert outcome.summary["case"] == "custom"
    assert "force_error_median" in outcome.failed_checks


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([DATA / "degenerate67.txt"], "same position"),
        (["tiny", "--input", DATA / "figure8.txt"], "give either"),
        (["tiny", "--t-end", -1], "past t-end"),
        (["tiny", "--dt", 1e-30], "raise dt"),
        (["tiny", "--snapshot", "s.dat"], "end s.dat in"),
        (["huge.txt"], "N-body units"),
    ],
)
def test_bad_usage(tree, arguments, expected):
    (tree.folder / "huge.txt").write_text("1 1e200 0 0 0 0 0\n1 0 0 0 0 0 0\n")
    assert expected in tree.refused(*arguments, ranks=2)


def test_memory_is_within_200_bytes_a_particle(tree, backend):
    summary = tree.verified("--particles", 50000, "--task", "forces")
    assert summary["system"]["ranks"][0]["device_bytes"] < 200 * 50000
    plan = tree.run("--particles", 1e10, "--dry-run", "--json").summary["plan"]
    assert 100 < plan["device_bytes"] / 1e10 < 200
