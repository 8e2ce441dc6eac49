"""assay scale: strong and weak sweeps over rank counts."""

import math
from argparse import Namespace
from fractions import Fraction
from typing import Any

from assay import suite
from assay.results import Result
from assay.running.commands import carry_out, machine_of, print_failures
from assay.running.plan import Plan, Request, make_run, new_folder
from assay.status import AssayError, Status
from assay.text import print_table, si


def grown(key: str, value: Any, factor: float) -> str:
    """Whole numbers stay whole."""
    numbers = value if isinstance(value, list) else [value]
    if not all(isinstance(x, int | float) and not isinstance(x, bool) and x for x in numbers):
        raise AssayError(
            f"--weak needs a problem key to which the case gives a number, and '{key}' is not one"
        )
    return ",".join(
        str(round(x * factor) if float(x).is_integer() else x * factor) for x in numbers
    )


def weak_options(app: suite.App, options: Namespace, base: int) -> dict[int, list[str]]:
    problem = (
        app.dry_run(options.case, *options.passed_on)["case_info"]["problem"]
        if options.weak
        else {}
    )
    by_ranks: dict[int, list[str]] = {ranks: [] for ranks in options.ranks}
    for growth in options.weak or []:
        key, _, text = growth.partition(":")
        try:
            power = float(Fraction(text or 1))
        except (ValueError, ZeroDivisionError) as error:
            raise AssayError(
                f"--weak takes KEY or KEY:POWER, such as grid:1/3, not '{growth}'"
            ) from error
        if key in (word.lstrip("-").split("=")[0] for word in options.passed_on):
            raise AssayError(f"--weak sets {key}, so it cannot also follow --")
        for ranks, words in by_ranks.items():
            words += [f"--{key}", grown(key, problem.get(key), (ranks / base) ** power)]
    return by_ranks


def speed(result: Result, weak: bool) -> float:
    """A larger problem need not have just so much more work, so there the rate counts."""
    return (result.rate or math.nan) if weak else 1 / result.seconds


def scale(options: Namespace) -> Status:
    app, machine = suite.app_named(options.app), machine_of(options)
    base = options.base or min(options.ranks)
    if base not in options.ranks or options.case not in app.cases():
        raise AssayError(
            f"the base must be among --ranks, and the case one of {', '.join(app.cases())}"
        )
    runs = [
        make_run(Request(app, options.case, ranks, (*options.passed_on, *words)), machine)
        for ranks, words in weak_options(app, options, base).items()
    ]
    plan = Plan(new_folder(options.output, options.under), machine, runs)
    outcomes = carry_out(plan, options.slurm)
    if not outcomes:
        return Status.OK

    weak = bool(options.weak)
    good = {
        outcome.run.ranks: outcome.result
        for outcome in outcomes
        if outcome.result and outcome.status == Status.OK
    }
    rows = [["ranks", "devices", "result", "time", "figure of merit", "speed-up", "efficiency"]]
    for outcome in outcomes:
        ranks = outcome.run.ranks
        cells = ["-", outcome.verdict, *"----"]
        if result := good.get(ranks):
            cells[0], cells[2:4] = (
                str(result.devices),
                [si(result.seconds, "s"), si(result.rate, result.rate_unit)],
            )
        if result and base in good:
            gain = speed(result, weak) / speed(good[base], weak)
            cells[4:] = [f"{gain:.2f}", f"{gain * base / ranks:.0%}"]
        rows.append([str(ranks), *cells])
    kind, ranks_at_base = "Weak" if weak else "Strong", f"{base} rank" + "s" * (base > 1)
    print(f"\n{kind} scaling of {app.name} {options.case}, against a base of {ranks_at_base}\n")
    print_table(rows)
    if len({result.devices for result in good.values()}) < len(good):
        print("\nSome runs have the same number of GPUs or nodes, which their ranks share.")
    return print_failures(outcomes, plan.folder)
