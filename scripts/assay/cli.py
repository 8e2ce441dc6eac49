"""The command line. A command's module is loaded only when it is used, since some take a second."""

import argparse
import importlib
import signal
from pathlib import Path

from assay.running.machine import BACKENDS
from assay.status import AssayError, Status, say

ABOUT = "Runs the Assay mini-apps, scores bids, finds regressions, and writes reports."
STATUSES = "Exit status: 0 good; 1 wrong answer; 2 bad input; 3 cannot run; 4 slower."
PASSED_ON = "What follows -- goes to the mini-apps, as in `-- --repeat 10`."
MAX_COUNT = 10**7


def count(text: str) -> int:
    if not text.isascii() or not text.isdigit() or not 0 < int(text) <= MAX_COUNT:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 to {MAX_COUNT}")
    return int(text)


def counts(text: str) -> list[int]:
    return sorted({count(word.strip()) for word in text.split(",")})


def positive(text: str) -> float:
    if not 0 < float(text) < 1e12:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number above 0")
    return float(text)


def add_machine(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--machine", type=Path, metavar="FILE", help="the launcher, and the hardware to expect"
    )
    parser.add_argument("--backend", choices=BACKENDS)


def add_launching(parser: argparse.ArgumentParser) -> None:
    add_machine(parser)
    parser.epilog = PASSED_ON
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--output", type=Path, metavar="DIR", help="a new or empty folder for the results"
    )
    where.add_argument(
        "--under",
        type=Path,
        metavar="DIR",
        default=Path("results/runs"),
        help="or make one in here, named by the time (default: %(default)s)",
    )
    parser.add_argument(
        "--time-limit",
        type=positive,
        metavar="SECONDS",
        help="for each run, from its start (default: 3600)",
    )
    parser.add_argument(
        "--slurm",
        choices=["submit", "write"],
        help="a job for each run: submit them and wait, or only write them",
    )


def add_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("apps", nargs="*", metavar="APP", help="default: all that have the case")
    parser.add_argument(
        "--case",
        action="append",
        help="may be repeated (default: medium on a data-centre GPU, else small)",
    )
    parser.add_argument(
        "--tender", type=Path, metavar="FILE", help="run its cases, as often as it asks"
    )
    parser.add_argument("--ranks", type=count, metavar="N", help="default: 1")
    parser.add_argument(
        "--runs", type=count, metavar="N", help="separate runs of each (default: 1)"
    )
    fan = parser.add_mutually_exclusive_group()
    fan.add_argument("--each-node", action="store_true", help="on every node by itself")
    fan.add_argument("--each-gpu", action="store_true", help="on every GPU of every node by itself")
    parser.add_argument(
        "--all-gpus",
        action="store_true",
        help="unless the ranks are set otherwise, also run with a rank on each GPU of this node",
    )
    parser.add_argument("--resume", action="store_true", help="finish the runs in --output")
    add_launching(parser)


