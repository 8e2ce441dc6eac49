"""assay compare: two files, or two folders."""

import math
from argparse import Namespace
from collections import defaultdict
from statistics import median

import numpy as np
from scipy.special import stdtr

from assay.regressions.check import explain, record
from assay.regressions.findings import (
    FAILED,
    Finding,
    check_outputs,
    deliver,
    finding_of,
    finding_of_failure,
)
from assay.regressions.history import job_of
from assay.regressions.judge import MIN_NOISE, Test, raise_alarms
from assay.results import Collection, Numbers, Result, UnreadableError, collect_some
from assay.running.plan import unfinished_runs
from assay.status import AssayError, Status

MIN_SAMPLES = 3


def groups_of(results: list[Result]) -> dict[tuple[str, int], dict[str, list[Result]]]:
    """Verified runs by problem and ranks, and then by place."""
    groups: dict[tuple[str, int], dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        if result.verified:
            groups[result.problem, len(result.ranks)][job_of(result).unit].append(result)
    return groups


def levels_of(results: list[Result], by_job: bool) -> Numbers:
    seconds = [
        [result.seconds] if by_job else result.samples()[0].max(axis=0) for result in results
    ]
    return np.log(np.maximum(np.concatenate(seconds), 1e-12))


def chance(old: Numbers, new: Numbers) -> float:
    """Welch's test, on one side."""
    parts = [max(float(levels.var(ddof=1)), MIN_NOISE**2) / len(levels) for levels in (old, new)]
    freedom = sum(parts) ** 2 / (parts[0] ** 2 / (len(old) - 1) + parts[1] ** 2 / (len(new) - 1))
    return float(stdtr(freedom, (old.mean() - new.mean()) / math.sqrt(sum(parts))))


def middle(results: list[Result]) -> Result:
    return sorted(results, key=lambda result: result.seconds)[(len(results) - 1) // 2]


def compare_runs(old: list[Result], new: list[Result], finding: Finding) -> Test | None:
    before, finding.seconds = (median(result.seconds for result in side) for side in (old, new))
    finding.baseline_seconds, finding.change = before, finding.seconds / before - 1
    by_job = min(len(old), len(new)) >= MIN_SAMPLES
    levels = [levels_of(side, by_job) for side in (old, new)]
    if min(map(len, levels)) < MIN_SAMPLES:
        return None
    return Test(
        job_of(middle(new)),
        "step",
        math.log1p(finding.change),
        chance(*levels),
        list(map(job_of, old)),
    )


def compare_collections(old: Collection, new: Collection, least_change: float) -> list[Finding]:
    findings = [finding_of(result) for result in new.results if not result.verified]
    before, pending = groups_of(old.results), []
    for key, places in groups_of(new.results).items():
        for place, runs in places.items():
            findings.append(finding := finding_of(middle(runs)))
            earlier = before[key].get(place) or [
                run for others in before[key].values() for run in others
            ]
            try:
                if earlier and (test := compare_runs(earlier, runs, finding)):
                    pending.append((finding, test, middle(earlier), middle(runs)))
            except UnreadableError as error:
                new.skip(finding.run, error)
    raise_alarms([test for _, test, _, _ in pending], math.log1p(least_change))
    for finding, test, old_run, new_run in pending:
        figures = finding.baseline_seconds
        record(finding, [test])
        finding.baseline_seconds = figures
        if test.alarm:
            explain(finding, old_run, new_run)
    return findings


def compare(options: Namespace) -> Status:
    check_outputs(options)
    old, new = collect_some(options.old), collect_some(options.new)
    if len({result.stand_in for result in old.results + new.results}) > 1:
        raise AssayError(
            "a run on a CPU that stood in for a GPU can be compared only with its like"
        )
    keys = {(result.problem, len(result.ranks)) for result in new.results}
    if not keys & set(groups_of(old.results)):
        raise AssayError(
            f"{options.old} has no verified run of the same problem and ranks as {options.new}"
        )
    findings = compare_collections(old, new, options.threshold / 100)
    failures = [finding_of_failure(outcome) for outcome in unfinished_runs(options.new)]
    lost = {
        result.title for result in old.results if (result.problem, len(result.ranks)) not in keys
    }
    if options.new.is_dir() and not failures and options.strict:
        failures = [
            Finding(title, "", FAILED, "only the old results have it") for title in sorted(lost)
        ]
    return deliver(findings + failures, old.skipped + new.skipped, options)
