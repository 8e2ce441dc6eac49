"""assay score: a weighted geometric mean of speed-ups in seconds."""

import json
import math
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median

from assay import suite
from assay.groups import group
from assay.procurement.pack import opened
from assay.procurement.tender import Item, Tender, read_tender
from assay.results import Result, collect, collect_some
from assay.running.plan import unfinished_runs
from assay.status import AssayError, Status, gravest, say
from assay.text import print_table, printable, si

ENOUGH_REPETITIONS = 6

Refusal = tuple[Status, str]


@dataclass
class Line:
    case: str
    weight: float
    code: str
    runs: int
    ranks: int
    devices: int
    seconds: float
    reference_seconds: float
    joules: float | None
    reference_joules: float | None
    speedup: float
    throughput: float | None


@dataclass
class Score:
    lines: list[Line] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    unit: str = "GPUs"

    def mean(self, of: Callable[[Line], float | None]) -> float | None:
        values = [of(line) for line in self.lines]
        if self.refusals or None in values:
            return None
        total = sum(
            line.weight * math.log(value or 1)
            for line, value in zip(self.lines, values, strict=True)
        )
        return math.exp(total / sum(line.weight for line in self.lines))

    @property
    def value(self) -> float | None:
        return self.mean(lambda line: line.speedup)

    @property
    def code(self) -> str:
        return "optimised" if any(line.code == "optimised" for line in self.lines) else "base"

    @property
    def status(self) -> Status:
        return gravest(status for status, _ in self.refusals)


def by_case(results: list[Result]) -> dict[str, list[Result]]:
    return group(results, lambda result: f"{result.app} {result.case}")


def faults_of(result: Result) -> Iterator[Refusal]:
    name = f"{result.title} ({result.path.name})"
    if result.fault_injected:
        yield Status.WRONG_ANSWER, f"{name} has an injected fault"
    elif not result.verified:
        yield (
            Status.WRONG_ANSWER,
            f"{name} is unverified: it failed {', '.join(result.failed_checks)}",
        )
    if not result.summary["case_info"]["frozen"]:
        yield Status.BAD_INPUT, f"{name} is a custom case, not a frozen one"
    if result.stand_in:
        yield Status.BAD_INPUT, f"{name} ran on a CPU that stood in for a GPU"


def code_of(result: Result, reference: list[Result]) -> str:
    """Against the source of the reference, or that of this copy if nobody has edited it."""
    manifest = suite.source_manifest()
    originals = [other.summary["system"].get("source") for other in reference]
    originals += (
        [] if manifest["revision"].endswith("-dirty") else [manifest["apps"].get(result.app)]
    )
    source = result.summary["system"].get("source")
    if not isinstance(source, dict):
        return "unknown"
    same = [
        other
        for other in originals
        if isinstance(other, dict) and other.get("fixed") == source.get("fixed")
    ]
    return "base" if source in same else "optimised" if same else "changed"


def breaches(tender: Tender, runs: list[Result], reference: list[Result]) -> Iterator[str]:
    def frozen(result: Result) -> object:
        return result.problem, result.summary["case_info"].get("version")

    if any(frozen(run) != frozen(reference[0]) for run in runs):
        yield "is not the reference's version of that case"
    if len({(len(run.ranks), run.devices, run.model) for run in runs}) > 1:
        yield "has runs on different ranks or hardware; submit one layout"
    if len(runs) < tender.runs:
        yield f"has {len(runs)} different runs, and the tender asks for {tender.runs}"
    least = min(reference[0].summary["parameters"]["repeat"], ENOUGH_REPETITIONS)
    if any(run.summary["parameters"]["repeat"] < least for run in runs):
        yield f"has a run of fewer than {least} repetitions"
    codes = {code_of(run, reference) for run in runs}
    if "unknown" in codes:
        yield "does not record the hashes of its source"
    if "changed" in codes:
        yield "was built from a changed harness, verifier or case, or from another release"
    if "optimised" in codes and not tender.takes_optimised:
        yield "has changed kernels, and the tender takes only base runs"


def median_joules(results: list[Result]) -> float | None:
    joules = [result.joules for result in results if result.joules is not None]
    return median(joules) if len(joules) == len(results) else None


def line_of(
    item: Item, tender: Tender, runs: list[Result], reference: list[Result], offered: int | None
) -> Line:
    seconds, before = (median(result.seconds for result in group) for group in (runs, reference))
    copies = (offered or 0) / runs[0].devices
    reference_copies = (tender.reference_size or reference[0].devices) / reference[0].devices
    code = "optimised" if any(code_of(run, reference) == "optimised" for run in runs) else "base"
    return Line(
        str(item),
        item.weight,
        code,
        len(runs),
        len(runs[0].ranks),
        runs[0].devices,
        seconds,
        before,
        median_joules(runs),
        median_joules(reference),
        before / seconds,
        before / seconds * copies / reference_copies if offered else None,
    )