def add_doctor(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ranks", type=count, metavar="N")
    add_machine(parser)


def add_scale(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("app", metavar="APP")
    parser.add_argument("--ranks", type=counts, required=True, metavar="1,2,4")
    parser.add_argument("--case", default="small")
    parser.add_argument(
        "--base",
        type=count,
        metavar="N",
        help="the ranks that efficiency is against (default: the fewest)",
    )
    parser.add_argument(
        "--weak",
        action="append",
        metavar="KEY[:POWER]",
        help="grow this key with the ranks, as in particles or grid:1/3",
    )
    add_launching(parser)


def add_reference(parser: argparse.ArgumentParser, required: bool) -> None:
    parser.add_argument(
        "--reference", type=Path, required=required, metavar="DIR", help="the results that score 1"
    )
    parser.add_argument(
        "--tender",
        type=Path,
        metavar="FILE",
        help="cases, weights and ceilings; else all of the reference's, alike",
    )


def add_score(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("submission", type=Path, help="a folder, or an archive from `assay pack`")
    add_reference(parser, required=True)
    parser.add_argument(
        "--offered",
        type=count,
        metavar="N",
        help="the system's GPUs, or its nodes for runs on CPUs; gives its throughput",
    )
    parser.add_argument("--json", action="store_true")


def add_output(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--output", type=Path, default=Path(default), metavar="FILE", help="default: %(default)s"
    )
    parser.add_argument("--overwrite", action="store_true")


def add_pack(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument(
        "--base",
        help="the buyer's source: a git revision or a folder (default: upstream, else HEAD)",
    )
    add_output(parser, "submission.tar.gz")


def add_judging(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("new", type=Path, metavar="NEW", help="a result, or a folder of them")
    parser.add_argument(
        "--threshold",
        type=positive,
        default=5,
        metavar="PERCENT",
        help="the least slow-down that counts (default: 5)",
    )
    parser.add_argument("--strict", action="store_true", help="fail if there is too little data")
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")
    parser.add_argument("--csv", type=Path, metavar="FILE")
    parser.add_argument("--junit", type=Path, metavar="FILE")
    parser.add_argument("--overwrite", action="store_true")


def add_compare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD")
    add_judging(parser)


def add_check(parser: argparse.ArgumentParser) -> None:
    add_judging(parser)
    parser.add_argument(
        "--history",
        type=Path,
        required=True,
        metavar="DIR",
        help="earlier results; NEW may be inside it",
    )
    parser.add_argument("--add", action="store_true", help="then copy NEW into the history")
    parser.add_argument(
        "--accept", action="store_true", help="and make it the start of a new baseline"
    )


def add_report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders", type=Path, nargs="+", metavar="DIR", help="with --reference, the first is scored"
    )
    add_reference(parser, required=False)
    add_output(parser, "report.html")


def add_table(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")


def add_caps(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--seed", type=count, help="of the inputs (default: a fresh one)")
    parser.add_argument(
        "--time-limit",
        type=positive,
        default=30,
        metavar="SECONDS",
        help="for each run (default: 30)",
    )
    parser.add_argument(
        "--memory-limit",
        type=positive,
        default=8,
        metavar="GB",
        help="for each process (default: 8)",
    )


def add_exercise(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(required=True, metavar="STEP")

    def step(name: str, function: str, about: str) -> argparse.ArgumentParser:
        command = steps.add_parser(name, help=about, description=about, allow_abbrev=False)
        command.set_defaults(action=f"course.commands:{function}")
        return command

    step("list", "list_exercises", "show the exercises, in order")
    start = step("start", "start", "write an exercise's page and skeleton")
    start.add_argument("name", metavar="NAME")
    start.add_argument("folder", type=Path, metavar="DIR")
    add_caps(step("check", "check", "build your file, verify it, and grade its speed"))
    export = step("export", "export", "make an installation for students, with no solutions")
    export.add_argument("folder", type=Path, metavar="DIR")
    grade = step("grade", "grade", "check a folder of submissions into a CSV; runs students' code")
    add_caps(grade)
    add_output(grade, "grades.csv")


COMMANDS = {
    "run": ("running.commands:run", add_run, "run mini-apps, and print one table"),
    "list": ("running.commands:list_cases", None, "show the mini-apps and their cases"),
    "doctor": ("running.commands:doctor", add_doctor, "examine the GPUs, cores, MPI and disk"),
    "scale": ("running.scale:scale", add_scale, "a strong or weak sweep over ranks"),
    "score": ("procurement.score:score", add_score, "a submission's speed against a reference"),
    "pack": ("procurement.pack:pack", add_pack, "make one archive of a submission"),
    "compare": (
        "regressions.compare:compare",
        add_compare,
        "are new results slower than old ones?",
    ),
    "check": ("regressions.check:check", add_check, "are new results slower than their history?"),
    "report": ("reports.page:report", add_report, "write one HTML page"),
    "table": ("reports.table:table", add_table, "print a folder's figures as Markdown"),
    "exercise": ("", add_exercise, "the course: list, start, check, export, grade"),
}


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="assay", description=ABOUT, epilog=STATUSES)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (action, add_arguments, about) in COMMANDS.items():
        command = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        command.set_defaults(action=action)
        if add_arguments:
            add_arguments(command)
    end = (
        arguments.index("--")
        if "--" in arguments and arguments[0] in ("run", "scale")
        else len(arguments)
    )
    options = parser.parse_args(arguments[:end])
    options.passed_on = arguments[end + 1 :]
    return options


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    module, function = options.action.split(":")
    # A scheduler's signal must stop the runs too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        return int(getattr(importlib.import_module(f"assay.{module}"), function)(options))
    except AssayError as error:
        say(f"error: {error}")
        return error.status
    except ModuleNotFoundError as error:
        say(
            f"error: {error}; install the packages in scripts/requirements.txt, as scripts/run does"
        )
    except OSError as error:
        say(f"error: {error}")
    except KeyboardInterrupt:
        say("interrupted")
    return Status.CANNOT_RUN
