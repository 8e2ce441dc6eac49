"""A real one-node Slurm on loopback, ReFrame and JUBE."""

import getpass
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from assay.results import read_result
from command_tools import assay, environment
from conftest import BIN, ROOT

PATH = os.environ["PATH"] + ":/usr/sbin"
HOST = socket.gethostname().split(".")[0]


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name, path=PATH)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {' '.join(missing)}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def slurm_settings(folder):
    return f"""ClusterName=test
MailProg=/bin/true
SlurmctldHost={HOST}(127.0.0.1)
SlurmctldPort={free_port()}
SlurmdPort={free_port()}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser={getpass.getuser()}
SlurmdUser={getpass.getuser()}
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/pgid
MpiDefault=pmix
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName={HOST} NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES
"""


pytestmark = pytest.mark.xdist_group("site")


@pytest.fixture(scope="module")
def slurm():
    """The variables that reach it. Its daemons listen on the address of the host's name."""
    if not subprocess.getoutput(f"getent ahostsv4 {HOST}").startswith("127.0.0.1 "):
        pytest.skip(f"{HOST} is not 127.0.0.1, so Slurm would not be on loopback")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "slurm.conf").write_text(slurm_settings(folder))
        (folder / "munge.key").write_bytes(os.urandom(128))
        # Slurm's plug-ins cannot be bound eagerly.
        variables = {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": PATH, "LD_BIND_NOW": ""}
        files = [
            f"--{kind}={folder}/munge.{kind.removesuffix('-file')}"
            for kind in ("socket", "key-file", "pid-file", "seed-file")
        ]
        daemons = []
        try:
            for command in (
                ["munged", "--foreground", "--force", *files],
                ["slurmctld", "-D"],
                ["slurmd", "-D"],
            ):
                daemons.append(subprocess.Popen(command, env=environment(**variables)))
                time.sleep(0.5)
            for _ in range(100):
                state = subprocess.run(
                    ["sinfo", "-h", "-o", "%t"],
                    env=environment(**variables),
                    capture_output=True,
                    text=True,
                ).stdout
                if state.strip() == "idle":
                    break
                time.sleep(0.3)
            if state.strip() != "idle":
                pytest.skip("Slurm's daemons cannot start here")
            # The limits are measured now, so that no run with a short time limit has to.
            for ranks in (1, 2):
                assay(folder, *RUN, "nbody", "--ranks", ranks, "--slurm", "submit", **variables)
            yield variables
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait(30)


with_slurm = needs("munged", "slurmctld", "slurmd")
RUN = ["run", "--case", "tiny", "--backend", "cpu"]


@with_slurm
@pytest.mark.alone
def test_jobs_wait_their_turn_without_using_their_time(tmp_path, slurm):
    subprocess.run(
        ["sbatch", "--exclusive", "--wrap", "sleep 9"],
        cwd=tmp_path,
        env=environment(**slurm),
        check=True,
    )
    folder = "it's $(a) %j folder"
    options = [
        "nbody",
        "fft",
        "--ranks",
        2,
        "--slurm",
        "submit",
        "--time-limit",
        8,
        "--output",
        folder,
    ]
    done = assay(tmp_path, *RUN, *options, **slurm)
    assert done.status == 0, done.stderr
    result = read_result(tmp_path / folder / "fft-tiny-2ranks.h5")
    assert len(result.ranks) == 2 and "SLURM_JOB_ID" in result.summary["system"]["environment"]


@with_slurm
@pytest.mark.alone
def test_written_jobs_are_collected_and_one_that_runs_too_long_is_stopped(tmp_path, slurm):
    (tmp_path / "m.ini").write_text(
        "[machine]\nlauncher = srun\ntime-limit = 4\n[options]\ntree = --t-end 1000\n"
    )
    options = ["nbody", "tree", "--machine", "m.ini", "--each-node", "--output", "out"]
    lines = assay(tmp_path, *RUN, *options, "--slurm", "write", **slurm).stdout.splitlines()
    assert len(lines) == 2 and not list(tmp_path.glob("out/*.h5"))
    subprocess.run(
        lines[0].replace("sbatch", "sbatch --wait", 1),
        shell=True,
        env=environment(**slurm),
        check=True,
    )
    done = assay(tmp_path, "run", "--resume", "--output", "out", "--slurm", "submit", **slurm)
    assert "waiting for 1 Slurm jobs" in done.stderr
    assert re.search(rf"nbody-tiny-{HOST} +verified.*\n.*tree-tiny-{HOST} +TIMED OUT", done.stdout)


@with_slurm
@pytest.mark.alone
def test_srun_and_a_job_that_slurm_refuses(tmp_path, slurm):
    (tmp_path / "m.ini").write_text(
        "[machine]\nlauncher = srun\nsbatch-options = --partition=none\n"
    )
    assert assay(tmp_path, *RUN, "nbody", "--machine", "m.ini", "--ranks", 2, **slurm).status == 0
    done = assay(tmp_path, *RUN, "nbody", "--machine", "m.ini", "--slurm", "submit", **slurm)
    assert done.status == 3 and "partition" in done.stderr


def run_tool(folder, *command, **variables):
    return subprocess.run(
        command,
        cwd=folder,
        env=environment(ASSAY_BIN=str(BIN), **variables),
        capture_output=True,
        text=True,
        timeout=300,
    )


@needs("reframe")
def test_reframe(tmp_path):
    check = ["reframe", "-c", ROOT / "contrib" / "reframe_check.py", "-r", "-n", "%app=nbody"]
    done = run_tool(tmp_path, *check, "-S", "case=tiny", "--performance-report", HOME=str(tmp_path))
    assert done.returncode == 0 and "seconds" in done.stdout, done.stdout
    assert run_tool(tmp_path, *check, "-S", "case=none", HOME=str(tmp_path)).returncode == 1


@needs("jube")
def test_jube(tmp_path):
    done = run_tool(
        tmp_path,
        "jube",
        "run",
        ROOT / "contrib" / "jube.xml",
        "-r",
        "-o",
        tmp_path / "runs",
        ASSAY_CASE="tiny",
    )
    rows = re.findall(r"tiny \| +1 \| +true \| +\d", done.stdout)
    assert len(rows) == len(list(BIN.glob("assay-*"))), done.stdout + done.stderr
