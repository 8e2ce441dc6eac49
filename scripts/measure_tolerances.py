"""Measures what stands beside each stored value of a frozen case: `rounding` and `fault`.

    python3 scripts/measure_tolerances.py inputs/stencil/small.ini --backend cpu

`rounding` is the farthest that a correct run lands from the value: in every variant, on 1, 2 and 3
ranks, and with its input changed in the last bit. `fault` is the nearest that a run lands with
any of the options that the value's `fault-from` lists."""

import argparse
import configparser
import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assay import suite

# Takes a run's options and its ranks, and gives its summary.
Runner = Callable[[Sequence[str], int], dict[str, Any]]
ONCE = ["--repeat", "1", "--warmup", "0"]


@dataclass(frozen=True)
class StoredValue:
    name: str
    value: float
    tolerance: float
    faults: list[list[str]]
    rounding: float | None
    fault: float | None

    def miss(self, summary: dict[str, Any]) -> float:
        return abs(float(summary["values"][self.name]) - self.value)


def stored_values(case: Path) -> list[StoredValue]:
    sections = configparser.ConfigParser(interpolation=None)
    sections.read(case, encoding="utf-8")
    return [
        StoredValue(
            name=name.removeprefix("expect "),
            value=float(keys["value"]),
            tolerance=float(keys.get("atol", "0"))
            + float(keys.get("rtol", "0")) * abs(float(keys["value"])),
            faults=[each.split() for each in keys.get("fault-from", "").split("|") if each],
            rounding=keys.getfloat("rounding"),
            fault=keys.getfloat("fault"),
        )
        for name, keys in sections.items()
        if name.startswith("expect ")
    ]


def correct_runs(app: suite.App, case: str, backend: str) -> list[tuple[list[str], int]]:
    """The options and the ranks of each. A program lists its variants when it refuses one."""
    refusal = app.ask(case, "--dry-run", "--backend", backend, "--variant", "?").stderr
    *others, _default = re.findall(r"it has: (.*)", refusal)[0].split()
    return [
        *(([], ranks) for ranks in (1, 2, 3)),
        *((["--variant", variant], 1) for variant in others),
        (["--perturb", "last-bit"], 1),
    ]


def measure_faults(stored: list[StoredValue], run: Runner) -> dict[str, float]:
    """For each value, the least that its faults move it."""
    faults = {tuple(fault) for each in stored for fault in each.faults}
    summaries = {fault: run(fault, 1) for fault in faults}
    return {
        each.name: min(each.miss(summaries[tuple(fault)]) for fault in each.faults)
        for each in stored
        if each.faults
    }


def measure(case: Path, backend: str, scratch: Path) -> None:
    app = suite.app_named(case.parent.name)

    def run(options: Sequence[str], ranks: int) -> dict[str, Any]:
        launcher = ["mpirun", "-n", str(ranks), "--bind-to", "none"] if ranks > 1 else []
        command = [*launcher, str(app.program), str(case.resolve()), "--backend", backend]
        done = subprocess.run(
            [*command, *ONCE, *options, "--json"], cwd=scratch, stdout=subprocess.PIPE, check=False
        )
        return dict(json.loads(done.stdout))

    stored = stored_values(case)
    correct = [run(*each) for each in correct_runs(app, case.stem, backend)]
    faults = measure_faults(stored, run)
    for each in stored:
        rounding = max(map(each.miss, correct))
        print(
            f"{app.name} {case.stem} {each.name}: rounding = {rounding:.1e}, "
            f"tolerance {each.tolerance:.1e}, fault = {faults.get(each.name, float('nan')):.1e}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--backend", choices=["cpu", "gpu"], required=True)
    options = parser.parse_args()
    for case in options.cases:
        with tempfile.TemporaryDirectory(prefix="assay-") as scratch:
            measure(case, options.backend, Path(scratch))


if __name__ == "__main__":
    main()
