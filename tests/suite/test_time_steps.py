"""Default steps, and the checks of energy and step, for systems in any units and any motion."""

import numpy as np
import pytest
from nbody_tools import DATA, energies, final_table, save_table

CLUSTER = np.loadtxt(DATA / "plummer256.txt")
MOON_RADIUS, EARTH_MASS = 0.00257, 3e-6


def moved(table, position=0, velocity=0):
    return table + np.array([0, position, 0, 0, velocity, 0, 0])


def in_units(table, length, time):
    return table * [length**3 / time**2, *[length] * 3, *[length / time] * 3]


def failed_checks(program, table, *options, **keywords):
    outcome = program.run(
        save_table(program.folder / "in.txt", table), *options, "--json", **keywords
    )
    assert outcome.status == 1, outcome.stderr
    return outcome.failed_checks


def planets(asteroids=0):
    """The Sun, the Earth and a massless Moon, in AU and years over 2 pi, and a massless belt."""
    random = np.random.default_rng(1)
    radius, angle = random.uniform(2, 3, asteroids), random.uniform(0, 7, asteroids)
    x, y, zero = np.cos(angle), np.sin(angle), 0 * angle
    speed = radius**-0.5
    belt = np.column_stack([zero, radius * x, radius * y, zero, -speed * y, speed * x, zero])
    moon = [0, 1 + MOON_RADIUS, 0, 0, 0, 1 + np.sqrt(EARTH_MASS / MOON_RADIUS), 0]
    return np.vstack([[1, 0, 0, 0, 0, 0, 0], [EARTH_MASS, 1, 0, 0, 0, 1, 0], moon, belt])


@pytest.mark.parametrize(
    ("app", "coarse"),
    [("nbody", ["--eta", 1, "--energy-tolerance", 1e-5]), ("tree", ["--dt", 1 / 8])],
)
def test_motion_as_a_whole_hides_no_loss_of_energy(request, app, coarse):
    program, options = request.getfixturevalue(app), ["--eps", 0.002, *coarse]
    assert "energy" in failed_checks(program, CLUSTER, *options)
    assert "energy" in failed_checks(program, moved(CLUSTER, 1e4, 300), *options)


@pytest.mark.parametrize("app", ["nbody", "tree"])
def test_a_moving_cluster_keeps_its_own_energy_by_default(request, backend, app):
    table = moved(in_units(CLUSTER, 2, 0.25), 8000, 220)
    final, summary = final_table(request.getfixturevalue(app), table, "--eps", 0.05)
    before, after = (sum(energies(moved(each, 0, -220), 0.05)) for each in (table, final))
    assert after == pytest.approx(before, rel=0.01)
    assert summary["values"]["energy_error"] == pytest.approx(abs(after / before - 1), abs=3e-4)


@pytest.mark.parametrize("app", ["nbody", "tree"])
def test_default_steps_suit_any_units(request, app):
    def steps(length, time):
        options = ["--eps", 0.05 * length, "--t-end", time / 2]
        final, summary = final_table(
            request.getfixturevalue(app), in_units(CLUSTER, length, time), *options
        )
        values = summary["values"]
        return values.get("particle_steps", values.get("steps")), final[:, 1:4] / length

    usual, positions = steps(1, 1)
    for length, time in [(3e16, 3e13), (1e-5, 1e-15)]:
        count, found = steps(length, time)
        assert count == pytest.approx(usual, rel=0.5)
        assert np.abs(found - positions).max() < 2e-3


def test_the_longest_step_in_henon_units_is_an_eighth(nbody):
    assert nbody.verified(DATA / "plummer256.txt", "--t-end", 0)["parameters"]["dt-max"] == 1 / 8


@pytest.mark.parametrize(("asteroids", "ranks"), [(0, 3), (500, 1), (500, 2)])
def test_the_tree_follows_a_moon_or_fails(tree, nbody, backend, asteroids, ranks):
    table = planets(asteroids)
    exact = final_table(nbody, table[:3], "--eta", 0.002)[0]
    found = final_table(tree, table, ranks=ranks)[0]
    error = (found[2] - found[1] - exact[2] + exact[1])[1:4]
    assert np.linalg.norm(error) < 0.02 * MOON_RADIUS
    assert failed_checks(tree, table, "--dt", 1 / 16, ranks=ranks) == {"time_step"}


def test_the_trees_step_foresees_a_comets_pericentre(tree, nbody):
    table = np.array([[1, 0, 0, 0, 0, 0, 0], [0, 1, 0, 0, 0, 0.2, 0]])
    exact = final_table(nbody, table, "--eta", 0.002, "--t-end", 2)[0]
    assert final_table(tree, table, "--t-end", 2)[0] == pytest.approx(exact, abs=0.03)
    assert failed_checks(tree, table, "--t-end", 2, "--dt", 0.01) == {"time_step"}


def test_a_collapse_that_the_start_does_not_show_is_run_again_with_shorter_steps(tree, backend):
    table = np.zeros((216, 7))
    table[:, 0] = 1 / 216
    table[:, 1:4] = np.indices((6, 6, 6)).reshape(3, -1).T / 3
    table[:, 1:4] += np.random.default_rng(2).uniform(0, 0.1, (216, 3))
    final, summary = final_table(tree, table, "--eps", 0.02, "--t-end", 2.5)
    assert any("run again" in note for note in summary["notes"])
    assert summary["parameters"]["dt"] == 2.5 / summary["values"]["steps"]
    assert sum(energies(final, 0.02)) == pytest.approx(sum(energies(table, 0.02)), rel=0.011)


def test_an_orbit_that_no_shared_step_can_afford_is_refused(tree):
    path = save_table(tree.folder / "in.txt", [[1, 0, 0, 0, 0, 0, 0], [1, 1, 0, 0, 0, 0, 0]])
    assert "use assay-nbody" in tree.refused(path)
