"""Runs every mini-app that is built, on one rank, and prints one table."""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

Summary = dict[str, Any]

ROOT = Path(__file__).resolve().parent.parent
MEDIUM_BYTES = 32e9
# Data-centre cards do FP64 at a half or a third of their FP32 rate; the others at 1/32 or less.
MOST_FP32_PER_FP64 = 4
FAILURES = {1: "WRONG ANSWER", 2: "BAD INPUT", 3: "CANNOT RUN"}


@dataclass
class Run:
    app: str
    status: int
    summary: Summary | None


def run_program(program: Path, *arguments: str) -> Run:
    """Its progress and errors go straight to standard error."""
    done = subprocess.run([program, *arguments, "--json"], stdout=subprocess.PIPE, check=False)
    status = done.returncode if done.returncode in (0, *FAILURES) else 3
    finished = status == done.returncode and done.stdout
    return Run(
        program.name.removeprefix("assay-"), status, json.loads(done.stdout) if finished else None
    )


def choose_case(diagnosis: Summary | None) -> str:
    gpu = diagnosis["ranks"][0]["gpu"] if diagnosis else None
    suits_medium = (
        gpu is not None
        and gpu["usable"]
        and gpu["fp32_per_fp64"] <= MOST_FP32_PER_FP64
        and gpu["free_bytes"] >= MEDIUM_BYTES
    )
    return "medium" if suits_medium else "small"


def si(value: float | None, unit: str) -> str:
    if value is None:
        return "-"
    prefixes = ["u", "m", "", "k", "M", "G", "T", "P"]
    place = 2
    while value >= 999.5 and place < len(prefixes) - 1:
        value, place = value / 1000, place + 1
    while 0 < value < 0.9995 and place > 0:
        value, place = value * 1000, place - 1
    return f"{value:#.3g}".rstrip(".") + f" {prefixes[place]}{unit}"


def main_phase(summary: Summary) -> str:
    judged = [phase for phase in summary["phases"] if phase.get("fraction") is not None]
    longest = max(judged, key=lambda phase: phase["seconds"], default=None)
    return f"{longest['fraction']:.0%} of {longest['limit']}" if longest else "-"


def row(run: Run) -> list[str]:
    verdict = FAILURES.get(run.status, "verified")
    if run.summary is None or run.summary["fom"] is None:
        return [run.app, verdict, "-", "-", "-", "-", "-"]
    fom, energy = run.summary["fom"], run.summary["energy"]
    return [
        run.app,
        verdict,
        si(fom["value"], fom["unit"]),
        f"{si(fom['low'], '').replace(' ', '')} to {si(fom['high'], '').replace(' ', '')}"
        if fom["low"]
        else "-",
        si(run.summary["seconds"]["median"], "s"),
        si(energy and energy["joules"], "J"),
        main_phase(run.summary),
    ]


def print_table(case: str, runs: list[Run], folder: Path) -> None:
    ranks = [run.summary["system"]["ranks"][0] for run in runs if run.summary]
    where = "".join(
        f" on {rank['host']}: "
        + (rank["gpu"]["model"] if rank["gpu"] else f"{rank['cpu']}, {rank['threads']} threads")
        for rank in ranks[:1]
    )
    heading = ["app", "result", "figure of merit", "95% interval", "time", "energy", "main phase"]
    rows = [heading, *map(row, runs)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print(f"\nAssay, case {case}{where}\n")
    for cells in rows:
        padded = (cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
        print("  " + "   ".join(padded).rstrip())
    print(f"\nThe results are in {folder}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/run", description=__doc__)
    parser.add_argument("--case", help="default: medium on a data-centre GPU with room, else small")
    parser.add_argument("--backend", choices=["auto", "cpu", "gpu"], default="auto")
    parser.add_argument(
        "--output",
        type=Path,
        default=ROOT / "results" / "runs",
        help="where to make this run's folder (default: results/runs)",
    )
    parser.add_argument("--bin", type=Path, required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    backend = ["--backend", options.backend]
    limits = options.bin / "assay-limits"
    # The limits come first, since the others are judged against them.
    programs = sorted(options.bin.glob("assay-*"), key=lambda path: (path != limits, path))
    case = options.case or choose_case(
        run_program(limits, "--doctor", *backend).summary if limits in programs else None
    )
    folder = options.output / f"{datetime.now(timezone.utc):%Y%m%dT%H%M%S}-{os.getpid()}"
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        print(f"assay: error: cannot make a folder for the results: {error}", file=sys.stderr)
        return 3

    runs = []
    for program in programs:
        print(f"assay: running {program.name} {case}", file=sys.stderr)
        output = folder / f"{program.name}.h5"
        runs.append(run_program(program, case, *backend, "--output", str(output)))
    print_table(case, runs, folder)
    return min((run.status for run in runs if run.status), default=0)


if __name__ == "__main__":
    sys.exit(main())
