"""assay check: new results against their history."""

import contextlib
import json
import math
from argparse import Namespace
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from assay.regressions import history
from assay.regressions.explain import find_culprit, setup_changes
from assay.regressions.findings import (
    OK,
    SLOWER,
    Finding,
    check_outputs,
    deliver,
    finding_of,
    finding_of_failure,
)
from assay.regressions.judge import Acceptance, Job, Test, judge
from assay.results import Result, UnreadableError, collect, read_result
from assay.running.plan import unfinished_runs
from assay.status import AssayError, Status, say

MAX_EXPLAINED = 200
REASONS = {
    "step": "{change:.1%} slower than {count} earlier jobs",
    "drift": "it has drifted {change:.1%} from its baseline of {count} jobs",
    "peers": "{change:.1%} slower than others of its model ({count})",
}


def explain(finding: Finding, old: Result, new: Result) -> None:
    with contextlib.suppress(UnreadableError):
        finding.culprit = find_culprit(old, new)
    finding.setup_changes = setup_changes(old, new, finding.culprit.rank if finding.culprit else 0)


def record(finding: Finding, tests: list[Test]) -> Test:
    """Returns the test that speaks for the run: its first alarm, else its first."""
    main = min(tests, key=lambda test: not test.alarm)
    finding.verdict = SLOWER if main.alarm else OK
    finding.change, finding.p = math.expm1(main.change), main.p
    finding.baseline_seconds = main.job.seconds / math.exp(main.change)
    finding.reason = "; ".join(
        REASONS[test.kind].format(change=math.expm1(test.change), count=len(test.against))
        for test in tests
        if test.alarm
    )
    return main


def with_vanished_gpus(new: list[Job], earlier: list[Job]) -> list[Job]:
    """A run on the CPUs of hosts that have only used their GPUs is held to the GPUs' times."""
    known = {(job.series, job.unit): job for job in earlier}

    def apart_from_devices(job: Job) -> str:
        return json.dumps([json.loads(job.series)[:3], json.loads(job.unit)[0]])

    strangers = {
        job for job in new if (job.series, job.unit) not in known and not json.loads(job.unit)[1]
    }
    on_gpus = (
        {apart_from_devices(job): job for job in known.values() if json.loads(job.unit)[1]}
        if strangers
        else {}
    )
    stand_ins = {job: on_gpus.get(apart_from_devices(job), job) for job in strangers}
    return [
        replace(job, series=stand_ins[job].series, unit=stand_ins[job].unit)
        if job in stand_ins
        else job
        for job in new
    ]


def judge_results(
    results: list[Result],
    earlier: list[Job],
    accepted: dict[tuple[str, str], Acceptance],
    least_change: float,
) -> tuple[list[Finding], list[Test]]:
    findings = {str(result.path): finding_of(result) for result in results}
    by_path = {str(result.path): result for result in results}
    jobs = with_vanished_gpus(
        [history.job_of(result) for result in results if result.verified], earlier
    )
    tests = judge(jobs, earlier, accepted, least_change)
    by_job = defaultdict(list)
    for test in tests:
        by_job[test.job.path].append(test)
    main = [record(findings[path], own) for path, own in by_job.items()]
    for test in sorted((test for test in main if test.alarm), key=lambda test: -test.change)[
        :MAX_EXPLAINED
    ]:
        with contextlib.suppress(UnreadableError):
            explain(
                findings[test.job.path],
                read_result(Path(test.typical.path)),
                by_path[test.job.path],
            )
    return list(findings.values()), tests


def check(options: Namespace) -> Status:
    check_outputs(options)
    new = collect([options.new])
    failures = [finding_of_failure(outcome) for outcome in unfinished_runs(options.new)]
    if not new.results and not failures:
        raise AssayError(f"there are no results in {options.new}")
    if options.add or options.accept:
        options.history.mkdir(parents=True, exist_ok=True)
    earlier = history.read_history(options.history, new)
    findings, tests = judge_results(
        new.results, earlier, history.read_acceptances(options.history), options.threshold / 100
    )
    if options.add or options.accept:
        history.add_to_history(options.history, new.results)
    if options.accept:
        jobs = [history.job_of(result) for result in new.results if result.verified]
        history.accept(
            options.history,
            jobs,
            {test.job for test in tests if test.kind == "peers" and test.alarm},
        )
        say(f"accepted: the baselines of {len(jobs)} runs start here")
        for finding in findings:
            finding.verdict = OK if finding.verdict == SLOWER else finding.verdict
    return deliver(findings + failures, new.skipped, options)