def reference_cases(path: Path, tender: Tender | None) -> tuple[Tender, dict[str, list[Result]]]:
    collection = collect_some(path)
    faults = [
        *collection.skipped,
        *(text for result in collection.results for _, text in faults_of(result)),
    ]
    cases = by_case(collection.results)
    tender = tender or Tender(
        [Item(group[0].app, group[0].case) for _, group in sorted(cases.items())]
    )
    for item in tender.items:
        layouts = {
            (result.problem, len(result.ranks), result.model) for result in cases.get(str(item), [])
        }
        if len(layouts) != 1:
            faults.append(
                f"{item} is {'there in several layouts or versions' if layouts else 'missing'}"
            )
    if faults:
        raise AssayError(f"{path} cannot be a reference: {'; '.join(faults)}")
    return tender, cases


def score_results(
    results: list[Result], reference_path: Path, tender: Tender | None, offered: int | None = None
) -> Score:
    tender, references = reference_cases(reference_path, tender)
    score = Score(refusals=[fault for result in results for fault in faults_of(result)])
    submitted = by_case(results)
    for item in tender.items:
        runs, reference = submitted.get(str(item)), references[str(item)]
        if not runs:
            score.refusals.append((Status.BAD_INPUT, f"{item} is missing"))
            continue
        score.refusals += [
            (Status.BAD_INPUT, f"{item} {text}") for text in breaches(tender, runs, reference)
        ]
        score.lines.append(line := line_of(item, tender, runs, reference, offered))
        score.unit = "GPUs" if runs[0].gpus else "nodes"
        if item.ceiling is not None and line.seconds > item.ceiling:
            score.refusals.append(
                (
                    Status.SLOWER,
                    f"{item} takes {line.seconds:.4g} s, over its ceiling of {item.ceiling:g} s",
                )
            )
        if offered and offered < line.devices:
            score.refusals.append(
                (
                    Status.BAD_INPUT,
                    f"{item} ran on {line.devices} {score.unit}, more than are offered",
                )
            )
    if (
        offered
        and len({run.backend for item in tender.items for run in submitted.get(str(item), [])}) > 1
    ):
        score.refusals.append(
            (Status.BAD_INPUT, "--offered counts GPUs or nodes, so all runs need the same back end")
        )
    return score


def print_score(score: Score, offered: int | None) -> None:
    rows = [
        [
            "case",
            "weight",
            "code",
            "runs",
            "ranks",
            "time",
            "reference",
            "speed-up",
            "energy",
            "reference",
        ]
    ]
    for line in score.lines:
        rows.append(
            [
                line.case,
                f"{line.weight:g}",
                line.code,
                str(line.runs),
                str(line.ranks),
                si(line.seconds, "s"),
                si(line.reference_seconds, "s"),
                f"{line.speedup:#.4g}",
                si(line.joules, "J"),
                si(line.reference_joules, "J"),
            ]
        )
    print()
    print_table(rows)
    print(f"\nScore: {score.value:#.4g} ({score.code})")
    if offered:
        throughput = score.mean(lambda line: line.throughput)
        print(f"Throughput of {offered} {score.unit}: {throughput:#.4g} times the reference's")


def score(options: Namespace) -> Status:
    tender = read_tender(options.tender) if options.tender else None
    with opened(options.submission) as folder:
        collection = collect([folder])
        scored = score_results(collection.results, options.reference, tender, options.offered)
        scored.refusals += [(Status.BAD_INPUT, text) for text in collection.skipped]
        scored.refusals += [
            (Status.WRONG_ANSWER, f"{outcome.run.name} is unverified: {outcome.detail}")
            for outcome in unfinished_runs(folder)
            if outcome.status == Status.WRONG_ANSWER
        ]
    for _, text in scored.refusals:
        say(printable(f"refused: {text}"))
    if options.json:
        print(
            json.dumps(
                {
                    "score": scored.value,
                    "code": None if scored.refusals else scored.code,
                    "throughput": scored.mean(lambda line: line.throughput),
                    "refusals": [text for _, text in scored.refusals],
                    "cases": [] if scored.refusals else [asdict(line) for line in scored.lines],
                },
                indent=1,
            )
        )
    elif not scored.refusals:
        print_score(scored, options.offered)
    return scored.status
