"""Runs a plan as Slurm jobs, one for each run, so that a failure costs no other."""

import contextlib
import math
import os
import shlex
import time
from pathlib import Path

from assay.running.machine import ask_slurm
from assay.running.plan import TIMED_OUT, Plan, Run
from assay.status import AssayError, Status, say

SPARE_MINUTES = 2
LONGEST_PAUSE = 30
ENDED_BY_SLURM = 128 + 15


def job_script(plan: Plan, run: Run) -> str:
    machine = plan.machine
    directives = [
        f"--job-name=assay-{run.name}",
        f"--ntasks={run.ranks}",
        f"--time={math.ceil(machine.time_limit / 60) + SPARE_MINUTES}",
        "--output=/dev/null",
        "--exclusive",
        # An exclusive job has all of a node's cores, but not its memory. Slurm takes only one
        # of its --mem options.
        *([] if "--mem" in machine.sbatch_options else ["--mem=0"]),
        "--no-requeue",
        *([f"--nodelist={run.node}", "--nodes=1"] if run.node else []),
        *(
            [f"--nodes={machine.nodes_for(run.ranks)}"]
            if machine.ranks_per_node and not run.node
            else []
        ),
        *([f"--gpus-per-node={machine.gpus}"] if machine.gpus else []),
        *([machine.sbatch_options] if machine.sbatch_options else []),
    ]
    command = ["timeout", "--kill-after=10", f"{machine.time_limit:g}", *plan.command(run)]
    lines = [
        "#!/bin/bash" + " -l" * bool(machine.setup),
        *(f"#SBATCH {directive}" for directive in directives),
        f"cd {shlex.quote(str(plan.folder))} || exit",
        f"exec >>{run.name}.log 2>&1",
        r"printf '\n$ Slurm job %s\n' " + '"$SLURM_JOB_ID"',
        f"{machine.setup or 'true'} && {shlex.join(command)}",
        f"echo $? >{run.name}.exit",
    ]
    return "\n".join(lines) + "\n"


def write_job(plan: Plan, run: Run) -> Path:
    plan.file(run, "sbatch").write_text(job_script(plan, run))
    return plan.file(run, "sbatch")


def give_up(plan: Plan, run: Run, code: int, reason: str) -> None:
    with plan.file(run, "log").open("a") as log:
        print(f"\n$ sbatch\n{reason}", file=log)
    plan.file(run, "exit").write_text(f"{code}\n")


def jobs_in_queue() -> set[str]:
    return set(
        ask_slurm("squeue", "--noheader", "--all", f"--user={os.getuid()}", "--format=%i").split()
    )


def submit(plan: Plan, runs: list[Run]) -> dict[str, Run]:
    """By job number. A job that an earlier call has left in the queue is waited for again."""
    queued, jobs = jobs_in_queue(), {}
    for run in runs:
        record = plan.file(run, "job")
        if not (record.exists() and record.read_text() in queued):
            plan.clear(run)
            try:
                record.write_text(
                    ask_slurm("sbatch", "--parsable", str(write_job(plan, run)))
                    .strip()
                    .split(";")[0]
                )
            except AssayError as error:
                give_up(plan, run, Status.CANNOT_RUN.value, str(error))
                continue
        jobs[record.read_text()] = run
    return jobs


def wait_for(plan: Plan, jobs: dict[str, Run]) -> None:
    start, pause, total = time.monotonic(), 0.5, len(jobs)
    gone: set[str] = set()
    while jobs:
        time.sleep(pause)
        pause = min(1.1 * pause, LONGEST_PAUSE)
        queued = set(jobs)
        with contextlib.suppress(AssayError):  # a busy controller answers later
            queued = jobs_in_queue()
        for job, run in list(jobs.items()):
            if plan.exit_code(run) is not None:
                pass
            elif job in gone:
                give_up(plan, run, ENDED_BY_SLURM, f"Slurm has ended job {job}")
            elif job not in queued:
                gone.add(job)  # a shared file system may show its end a moment later
                continue
            elif (
                time.monotonic() - start > plan.machine.queue_limit
                and not plan.file(run, "started").exists()
            ):
                cancel([job])
                give_up(plan, run, TIMED_OUT, "it has waited too long in the queue")
            else:
                continue
            del jobs[job]
            say(f"{run.name} has ended ({total - len(jobs)} of {total})")


def cancel(jobs: list[str]) -> None:
    with contextlib.suppress(AssayError):
        ask_slurm("scancel", *jobs)


def run_as_jobs(plan: Plan, runs: list[Run]) -> None:
    jobs = submit(plan, runs)
    say(f"waiting for {len(jobs)} Slurm jobs")
    try:
        wait_for(plan, jobs)
    finally:
        if jobs:
            cancel(list(jobs))
