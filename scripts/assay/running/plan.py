"""The runs that a folder is for, and how each has ended.

A folder has plan.json, and for each run NAME.log, NAME.h5 and NAME.exit. The last is written when
the run is over, by this command or by a job script."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime, timezone
from pathlib import Path

from assay.results import Result, UnreadableError, cards_of, read_result
from assay.running.machine import Machine
from assay.status import AssayError, Status
from assay.suite import App
from assay.text import write_text

PLAN_FILE = "plan.json"
TIMED_OUT = 124  # as timeout(1) has it
REJECTED = ".rejected"
VISIBILITY = ["ZE_AFFINITY_MASK", "CUDA_VISIBLE_DEVICES"]  # HIP also obeys the second


@dataclass(frozen=True)
class Run:
    name: str
    app: str
    case: str
    ranks: int
    node: str
    gpus: int  # that each of its nodes must have
    launcher: list[str]
    program: list[str]
    built: str  # tells whether the program has changed since


@dataclass(frozen=True)
class Request:
    app: App
    case: str
    ranks: int
    options: tuple[str, ...] = ()
    node: str = ""
    gpu: int | None = None
    number: int = 0


def stamp_of(program: Path) -> str:
    about = program.stat()
    return f"{about.st_size} {about.st_mtime_ns}"


def make_run(request: Request, machine: Machine) -> Run:
    app, gpu = request.app, request.gpu
    labels = [
        app.name,
        request.case,
        f"{request.ranks}ranks" * (request.ranks > 1),
        request.node,
        f"gpu{gpu}" * (gpu is not None),
        f"run{request.number}" * (request.number > 0),
    ]
    program = [
        *(["env", *(f"{name}={gpu}" for name in VISIBILITY)] if gpu is not None else []),
        str(app.program),
        request.case,
        "--backend",
        machine.backend,
        *shlex.split(machine.options.get(app.name, "")),
        *request.options,
    ]
    return Run(
        re.sub(r"[^\w.-]", "_", "-".join(filter(None, labels))),
        app.name,
        request.case,
        request.ranks,
        request.node,
        machine.gpus if gpu is None else 1,
        machine.launch(request.ranks, request.node),
        program,
        stamp_of(app.program),
    )


@dataclass
class Outcome:
    run: Run
    status: Status
    verdict: str
    result: Result | None = None
    detail: str = ""

    @property
    def is_final(self) -> bool:
        """A wrong answer is not run again until it passes."""
        return self.status in (Status.OK, Status.WRONG_ANSWER)


@dataclass
class Plan:
    folder: Path
    machine: Machine
    runs: list[Run]

    def file(self, run: Run, ending: str) -> Path:
        return self.folder / f"{run.name}.{ending}"

    def command(self, run: Run) -> list[str]:
        """The program marks its own start, so that time in a queue need not count."""
        mark = ["sh", "-c", ': >"$0"; exec "$@"', str(self.file(run, "started"))]
        return [*run.launcher, *mark, *run.program, "--output", str(self.file(run, "h5"))]

    def save(self) -> None:
        document = {"machine": asdict(self.machine), "runs": [asdict(run) for run in self.runs]}
        write_text(self.folder / PLAN_FILE, json.dumps(document, indent=1))

    def clear(self, run: Run) -> None:
        """Before another try. The log is added to."""
        for ending in ("started", "exit", "job"):
            self.file(run, ending).unlink(missing_ok=True)
        if self.file(run, "h5").exists():
            self.file(run, "h5").replace(self.file(run, "h5" + REJECTED))

    def exit_code(self, run: Run) -> int | None:
        path = self.file(run, "exit")
        text = path.read_text().strip() if path.exists() else ""
        return int(text) if text.lstrip("-").isdigit() else None

    def last_words(self, run: Run) -> tuple[str, bool]:
        """The log's last line that explains anything, and whether it is the mini-app's own."""
        path = self.file(run, "log")
        if not path.exists():
            return "", False
        with path.open("rb") as log:
            log.seek(max(path.stat().st_size - 20000, 0))
            last_try = log.read().decode(errors="replace").rsplit("\n$ ", 1)[-1]
        lines = [line.strip() for line in last_try.splitlines()[1:] if re.search(r"\w", line)]
        own = [line for line in lines if line.startswith(f"assay-{run.app}: error: ")]
        return (own[-1].split(": error: ", 1)[1], True) if own else (" ".join(lines[:2]), False)

    def outcome(self, run: Run) -> Outcome:
        code = self.exit_code(run)
        for ending in ("h5", "h5" + REJECTED):
            if self.file(run, ending).exists() and (code is not None or ending == "h5"):
                outcome = judge_result(run, self.file(run, ending), self.machine)
                if outcome.status != Status.OK or (code in (0, None) and ending == "h5"):
                    return outcome
                break
        words, own = self.last_words(run)
        if code is None:
            return Outcome(run, Status.CANNOT_RUN, "NOT FINISHED")
        if code == TIMED_OUT:
            started = self.file(run, "started").exists()
            return Outcome(run, Status.CANNOT_RUN, "TIMED OUT" if started else "NEVER STARTED")
        if own and code in (Status.WRONG_ANSWER, Status.BAD_INPUT):
            return Outcome(run, Status(code), Status(code).name.replace("_", " "), detail=words)
        killed = code < 0 or code > 128
        return Outcome(
            run,
            Status.CANNOT_RUN,
            "KILLED" if killed else "CANNOT RUN",
            detail=words or f"status {code}, and no result",
        )

    def settle(self, run: Run) -> Outcome:
        """Renames a result that other commands must not take for a good one."""
        outcome = self.outcome(run)
        if (
            not outcome.is_final
            and self.exit_code(run) is not None
            and self.file(run, "h5").exists()
        ):
            self.file(run, "h5").replace(self.file(run, "h5" + REJECTED))
        return outcome


def judge_result(run: Run, path: Path, machine: Machine) -> Outcome:
    try:
        result = read_result(path)
    except UnreadableError as error:
        return Outcome(run, Status.CANNOT_RUN, "CANNOT RUN", detail=f"its result is {error}")
    if not result.verified:
        return Outcome(
            run,
            Status.WRONG_ANSWER,
            "WRONG ANSWER",
            result,
            "failed: " + ", ".join(result.failed_checks),
        )
    surprise = unexpected_hardware(run, result, machine)
    return (
        Outcome(run, Status.CANNOT_RUN, "WRONG HARDWARE", detail=surprise)
        if surprise
        else Outcome(run, Status.OK, "verified", result)
    )


def unexpected_hardware(run: Run, result: Result, machine: Machine) -> str:
    if len(result.ranks) != run.ranks:
        return f"it ran on {len(result.ranks)} ranks, not {run.ranks}; is the launcher right?"
    if machine.backend not in ("auto", result.backend):
        return f"it ran on the {result.backend}"
    if run.gpus and result.stand_in:
        return "a CPU stood in for the GPU; unset ONEAPI_DEVICE_SELECTOR"
    for host in result.hosts:
        cards = [card for rank in result.ranks if rank["host"] == host for card in cards_of(rank)]
        seen = max(
            [len({card["uuid"] for card in cards}), *(card.get("visible", 1) for card in cards)]
        )
        if seen < run.gpus:
            return f"{host} has {seen} GPUs, not {run.gpus}"
    return ""


def load_plan(folder: Path) -> Plan:
    try:
        document = json.loads((folder / PLAN_FILE).read_text())
        return Plan(
            folder, Machine(**document["machine"]), [Run(**run) for run in document["runs"]]
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise AssayError(
            f"{folder} has no readable {PLAN_FILE} from `assay run`: {error}"
        ) from error


def unfinished_runs(path: Path) -> Iterator[Outcome]:
    """Those in a folder that have left no result to tell of their failure."""
    for plan_file in sorted(path.rglob(PLAN_FILE)) if path.is_dir() else []:
        plan = load_plan(plan_file.parent)
        yield from (plan.outcome(run) for run in plan.runs if not plan.file(run, "h5").exists())


def new_folder(output: Path | None, under: Path) -> Path:
    """Empty, so that no old result can stand in for a new one."""
    folder = output or under / f"{datetime.now(timezone.utc):%Y%m%dT%H%M%S}-{os.getpid()}"
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise AssayError(
            f"{folder} is not empty; add --resume, or use --under for a new folder inside it"
        )
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()
