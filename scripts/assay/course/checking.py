"""Runs a student's program and the model solution on the same inputs, and judges the first."""

import math
import random
import shlex
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from assay import suite
from assay.course.building import build, tool
from assay.course.catalogue import Exercise
from assay.course.confined import Caps, Ending, run_confined
from assay.course.inputs import draw_options
from assay.results import Result, UnreadableError, read_result
from assay.status import AssayError, Status

MAX_SOURCE_BYTES = 1e6
ROUNDS = 3  # the two programs take turns, and the best time of each counts
MODEL_CAPS = Caps(600, 1 << 60)
# More ranks than cores are allowed, since an exercise may need more than a laptop has.
VARIABLES = {
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


@dataclass(frozen=True)
class Mark:
    status: Status
    verdict: str
    detail: str = ""
    speed: float | None = None  # over the model solution's


def wrong(verdict: str, detail: str) -> Mark:
    return Mark(Status.WRONG_ANSWER, verdict, detail.strip())


def gpu_is_free(uuid: str, after_a_run: bool) -> bool:
    """A container hides other processes, but not their load. Our own takes a moment to fade."""
    queries = ["--query-compute-apps=pid"] + ["--query-gpu=utilization.gpu"] * (not after_a_run)
    try:
        answers = [
            subprocess.check_output(
                ["nvidia-smi", f"--id={uuid}", query, "--format=csv,noheader,nounits"],
                text=True,
                timeout=60,
            ).strip()
            for query in queries
        ]
    except (OSError, subprocess.SubprocessError):
        return False
    return all(answer in ("", "0") for answer in answers)


def launch(
    exercise: Exercise, program: Path, options: list[str], scratch: Path, caps: Caps
) -> tuple[Ending, Result | None]:
    output = scratch / "result.h5"
    output.unlink(missing_ok=True)
    launcher = [tool("mpiexec"), "-n", str(exercise.ranks)] if exercise.ranks > 1 else []
    command = [*launcher, str(program), *options, "--backend", exercise.backend]
    ending = run_confined([*command, "--output", str(output)], scratch, caps, VARIABLES)
    try:
        return ending, read_result(output) if output.exists() else None
    except UnreadableError:
        return ending, None


def run_model(exercise: Exercise, options: list[str], scratch: Path) -> Result:
    program = suite.app_named(exercise.app).program
    ending, result = launch(exercise, program, options, scratch, MODEL_CAPS)
    if result is None or not result.verified:
        raise AssayError(
            f"the model solution cannot run: {ending.output.strip()}", Status.CANNOT_RUN
        )
    return result


def failures_of(result: Result) -> str:
    lines = []
    for check in result.summary["checks"]:
        if not check["passed"]:
            place = f" at {check['where']}" if check.get("where") else ""
            rank = f" on rank {check['rank']}" if len(result.ranks) > 1 else ""
            size = (
                "not a finite number; outputs start as NaN, so was it written?"
                if check["error"] is None or check["tolerance"] is None
                else f"off by {check['error']:.2g}, where {check['tolerance']:.2g} is allowed"
            )
            lines.append(f"{check['name']}{place}{rank}: {size}\n    ({check['reason']})")
    return "\n".join(lines)


def explain(ending: Ending, result: Result | None, options: list[str], caps: Caps) -> Mark:
    inputs = f"\nThe options were: {shlex.join(Path(word).name for word in options)}"
    if ending.status is None:
        return wrong("too slow", f"stopped after {caps.seconds:g} s; does it hang?{inputs}")
    if result is not None and not result.verified:
        return wrong("wrong", failures_of(result) + inputs)
    number = -ending.status if ending.status < 0 else ending.status - 128
    cause = signal.strsignal(number) if 0 < number < signal.NSIG else f"status {ending.status}"
    verdict = "wrong" if ending.status == Status.WRONG_ANSWER else "crashed"
    return wrong(verdict, f"it ended with no result: {cause}{inputs}\n{ending.output}")


def graded_seconds(exercise: Exercise, result: Result) -> float:
    phases = {phase["name"]: phase["seconds"] for phase in result.summary["phases"]}
    return float(phases[exercise.phase]) if exercise.phase else result.seconds


def judge(exercise: Exercise, source: Path, scratch: Path, caps: Caps, rng: random.Random) -> Mark:
    program = scratch / "bin" / "program"
    app = suite.app_named(exercise.app)
    on_gpu = exercise.backend == "gpu"
    runnable = not on_gpu or app.dry_run("tiny")["backend"] == "gpu"
    options = draw_options(exercise.awkward, rng, scratch)
    # This also measures the machine's limits if need be, outside the student's time.
    card = run_model(exercise, options, scratch).ranks[0]["gpu"] if runnable else None

    built = build(exercise, source, program, card["architecture"] if card else None, caps)
    if built.status != 0:
        return wrong("does not build", built.output or "the compiler ran out of time")
    if not runnable:
        return Mark(Status.CANNOT_RUN, "not run", "it builds, but this machine has no GPU")
    free = card is None or gpu_is_free(card["uuid"], after_a_run=False)
    timed = draw_options(exercise.timed, rng, scratch / "timed")
    seconds, model_seconds = math.inf, math.inf
    for each in [options, *[timed] * ROUNDS]:
        ending, result = launch(exercise, program, each, scratch, caps)
        if ending.status != 0 or result is None or not result.verified:
            return explain(ending, result, each, caps)
        if each is timed:
            seconds = min(seconds, graded_seconds(exercise, result))
            model = run_model(exercise, timed, scratch)
            model_seconds = min(model_seconds, graded_seconds(exercise, model))

    if not free or (card is not None and not gpu_is_free(card["uuid"], after_a_run=True)):
        return Mark(
            Status.OK, "right", "no speed grade: the GPU is in use, or nvidia-smi cannot tell"
        )
    times = f"{seconds:.3g} s, where the model solution takes {model_seconds:.3g} s"
    return Mark(Status.OK, "right", f"{times}\n{built.output}".strip(), model_seconds / seconds)


def check_file(exercise: Exercise, source: Path, caps: Caps, seed: int) -> Mark:
    if not source.is_file() or source.stat().st_size > MAX_SOURCE_BYTES:
        return wrong("does not build", "it must be a file of at most 1 MB")
    with tempfile.TemporaryDirectory(prefix="assay-") as scratch:
        return judge(exercise, source, Path(scratch), caps, random.Random(seed))
