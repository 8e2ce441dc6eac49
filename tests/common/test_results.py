"""What every mini-app promises: verification, the summary, and the result file."""

import json
import os
import resource
import signal
import subprocess

import h5py
import numpy as np
import pytest
from nbody_tools import DATA
from stencil_tools import run_for_fields

SMALL_RUN = ["--particles", 200, "--repeat", 2]


@pytest.fixture(params=["nbody", "limits"])
def program(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_summary_and_the_file_agree_with_the_samples(program, backend, ranks):
    summary = program.verified("tiny", ranks=ranks)
    assert (summary["case"], summary["backend"], summary["ranks"]) == ("tiny", backend, ranks)
    assert all(check["error"] <= check["tolerance"] for check in summary["checks"])
    assert summary["fom"]["low"] <= summary["fom"]["value"] <= summary["fom"]["high"]
    assert len(summary["system"]["ranks"]) == ranks
    for name in ["copy", "fp64_fma", "fp32_fma", "dgemm"]:
        each = [rank["limits"][name] for rank in summary["system"]["ranks"]]
        assert summary["limits"][name] == pytest.approx(sum(each))

    with h5py.File(program.folder / summary["parameters"]["output"]) as result:
        assert json.loads(result["summary"][()]) == summary
        assert result.attrs["format_version"] == 1
        assert result["fom"].attrs["value"] == summary["fom"]["value"]
        assert result["samples/seconds"].shape == (ranks, 6)
        slowest = result["samples/seconds"][()].max(axis=0)
        expected = {"median": np.median(slowest), "low": slowest.min(), "high": slowest.max()}
        assert summary["seconds"] == pytest.approx(expected)
        for phase in summary["phases"]:
            seconds = result[f"samples/phases/{phase['name']}/seconds"][()]
            assert phase["seconds"] == pytest.approx(np.median(seconds.max(axis=0)))


def test_a_phase_is_judged_against_the_recorded_limit(nbody, backend):
    summary = nbody.verified("kernel-double", *SMALL_RUN)
    forces = next(phase for phase in summary["phases"] if phase["name"] == "forces")
    assert forces["flops"] == pytest.approx(60 * 200 * 199)
    assert forces["fraction"] == pytest.approx(forces["rate"] / summary["limits"]["fp64_fma"])
    assert summary["fom"]["value"] == pytest.approx(200 * 199 / summary["seconds"]["median"])
    assert summary["seconds"]["low"] is None


@pytest.mark.parametrize(
    ("app", "arguments", "caught_by"),
    [
        ("limits", ["tiny"], {"copy"}),
        ("nbody", ["tiny"], {"centre_of_mass", "last_step"}),
        ("nbody", ["kernel-double", *SMALL_RUN], {"third_law"}),
        ("nbody", ["kernel-mixed", *SMALL_RUN], {"third_law"}),
        ("nbody", ["kernel-small-blocks", *SMALL_RUN, "--steps", 9], {"trajectories"}),
    ],
)
@pytest.mark.parametrize("ranks", [1, 2])
def test_an_injected_fault_fails_the_run(request, backend, app, arguments, caught_by, ranks):
    program = request.getfixturevalue(app)
    outcome = program.run(*arguments, "--inject-fault", "--json", ranks=ranks)
    assert outcome.status == 1
    assert outcome.failed_checks >= caught_by | {"repetitions"}
    assert (outcome.summary["verified"], outcome.summary["fom"]) == (False, None)


def test_a_failed_run_keeps_its_particles_but_writes_no_snapshot(nbody):
    options = ["--energy-tolerance", 1e-15, "--snapshot", "out.txt", "--output", "run.h5"]
    outcome = nbody.run(DATA / "figure8.txt", *options)
    assert outcome.status == 1
    assert "FAILED" in outcome.stdout
    assert "pair/s" not in outcome.stdout
    assert not (nbody.folder / "out.txt").exists()
    with h5py.File(nbody.folder / "run.h5") as result:
        assert not result.attrs["verified"]
        assert result["fields/Coordinates"].shape == (3, 3)


def test_the_table_shows_the_run(nbody):
    table = nbody.run("tiny").stdout
    for part in ["case tiny (frozen", "CPU:", "sampled_forces", "% of fp64_fma", "95% interval"]:
        assert part in table


@pytest.mark.parametrize("option", ["--output", "--snapshot"])
def test_nothing_is_replaced_without_overwrite(nbody, option):
    path = nbody.folder / "precious.h5"
    path.write_text("keep")
    assert "--overwrite" in nbody.refused("tiny", option, path, ranks=2)
    assert path.read_text() == "keep"
    nbody.verified("tiny", option, path, "--overwrite", ranks=2)
    assert h5py.is_hdf5(path)


def run_at_once(program, count, *arguments):
    command = program.command("tiny", "--threads", 1, *arguments)
    options = {"cwd": program.folder, "env": program.environment, "stdout": subprocess.DEVNULL}
    return sorted(
        run.wait() for run in [subprocess.Popen(command, **options) for _ in range(count)]
    )


def test_runs_at_once_share_a_folder(nbody):
    nbody.verified("tiny", "--threads", 1)
    assert run_at_once(nbody, 6) == [0] * 6
    assert [h5py.is_hdf5(path) for path in nbody.folder.iterdir()] == [True] * 7


def test_only_one_of_several_runs_gets_a_name(nbody):
    assert run_at_once(nbody, 4, "--output", "same.h5") == [0, 2, 2, 2]
    assert [path.name for path in nbody.folder.iterdir()] == ["same.h5"]


def test_a_limit_on_file_size_leaves_no_result(nbody):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    options = {"preexec_fn": limit_file_size, "restore_signals": False}
    # Keeps MPI's own start-up files out of the way of the limit.
    environment = {"PMIX_MCA_gds": "hash", "UCX_TLS": "self"}
    message = nbody.refused("tiny", status=3, environment=environment, **options)
    assert "cannot write" in message
    assert not list(nbody.folder.iterdir())


def test_only_listed_variables_are_recorded(nbody):
    environment = {"OMP_NUM_THREADS": "1", "MY_TOKEN": "hunter2"}
    summary = nbody.verified("tiny", environment=environment)
    assert summary["system"]["environment"]["OMP_NUM_THREADS"] == "1"
    assert summary["parameters"]["threads"] == 1
    assert "hunter2" not in json.dumps(summary)


def test_a_name_that_is_not_utf8_still_gives_json(nbody):
    name = os.fsdecode(b'caf\xe9 "1".txt')
    try:
        (nbody.folder / name).write_text((DATA / "figure8.txt").read_text())
    except OSError:
        pytest.skip("this file system takes UTF-8 names only")
    assert nbody.verified(name)["parameters"]["input"] == 'caf? "1".txt'


@pytest.mark.gpu
@pytest.mark.card
def test_the_gpu_and_its_energy_are_recorded(nbody):
    summary = nbody.verified("kernel-double", "--particles", 100000, "--repeat", 80)
    gpu = summary["system"]["ranks"][0]["gpu"]
    assert gpu["uuid"].startswith("GPU-")
    if gpu["clock_hertz"] is None or summary["energy"] is None:
        pytest.skip("the card has no energy counter here, or the run was too short for it")
    assert "GPU boards" in summary["energy"]["scope"]
    assert 0 < summary["energy"]["watts"] < 2000


@pytest.mark.gpu
@pytest.mark.card
def test_energy_leaves_out_the_resets(stencil):
    """Each reset of this case, the starting guess, takes longer than the timed iterations."""
    summary = stencil.verified("medium", "--iterations", 5, "--davidson", 1, "--repeat", 6)
    energy, gpu = summary["energy"], summary["system"]["ranks"][0]["gpu"]
    if energy is None:
        pytest.skip("the card has no energy counter here, or the run was too short for it")
    # The joules are a mean, which on a shared card can be well above the median repetition's.
    watts = energy["gpu_joules"] / summary["seconds"]["high"]
    assert 0 < watts < 1.15 * gpu["power_limit_watts"]


@pytest.mark.gpu
@pytest.mark.card
def test_fp64_is_not_emulated_whatever_the_environment_says(dense):
    emulation = {"CUBLAS_EMULATE_DOUBLE_PRECISION": "1", "CUBLAS_EMULATION_STRATEGY": "eager"}
    arguments = ["small", "--task", "rpa", "--variant", "plain", "--repeat", 1]
    true, asked = (run_for_fields(dense, *arguments, environment=each) for each in ({}, emulation))
    assert any("true FP64" in note for note in asked[0]["notes"])
    for name, field in true[1].items():
        np.testing.assert_array_equal(asked[1][name], field)


def test_measuring_the_limits_is_not_in_the_peak_memory(nbody):
    first, second = (nbody.verified("tiny", "--limits-cache", "fresh") for _ in range(2))
    assert (
        first["system"]["ranks"][0]["device_bytes"] == second["system"]["ranks"][0]["device_bytes"]
    )
