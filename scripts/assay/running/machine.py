"""The machine file: how to start a program at a site, and what hardware to expect."""

import os
import re
import shlex
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from assay.status import AssayError, Status
from assay.text import Section, read_sections

DAY = 86400
BACKENDS = ["auto", "cpu", "gpu"]
# The command, and what it takes to stay on one node.
LAUNCHERS = {
    "mpirun": ("mpirun -n {ranks} --bind-to none", "--host {node}:{ranks}"),
    "srun": ("srun --ntasks={ranks} --kill-on-bad-exit", "--nodes=1 --nodelist={node}"),
}
HOST_NAME = re.compile(r"\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class Machine:
    launcher: str = "mpirun"
    launcher_options: str = ""
    node_option: str = ""
    backend: str = "auto"
    gpus: int = 0
    ranks_per_node: int = 0
    nodes: str = ""
    time_limit: float = 3600
    queue_limit: float = DAY
    sbatch_options: str = ""
    setup: str = ""
    options: dict[str, str] = field(default_factory=dict)

    def launch(self, ranks: int, node: str) -> list[str]:
        """What goes before a program. One rank on this host needs no mpirun."""
        here = node in ("", socket.gethostname(), "localhost")
        if self.launcher == "mpirun" and ranks == 1 and here and not self.launcher_options:
            return []
        command, on_node = LAUNCHERS.get(self.launcher, (self.launcher, ""))
        if node and not (self.node_option or on_node):
            raise AssayError("to run on each node, the machine file needs a node-option")
        words = shlex.split(
            f"{command} {self.launcher_options} {self.node_option or on_node if node else ''}"
        )
        if self.launcher == "srun" and self.gpus:
            words.append(f"--gpus-per-node={self.gpus}")
        if self.launcher == "srun" and not node and self.ranks_per_node:
            words.append(f"--nodes={self.nodes_for(ranks)}")
        values = {
            "ranks": ranks,
            "node": node,
            "nodes": 1 if node else self.nodes_for(ranks),
            "gpus": self.gpus,
        }
        return [
            re.sub(r"\{(ranks|nodes|node|gpus)\}", lambda name: str(values[name[1]]), word)
            for word in words
        ]

    def prepared(self, command: list[str]) -> list[str]:
        """In a login shell, where `module` is known."""
        shell = ["bash", "-lc", f'{self.setup} && exec "$@"', "assay"]
        return [*shell, *command] if self.setup else command

    @contextmanager
    def environment(self) -> Iterator[dict[str, str]]:
        """For one start of the launcher. A user's Open MPI 4 jobs share a session folder under
        TMPDIR, and one that ends can remove it while another starts, so each mpirun has its own."""
        if self.launcher == "srun":
            yield dict(os.environ)
            return
        with tempfile.TemporaryDirectory(prefix="assay-", ignore_cleanup_errors=True) as folder:
            yield {**os.environ, "TMPDIR": folder}

    def nodes_for(self, ranks: int) -> int:
        return -(-ranks // (self.ranks_per_node or ranks))

    def node_names(self) -> list[str]:
        names = self.nodes or os.environ.get("SLURM_JOB_NODELIST", "")
        if not names and self.launcher == "srun":
            names = ask_slurm("sinfo", "--noheader", "--Node", "--format=%N")
        if "[" in names:
            names = ask_slurm("scontrol", "show", "hostnames", "--", ",".join(names.split()))
        nodes = list(dict.fromkeys(names.replace(",", " ").split())) or [socket.gethostname()]
        for node in nodes:
            if not HOST_NAME.fullmatch(node):
                raise AssayError(f"'{node}' is not a host name")
        return nodes


def ask_slurm(*command: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise AssayError(f"cannot run {command[0]}: {error}", Status.CANNOT_RUN) from error
    if done.returncode != 0:
        raise AssayError(f"{command[0]} failed: {done.stderr.strip()}", Status.CANNOT_RUN)
    return done.stdout


def shell_words(section: Section, key: str, otherwise: str = "") -> str:
    text = section.text(key, otherwise)
    try:
        shlex.split(text)
    except ValueError as error:
        raise AssayError(f"{section.where}: {key}: {error}") from error
    return text


def read_machine(path: Path) -> Machine:
    sections = read_sections(path)
    if "machine" not in sections or set(sections) - {"machine", "options"}:
        raise AssayError(f"{path} needs a section [machine], and may have [options]")
    section = sections["machine"]
    launcher = shell_words(section, "launcher", "mpirun")
    machine = Machine(
        launcher=launcher.lower() if launcher.lower() in LAUNCHERS else launcher,
        launcher_options=shell_words(section, "launcher-options"),
        node_option=shell_words(section, "node-option"),
        backend=section.text("backend", "auto").lower(),
        gpus=0
        if section.left.get("gpus") == "0" and section.text("gpus")
        else section.count("gpus") or 0,
        ranks_per_node=section.count("ranks-per-node") or 0,
        nodes=section.text("nodes"),
        time_limit=section.number("time-limit") or Machine.time_limit,
        queue_limit=section.number("queue-limit") or Machine.queue_limit,
        sbatch_options=shell_words(section, "sbatch-options"),
        setup=section.text("setup"),
        options={
            app: shell_words(sections["options"], app) for app in list(sections["options"].left)
        }
        if "options" in sections
        else {},
    )
    section.finish()
    if machine.backend not in BACKENDS:
        raise AssayError(f"{path}: backend must be one of {', '.join(BACKENDS)}")
    if machine.launcher not in LAUNCHERS and "{ranks}" not in machine.launcher:
        raise AssayError(
            f"{path}: launcher must be mpirun, srun, or a command with {{ranks}} in it"
        )
    if machine.gpus and machine.backend == "cpu":
        raise AssayError(f"{path}: it has gpus, so its backend cannot be cpu")
    return replace(machine, backend="gpu") if machine.gpus else machine
