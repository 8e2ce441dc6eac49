"""Seeded awkward sizes, and inputs at the edges of what can be integrated."""

import numpy as np
import pytest
from conftest import seeds
from nbody_tools import (
    DATA,
    FIELD_NAMES,
    direct_sums,
    final_table,
    random_table,
    read_fields,
    save_table,
)

VARIANTS = [
    "plain",
    "tuned",
    *(pytest.param(name, marks=pytest.mark.gpu) for name in ["plain", "tiled", "split", "tuned"]),
]
METHODS = [(4, "double"), (4, "mixed"), (6, "double"), (6, "mixed")]


def check_against_numpy(nbody, table, order, precision, *options, ranks=1):
    save_table(nbody.folder / "in.txt", table)
    summary = nbody.verified(
        *("in.txt", "--task", "forces", "--fields", "--eps", 0.01),
        *("--order", order, "--precision", precision, *options),
        ranks=ranks,
    )
    fields = read_fields(summary, nbody.folder)
    tolerance = 1e-13 if precision == "double" else 5e-6
    for name, (expected, scale) in list(direct_sums(table, 0.01).items())[: order // 2 + 1]:
        found = fields[FIELD_NAMES[name]].reshape(expected.shape)
        assert (np.linalg.norm(found - expected, axis=1) <= tolerance * scale).all(), name
    massive = np.count_nonzero(table[:, 0])
    assert summary["fom"]["work"] == massive * (len(table) - 1)


@pytest.mark.parametrize("seed", seeds(12))
def test_forces_at_awkward_sizes(nbody, backend, seed):
    count = [1, 2, 3, 31, 33, 97, 127, 129, 257, 513, 1025, 1153][seed]
    table = random_table(seed, count, massless=count // 5 if seed % 3 == 0 else 0)
    ranks = [1, 5, 1, 2, 3][seed % 5]
    check_against_numpy(nbody, table, *METHODS[(seed + seed // 4) % 4], ranks=ranks)


@pytest.mark.parametrize(("order", "precision"), METHODS)
@pytest.mark.parametrize("variant", VARIANTS)
def test_every_variant(nbody, variant, order, precision):
    table = random_table(order, 601, massless=7)
    check_against_numpy(nbody, table, order, precision, "--variant", variant)


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_variant_passes_the_frozen_case(nbody, variant):
    assert nbody.verified("tiny", "--variant", variant, "--repeat", 2)["case"] == "tiny"


@pytest.mark.gpu
@pytest.mark.parametrize("order", [4, 6])
def test_mixed_precision_of_a_large_block_with_tight_pairs_far_from_the_origin(nbody, order):
    """Blocks this large drop the low parts for far sources, and every force must survive that."""
    table = random_table(1, 70001)
    table[1::50, 1:4] = table[:-1:50, 1:4] + 1e-5 * table[1::50, 4:7]
    table[:, 1:4] += [30, -20, 10]
    save_table(nbody.folder / "in.txt", table)
    forces = {}
    for precision in ["double", "mixed"]:
        options = ["--task", "forces", "--fields", "--order", order, "--precision", precision]
        forces[precision] = read_fields(nbody.verified("in.txt", *options), nbody.folder)
    exact = forces["double"]
    error = np.linalg.norm(forces["mixed"]["Acceleration"] - exact["Acceleration"], axis=1)
    scale = np.linalg.norm(exact["Acceleration"], axis=1) + exact["Potential"] ** 2
    assert (error <= 2e-6 * scale).all()


def test_a_block_large_enough_to_be_reduced_in_parts(nbody, backend):
    options = ["tiny", "--task", "forces", "--particles", 17001, "--repeat", 1, "--warmup", 0]
    summary = nbody.verified(*options, ranks=2)
    assert {phase["name"]: phase["calls"] for phase in summary["phases"]}["reduce"] == 4


@pytest.mark.parametrize(("block", "ranks"), [(1, 1), (5, 3), (32, 1), (333, 1)])
def test_small_blocks(nbody, backend, block, ranks):
    options = ["--particles", 1500, "--block", block, "--steps", 50, "--repeat", 2]
    summary = nbody.verified("kernel-small-blocks", *options, ranks=ranks)
    assert summary["values"]["particle_steps"] == 50 * block
    assert summary["fom"]["work"] == 50 * block * 1499


def test_many_steps_of_few_particles_repeat_exactly(nbody, backend):
    """A race shows as repetitions that differ."""
    summary = nbody.verified("tiny", "--particles", 37, "--t-end", 20, "--eps", 0.02)
    assert summary["values"]["block_steps"] > 4096
    assert {check["name"]: check["error"] for check in summary["checks"]}["repetitions"] == 0


@pytest.mark.parametrize("t_end", [0, 1e-9, 0.01, 0.3, 1.7])
def test_particles_end_together_at_any_time(nbody, backend, t_end):
    """A circular orbit of unit frequency, seen from a body that barely pulls."""
    table = np.array([[1, 0, 0, 0, 0, 0, 0], [0, 1, 0, 0, 0, 1, 0]], dtype=float)
    final, _ = final_table(nbody, table, "--t-end", t_end, "--eta", 0.001)
    np.testing.assert_allclose(final[1, 1:3], [np.cos(t_end), np.sin(t_end)], atol=1e-7)


@pytest.mark.parametrize(("order", "precision"), METHODS)
def test_a_cold_pair_falls_as_it_should(nbody, backend, order, precision):
    """With no jerk the usual first step is infinite. r = r0 cos^2(q) when t is as below."""
    distance, q = 0.01, 1.0
    table = np.zeros((2, 7))
    table[:, 0], table[1, 1] = 0.5, distance
    t_end = np.sqrt(distance**3 / 2) * (q + np.sin(q) * np.cos(q))
    final, _ = final_table(
        nbody, table, "--t-end", t_end, "--order", order, "--precision", precision
    )
    assert final[1, 1] - final[0, 1] == pytest.approx(distance * np.cos(q) ** 2, rel=1e-4)


@pytest.mark.parametrize(("order", "precision"), METHODS)
def test_a_body_whose_pulls_cancel_does_not_stall(nbody, backend, order, precision):
    """The centre of a ring feels rounding errors alone."""
    angle = 2 * np.pi * np.arange(7) / 7
    ring = np.zeros((7, 7))
    ring[:, 0] = 1e-4
    ring[:, [1, 2, 4, 5]] = np.stack(
        [np.cos(angle), np.sin(angle), -np.sin(angle), np.cos(angle)], 1
    )
    table = np.vstack([[1, 0, 0, 0, 0, 0, 0], ring])
    _, summary = final_table(nbody, table, "--t-end", 3, "--order", order, "--precision", precision)
    assert summary["values"]["block_steps"] < 200


@pytest.mark.parametrize(("central_mass", "eta", "t_end"), [(10, 0.02, 0.1), (0.004, 1e-5, 0.01)])
def test_rounding_in_float_does_not_drive_sixth_order_steps_down(
    nbody, backend, central_mass, eta, t_end
):
    table = np.loadtxt(DATA / "plummer256.txt")
    table[0] = [central_mass, 0, 0, 0, 0, 0, 0]
    table[:, 4:] *= 3
    options = ["--order", 6, "--eta", eta, "--t-end", t_end]
    _, double = final_table(nbody, table, *options)
    _, mixed = final_table(nbody, table, *options, "--precision", "mixed")
    assert mixed["values"]["particle_steps"] <= 1.1 * double["values"]["particle_steps"]


@pytest.mark.parametrize("mass", [0.0, 2.0])
def test_a_lone_particle_drifts(nbody, backend, mass):
    final, summary = final_table(nbody, np.array([[mass, 1, 2, 3, 0.5, 0, -1]]), "--t-end", 2)
    np.testing.assert_allclose(final[0], [mass, 2, 2, 1, 0.5, 0, -1])
    assert summary["fom"]["work"] == 0


def test_massless_particles_keep_their_place_and_pull_on_nothing(nbody, backend):
    table = random_table(5, 40, massless=15)
    massive = table[:, 0] > 0
    options = ["--t-end", 0.25, "--eps", 0.05]
    together, _ = final_table(nbody, table, *options, ranks=2)
    alone, _ = final_table(nbody, table[massive], *options)
    np.testing.assert_array_equal(together[:, 0], table[:, 0])
    np.testing.assert_allclose(together[massive], alone, atol=1e-12)


def test_mixed_precision_survives_a_fast_moving_cluster(nbody, backend):
    table = random_table(2, 50)
    moving = table + np.array([0, 0, 0, 0, 1e4, 0, 0])
    options = ["--t-end", 0.125, "--eps", 0.01, "--precision", "mixed"]
    _, at_rest = final_table(nbody, table, *options)
    _, in_motion = final_table(nbody, moving, *options)
    steps = [summary["values"]["particle_steps"] for summary in (at_rest, in_motion)]
    assert steps[1] == pytest.approx(steps[0], rel=0.02)


@pytest.mark.parametrize("ranks", [1, 3])
def test_coincident_bodies_are_named(nbody, ranks):
    message = nbody.refused(DATA / "degenerate67.txt", "--eps", 0, ranks=ranks)
    assert "particles 1 and 2" in message
    assert "--eps" in message


@pytest.mark.parametrize(("order", "precision", "ranks"), [(4, "double", 1), (6, "mixed", 2)])
def test_a_collision_is_named(nbody, backend, order, precision, ranks):
    table = np.zeros((4, 7))
    table[:, 0], table[:, 1] = [0, 0.5, 1e-9, 0.5], [-90, -0.5, 70, 0.5]
    save_table(nbody.folder / "in.txt", table)
    options = ["--t-end", 2, "--order", order, "--precision", precision, "--snapshot", "out.txt"]
    message = nbody.refused("in.txt", *options, ranks=ranks)
    assert "particles 1 and 3" in message
    assert "t = 1.110" in message  # pi / sqrt(8)
    assert [path.name for path in nbody.folder.iterdir()] == ["in.txt"]


def test_units_beyond_float_work_in_double_and_are_refused_in_mixed(nbody):
    table = random_table(3, 20) * [1e33, 1e20, 1e20, 1e20, 1e6, 1e6, 1e6]
    check_against_numpy(nbody, table, 4, "double")
    assert "range of mixed" in nbody.refused("in.txt", "--precision", "mixed")


def test_the_generated_sphere_is_a_plummer_sphere_on_any_ranks(nbody):
    options = ["tiny", "--particles", 20000, "--task", "forces", "--fields", "--repeat", 1]
    summary = nbody.verified(*options)
    fields = read_fields(summary, nbody.folder)
    half_mass_radius = 3 * np.pi / 16 / np.sqrt(2 ** (2 / 3) - 1)
    radii = np.linalg.norm(fields["Coordinates"], axis=1)
    assert np.median(radii) == pytest.approx(half_mass_radius, rel=0.02)
    assert summary["values"]["kinetic_energy"] == pytest.approx(0.25, rel=0.02)
    assert summary["values"]["potential_energy"] == pytest.approx(-0.5, rel=0.02)
    again = read_fields(nbody.verified(*options, ranks=3), nbody.folder)
    np.testing.assert_array_equal(again["Velocities"], fields["Velocities"])


@pytest.mark.parametrize(("order", "precision"), METHODS)
def test_device_memory_is_as_planned_and_at_most_500_bytes_a_particle(
    nbody, backend, order, precision
):
    options = ["--particles", 3001, "--order", order, "--precision", precision, "--repeat", 1]
    summary = nbody.verified("kernel-double", *options)
    allocated = summary["system"]["ranks"][0]["device_bytes"]
    assert allocated == summary["plan"]["device_bytes"]
    assert allocated <= 500 * 3001
