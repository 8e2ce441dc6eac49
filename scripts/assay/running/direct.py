"""Runs a plan from this process: one run at a time on each node."""

import contextlib
import os
import shlex
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from assay.groups import group
from assay.running.plan import TIMED_OUT, Plan, Run
from assay.status import say
from assay.text import si

NODES_AT_ONCE = 64
SECONDS_TO_STOP = 5
SECONDS_A_SIGN_OF_LIFE = 30
NOT_FOUND = 127


def stop(process: subprocess.Popen[bytes]) -> None:
    """Asks first, so that a launcher can end its ranks on other nodes."""
    for ending in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, ending)
            process.wait(SECONDS_TO_STOP)


def watch(
    plan: Plan, run: Run, process: subprocess.Popen[bytes], interrupted: threading.Event
) -> int | None:
    """The exit status, or None if the user has interrupted. mpirun has no queue to wait in."""
    machine = plan.machine
    queued = machine.launcher != "mpirun"
    start = spoke = time.monotonic()
    while process.poll() is None:
        now = time.monotonic()
        if queued and plan.file(run, "started").exists():
            queued, start = False, now
        if interrupted.wait(0.02) or now - start > (
            machine.queue_limit if queued else machine.time_limit
        ):
            stop(process)
            return None if interrupted.is_set() else TIMED_OUT
        if now - spoke > SECONDS_A_SIGN_OF_LIFE and not run.node:
            spoke = now
            say(f"  {run.name}: {'waiting' if queued else 'running'} for {si(now - start, 's')}")
    return process.returncode


def execute(plan: Plan, run: Run, interrupted: threading.Event) -> None:
    command = plan.machine.prepared(plan.command(run))
    with plan.file(run, "log").open("a") as log, plan.machine.environment() as environment:
        print(f"\n$ {shlex.join(command)}", file=log, flush=True)
        try:
            # In the folder, so that no file in the user's own can be taken for the case.
            process = subprocess.Popen(
                command,
                cwd=plan.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        except OSError as error:
            print(error, file=log)
            code: int | None = NOT_FOUND
        else:
            code = watch(plan, run, process, interrupted)
    if code is not None:
        plan.file(run, "exit").write_text(f"{code}\n")


def run_directly(plan: Plan, runs: list[Run]) -> None:
    interrupted = threading.Event()
    by_node = group(enumerate(runs, 1), lambda numbered: numbered[1].node)

    def run_on_node(numbered: list[tuple[int, Run]]) -> None:
        for number, run in numbered:
            if not interrupted.is_set():
                say(f"running {run.name} ({number} of {len(runs)})")
                plan.clear(run)
                execute(plan, run, interrupted)

    with ThreadPoolExecutor(NODES_AT_ONCE) as pool:
        try:
            list(pool.map(run_on_node, by_node.values()))
        finally:
            interrupted.set()
