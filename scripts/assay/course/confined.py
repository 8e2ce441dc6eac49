"""Runs a student's code under caps. They stop accidents; they are no sandbox."""

import os
import resource
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from assay.running.direct import stop

MAX_FILE_BYTES = 1 << 29  # leaves room for MPI's shared memory
SHOWN_BYTES = 4000


@dataclass(frozen=True)
class Caps:
    seconds: float
    memory_bytes: int  # for each process


@dataclass(frozen=True)
class Ending:
    status: int | None  # None: it ran out of time
    output: str  # the start of it


def run_confined(command: list[str], folder: Path, caps: Caps, variables: dict[str, str]) -> Ending:
    def set_caps() -> None:
        # The data segment, since CUDA reserves more address space than any machine has memory.
        for kind, cap in [
            (resource.RLIMIT_DATA, caps.memory_bytes),
            (resource.RLIMIT_FSIZE, MAX_FILE_BYTES),
            (resource.RLIMIT_CORE, 0),
        ]:
            hard = resource.getrlimit(kind)[1]
            least = cap if hard == resource.RLIM_INFINITY else min(cap, hard)
            resource.setrlimit(kind, (least, least))

    with tempfile.TemporaryFile(dir=folder) as log:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            preexec_fn=set_caps,
        )
        try:
            status: int | None = process.wait(caps.seconds)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            stop(process)
        log.seek(0)
        return Ending(status, log.read(SHOWN_BYTES).decode(errors="replace"))
