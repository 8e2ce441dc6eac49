"""Every mini-app on awkward numbers of ranks, over a network, and when the machine lets it down."""

import json
import os
import shutil
import signal
import subprocess

import pytest
from conftest import BIN, CACHE, MPIEXEC, Program, backend_of, slow

APPS = sorted(path.name.removeprefix("assay-") for path in BIN.glob("assay-*"))
TOO_LARGE = {
    "dense": ["--task", "pdgemm", "--size", 2000000],
    "eri": ["--waters", 1500, "--basis", "def2-SVP"],
    "fft": ["--grid", 2000, "--molecules", 8],
    "limits": ["--copy-mib", 50000000],
    "nbody": ["--particles", 1e11],
    "sparse": ["--molecules", 4000000],
    "stencil": ["medium", "--grid", 600, "--bands", 4000],
    "tree": ["--particles", 2e9],
}


@pytest.fixture(params=APPS)
def app(request, tmp_path):
    return Program(request.param, tmp_path, CACHE, backend_of(request))


def namespaces(*kinds):
    command = ["unshare", "--map-root-user", *kinds]
    if (
        not shutil.which("unshare")
        or subprocess.run([*command, "true"], capture_output=True).returncode
    ):
        pytest.skip("needs namespaces")
    return command


@pytest.mark.parametrize("ranks", [2, 4, 5, slow(6), slow(7)])
def test_tiny_verifies_on_any_ranks(app, ranks):
    """Each mini-app's own tests have 1 and 3."""
    assert app.verified("tiny", "--repeat", 1, "--warmup", 0, ranks=ranks)["ranks"] == ranks


def test_too_much_memory_is_refused_before_any_work(app):
    message = app.refused(*TOO_LARGE[app.path.name.removeprefix("assay-")], status=3)
    assert all(word in message for word in ["not enough", "needed", "free"])
    assert list(app.folder.iterdir()) == []


def test_a_device_that_fails_on_one_rank_ends_the_run_with_its_cause(app):
    def run(failing):
        command = app.command("tiny", "--repeat", 1, "--warmup", 0, "--threads", 1)
        preload = f"LD_PRELOAD={BIN.parent / 'tests' / 'libfailing_allocation.so'}"
        second = ["env", preload, f"FAILING_ALLOCATION={failing}", *command]
        return subprocess.run(
            [MPIEXEC, "-n", "1", *command, ":", "-n", "1", *second],
            cwd=app.folder,
            env=app.environment,
            capture_output=True,
            text=True,
            timeout=60,
        )

    assert run(0).returncode == 0
    count = int((app.folder / "allocations").read_text())
    results = set(app.folder.glob("*.h5*"))
    for failing in (count // 3, count):
        done = run(failing)
        assert (done.returncode, "memory" in done.stderr) == (3, True), (failing, done.stderr)
    assert set(app.folder.glob("*.h5*")) == results


def test_a_killed_rank_ends_the_run_and_leaves_no_result(nbody):
    """Each rank notes its process, and becomes the program."""
    command = nbody.command("tiny", "--repeat", 100000, "--output", "out.h5", ranks=2)
    command[3:3] = ["sh", "-c", 'echo $$ >pid; exec "$@"', "sh"]
    with subprocess.Popen(
        command,
        cwd=nbody.folder,
        env=nbody.environment,
        stderr=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        next(line for line in process.stderr if "repetition" in line)
        os.kill(int((nbody.folder / "pid").read_text()), signal.SIGKILL)
        output = "".join(process.communicate(timeout=60))
    assert process.returncode != 0
    assert "signal 9" in output
    assert list(nbody.folder.glob("*h5*")) == []


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("size", "options"),
    [
        ("12k", "--output disk/out.h5"),
        ("200k", "--output disk/out.h5 --fields"),
        *(slow(size, "--output disk/out.h5 --fields") for size in ["4k", "68k", "540k"]),
        *(("300k", f"--snapshot disk/out.{form}") for form in ["h5", "txt"]),
    ],
)
def test_a_full_disk_is_named_and_leaves_nothing_cut_short(nbody, ranks, size, options):
    (nbody.folder / "disk").mkdir()
    script = f"""
        mount -t tmpfs -o size={size} none disk
        timeout 60 "$@"; echo "status $?, left: $(ls -A disk)."
    """
    command = nbody.command("--particles", 9000, "--t-end", 0, *options.split(), ranks=ranks)
    done = subprocess.run(
        [*namespaces("--mount"), "sh", "-c", script, "sh", *command],
        cwd=nbody.folder,
        env=nbody.environment,
        capture_output=True,
        text=True,
    )
    assert done.stdout.endswith("status 3, left: .\n"), done.stdout + done.stderr
    assert "is its disk full" in done.stderr or "out.txt: No space left" in done.stderr


TWO_HOSTS = """
    mount -t tmpfs none /run; ip link set lo up; ip netns add other
    ip link add near type veth peer name far netns other
    ip address add 10.77.0.1/24 dev near; ip link set near up
    ip -n other address add 10.77.0.2/24 dev far
    ip -n other link set far up; ip -n other link set lo up
    "$@"
    ip -n other -s -j link show far >traffic.json
"""
# In place of ssh. It drops the host's name, and runs the rest there under a name of its own.
REMOTE_SHELL = """#!/bin/sh
shift
exec ip netns exec other unshare --uts sh -c "hostname other; $*"
"""


def test_tiny_verifies_between_two_hosts_over_tcp(app):
    if not shutil.which("ip") or "Open" not in subprocess.getoutput(f"{MPIEXEC} --version"):
        pytest.skip("needs ip, and Open MPI")
    shell = app.folder / "remote"
    shell.write_text(REMOTE_SHELL)
    shell.chmod(0o755)
    launcher = [MPIEXEC, "--host", "10.77.0.1:2,10.77.0.2:1", "--bind-to", "none", "-n", "3"]
    launcher += ["--mca", "plm_rsh_agent", str(shell), "--mca", "pml", "ob1"]
    variables = {"OMPI_MCA_btl": "tcp,self", "OMPI_MCA_mpi_yield_when_idle": "1"}
    done = subprocess.run(
        [
            *namespaces("--mount", "--net"),
            "sh",
            "-ec",
            TWO_HOSTS,
            "sh",
            *launcher,
            *app.command("tiny", "--repeat", 1, "--warmup", 0, "--threads", 1, "--json"),
        ],
        cwd=app.folder,
        env={**app.environment, **variables},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    assert (summary["verified"], summary["system"]["nodes"]) == (True, 2)
    sent = json.loads((app.folder / "traffic.json").read_text())[0]["stats64"]["tx"]["bytes"]
    assert sent >= summary["system"]["ranks"][2]["traffic"]["bytes"]
