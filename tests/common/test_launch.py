"""How the programs start: under the right launcher, the wrong one, and many at once."""

import os
import platform
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from command_tools import assay
from conftest import BIN, MPIEXEC

APPS = sorted(path.name for path in BIN.glob("assay-*"))


def needs_open_mpi_4():
    if b"OpenRTE" not in subprocess.run([MPIEXEC, "--version"], capture_output=True).stdout:
        pytest.skip("the launcher is not Open MPI 4's")


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="reads the trace of glibc's loader")
@pytest.mark.parametrize("ranks", [1, 2])
def test_no_library_is_bound_lazily_once_mpi_starts(nbody, tmp_path, ranks):
    needs_open_mpi_4()
    del nbody.environment["LD_BIND_NOW"]
    trace = ["env", "LD_DEBUG=reloc", f"LD_DEBUG_OUTPUT={tmp_path / 'loader'}"]
    command = nbody.command("tiny", "--dry-run", ranks=ranks)
    command[command.index(str(nbody.path)) : 0] = trace
    subprocess.run(command, env=nbody.environment, capture_output=True, check=True)
    traces = [path.read_text() for path in tmp_path.glob("loader.*")]
    assert len(traces) == ranks
    for text in traces:
        last_start = text[text.rindex(f"relocation processing: {nbody.path}") :]
        assert "relocation processing" in last_start and "mca_" in last_start
        assert "(lazy)" not in last_start


@pytest.mark.parametrize("program", APPS)
@pytest.mark.parametrize("question", ["--help", "--version"])
def test_help_and_version_do_not_start_mpi(program, question):
    """With these settings, the start of Open MPI or MPICH fails."""
    broken = {**os.environ, "OMPI_MCA_pml": "none", "PMI_PORT": "nowhere"}
    done = subprocess.run([BIN / program, question], env=broken, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert program in done.stdout


def test_several_ranks_print_the_help_once(nbody):
    assert nbody.run("--help", ranks=3).stdout.count("Usage:") == 1


def blocked_session_folder(folder):
    """A file where Open MPI 4 would make the folder that all of a user's jobs share."""
    needs_open_mpi_4()
    folder.mkdir()
    blocker = folder / f"ompi.{platform.node().split('.')[0]}.{os.getuid()}"
    blocker.touch()
    return blocker


def test_programs_that_start_alone_share_no_folder_and_leave_none(nbody, tmp_path):
    blocker = blocked_session_folder(tmp_path / "tmp")
    del nbody.environment["OMPI_MCA_orte_tmpdir_base"]
    variables = {"TMPDIR": str(blocker.parent)}
    assert nbody.run("tiny", "--dry-run", ranks=2, environment=variables).status != 0
    with ThreadPoolExecutor(8) as pool:
        runs = pool.map(lambda _: nbody.run("tiny", "--dry-run", environment=variables), range(16))
    assert [run.status for run in runs] == [0] * 16
    assert list(blocker.parent.iterdir()) == [blocker]


def test_the_command_gives_each_mpirun_a_folder_of_its_own(tmp_path, monkeypatch):
    blocker = blocked_session_folder(tmp_path / "tmp")
    monkeypatch.delenv("OMPI_MCA_orte_tmpdir_base")
    for command in (["run", "nbody", "--case", "tiny", "--output", "out"], ["doctor"]):
        outcome = assay(tmp_path, *command, "--ranks", 2, TMPDIR=str(blocker.parent))
        assert outcome.status == 0, outcome.stdout + outcome.stderr
    assert list(blocker.parent.iterdir()) == [blocker]


def other_launcher():
    """What the launcher of the other family of MPI sets."""
    if b"Open" in subprocess.run([MPIEXEC, "--version"], capture_output=True).stdout:
        return {"PMI_RANK": "0", "PMI_SIZE": "4"}
    return {"OMPI_COMM_WORLD_RANK": "0", "OMPI_COMM_WORLD_SIZE": "4"}


def test_another_mpis_launcher_is_an_error(nbody, limits):
    for program, argument in [(nbody, "tiny"), (limits, "--doctor")]:
        message = program.refused(argument, status=3, environment=other_launcher())
        assert "_SIZE=4" in message
        assert "another MPI" in message
    assert list(nbody.folder.iterdir()) == []


def test_srun_without_mpi_is_an_error_but_its_shell_and_a_batch_script_are_not(nbody):
    step = {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "2"}
    assert "--mpi" in nbody.refused("tiny", status=3, environment=step)
    for variables in ({**step, "SLURM_PTY_PORT": "1"}, {"SLURM_PROCID": "0", "SLURM_NTASKS": "2"}):
        assert nbody.run("tiny", "--dry-run", environment=variables).status == 0


def run_unlike_ranks(program, first, second):
    command = [MPIEXEC, "-n", "1", *map(str, first), ":", "-n", "1", *map(str, second)]
    options = {"cwd": program.folder, "env": program.environment, "timeout": 60}
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--particles", 301], "particles is 301 here, and 300 on rank 0"),
        (["--repeat", 2], "repeat"),
        (["--variant", "plain"], "variant"),
        (["--dry-run"], "dry-run"),
        (["--task", "forces"], "task"),
        (["--etaa", 1], "did you mean"),
    ],
)
def test_ranks_with_different_options_are_refused(nbody, options, named):
    done = run_unlike_ranks(nbody, nbody.command("tiny"), nbody.command("tiny", *options))
    assert done.returncode == 2
    assert named in done.stderr


def test_ranks_of_different_programs_or_files_are_refused(nbody, eri):
    done = run_unlike_ranks(nbody, nbody.command("tiny"), eri.command("tiny"))
    assert (done.returncode, "the program" in done.stderr) == (2, True)
    for name, atoms in [("a", "He 0 0 0"), ("b", "Ne 0 0 0")]:
        (eri.folder / name).mkdir()
        (eri.folder / name / "m.xyz").write_text(atoms)
    done = run_unlike_ranks(eri, *(["-wdir", name, *eri.command("m.xyz")] for name in "ab"))
    assert (done.returncode, "the problem" in done.stderr) == (2, True)


def test_ranks_may_differ_in_their_threads(nbody):
    first, second = (nbody.command("tiny", "--dry-run", "--threads", n) for n in (1, 2))
    assert run_unlike_ranks(nbody, first, second).returncode == 0
