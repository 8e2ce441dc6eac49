"""assay report: one page that needs nothing else."""

import json
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import median

import jinja2

from assay.groups import group
from assay.procurement.score import score_results
from assay.procurement.tender import read_tender
from assay.regressions.check import judge_results
from assay.regressions.findings import STATUSES, Finding, finding_of, finding_of_failure
from assay.regressions.history import job_of, read_acceptances
from assay.reports import charts
from assay.results import Json, Result, collect
from assay.running.plan import unfinished_runs
from assay.status import AssayError, Status, gravest
from assay.text import check_new, si, write_text

MAX_CHARTS = 24
MAX_MACHINES = 8
MIN_CHANGE = 0.05


def machine_of(result: Result) -> str:
    return result.model + (f" x {result.devices}" if result.devices > 1 else "")


def problem_of(result: Result) -> str:
    """Custom cases differ, though their names do not."""
    custom = f" {result.summary['case_info']['hash'][:6]}" * (result.case == "custom")
    return f"{result.app} {result.case}{custom}"


def layout_of(result: Result) -> str:
    return problem_of(result) + (f", {len(result.ranks)} ranks" if len(result.ranks) > 1 else "")


def latest_of(results: Iterable[Result]) -> list[Result]:
    """The last of each problem on each piece of hardware."""
    return list(
        {(job.series, job.unit): result for result in results for job in [job_of(result)]}.values()
    )


def troubles(results: list[Result], folders: list[Path]) -> list[Finding]:
    """The latest runs are judged against all before them."""
    latest = {result.identity: result for result in latest_of(results)}
    earlier = [
        job_of(result) for result in results if result.verified and result.identity not in latest
    ]
    accepted = {
        key: mark
        for folder in folders
        if folder.is_dir()
        for key, mark in read_acceptances(folder).items()
    }
    findings = judge_results(list(latest.values()), earlier, accepted, MIN_CHANGE)[0]
    findings += [finding_of(result) for result in results if result.identity not in latest]
    findings += [
        finding_of_failure(outcome) for folder in folders for outcome in unfinished_runs(folder)
    ]
    return [finding for finding in findings if STATUSES[finding.verdict]]


def is_number(value: object) -> bool:
    return isinstance(value, int | float)


def kernels_of(result: Result) -> list[Json]:
    keys = ("fraction", "flops", "bytes", "seconds", "rate")
    return [
        phase
        for phase in result.summary["phases"]
        if all(is_number(phase.get(key)) for key in keys) and phase["seconds"] > 0
    ]


def breakdown(result: Result) -> list[Json]:
    """The outer phases. One that is longer than the run was timed outside it."""
    outer = [
        phase
        for phase in result.summary["phases"]
        if "/" not in phase["name"] and 0 < (phase["seconds"] or 0) <= 1.5 * result.seconds
    ]
    outer.sort(key=lambda phase: -phase["seconds"])
    shown = [(phase["name"], phase["seconds"]) for phase in outer[: len(charts.COLOURS) - 1]]
    shown.append(("the rest", max(result.seconds - sum(seconds for _, seconds in shown), 0)))
    colours = [*charts.COLOURS[: len(shown) - 1], "#ccc"]
    return [
        {"name": name, "share": seconds / result.seconds, "colour": colour}
        for (name, seconds), colour in zip(shown, colours, strict=True)
        if seconds > 0.005 * result.seconds
    ]


def describe_machine(results: list[Result]) -> Json:
    latest = [runs[-1] for runs in group(results, layout_of).values()]
    kernels = [(result, phase) for result in latest for phase in kernels_of(result)]
    limits = [
        latest[-1].summary["limits"].get(name) for name in ("copy", "fp64_fma", "fp32_fma", "dgemm")
    ]
    return {
        "roofline": charts.roofline(latest, kernels)
        if kernels and all(map(is_number, limits))
        else None,
        "kernels": kernels,
        "breakdowns": [(layout_of(result), result, breakdown(result)) for result in latest],
    }


def side_by_side(machines: dict[str, list[Result]]) -> dict[str, dict[str, Json]]:
    """By problem, and then by machine: medians over each one's latest runs."""
    rows: dict[str, dict[str, Json]] = defaultdict(dict)
    for machine, results in machines.items():
        for name, runs in group(latest_of(results), layout_of).items():
            joules = [run.joules for run in runs if run.joules is not None]
            rows[name][machine] = {
                "seconds": median(run.seconds for run in runs),
                "rate": si(median(run.rate or 0 for run in runs), runs[0].rate_unit),
                "joules": median(joules) if joules else None,
            }
    return dict(sorted(rows.items()))


def scaling_curves(results: list[Result]) -> Iterable[tuple[str, dict[int, float]]]:
    """Strong where the problem is the same; weak where a folder's case grows with the ranks."""
    for name, runs in group(
        results, lambda result: f"{problem_of(result)} on {result.model}"
    ).items():
        by_ranks = group(runs, lambda run: str(len(run.ranks)))
        yield (
            f"{name}: strong",
            {
                int(ranks): 1 / median(run.seconds for run in same)
                for ranks, same in by_ranks.items()
            },
        )
    for runs in group(
        results,
        lambda result: json.dumps(
            [
                str(result.path.parent),
                result.app,
                result.model,
                result.summary["case_info"].get("based_on"),
            ]
        ),
    ).values():
        rates = {len(run.ranks): run.rate or 0 for run in runs}
        if len({run.problem for run in runs}) == len(rates) == len(runs) and all(rates.values()):
            yield (
                f"{runs[0].app} on {runs[0].model}: weak",
                rates,
            )


def contents(verified: list[Result]) -> Json:
    machines = dict(sorted(group(verified, machine_of).items(), key=lambda item: -len(item[1])))
    curves = [(name, speeds) for name, speeds in scaling_curves(verified) if len(speeds) > 1]
    series = group(verified, lambda result: f"{layout_of(result)} on {machine_of(result)}")
    histories = [
        (name, runs) for name, runs in series.items() if len({run.date for run in runs}) > 1
    ]
    return {
        "machines": list(machines),
        "rows": side_by_side(machines),
        "details": {
            name: describe_machine(machines[name]) for name in list(machines)[:MAX_MACHINES]
        },
        "curves": [(name, charts.scaling(speeds)) for name, speeds in curves[:MAX_CHARTS]],
        "histories": [(name, charts.history(runs)) for name, runs in histories[:MAX_CHARTS]],
        "left_out": max(len(curves) - MAX_CHARTS, 0)
        + max(len(histories) - MAX_CHARTS, 0)
        + max(len(machines) - MAX_MACHINES, 0),
    }


def report(options: Namespace) -> Status:
    check_new(options.output, ".html", options)
    collection = collect(options.folders)
    results = collection.results
    if not results or (options.tender and not options.reference):
        raise AssayError(
            "--tender needs --reference" if results else "there are no results to report"
        )
    tender = read_tender(options.tender) if options.tender else None
    score = (
        score_results(collect(options.folders[:1]).results, options.reference, tender)
        if options.reference
        else None
    )
    findings = troubles(results, options.folders)
    verified = [result for result in results if result.verified]

    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    pages.filters["si"] = si
    page = pages.get_template("page.html").render(
        results=results,
        verified=verified,
        findings=findings,
        skipped=collection.skipped,
        score=score,
        **contents(verified),
    )
    write_text(options.output, page.encode(errors="replace").decode())
    print(f"{options.output} shows {len(results)} results")
    return gravest(
        [
            collection.status,
            score.status if score else Status.OK,
            *(STATUSES[finding.verdict] for finding in findings),
        ]
    )
