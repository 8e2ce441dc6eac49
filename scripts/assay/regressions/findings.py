"""The verdict on each run, for people and for machines."""

import json
from argparse import Namespace
from dataclasses import asdict, dataclass, field
from xml.etree import ElementTree

from assay.regressions.explain import Culprit
from assay.results import Result
from assay.running.plan import Outcome
from assay.status import Status, gravest
from assay.text import as_csv, check_new, print_table, printable, si, write_text

OK, UNJUDGED, SLOWER, WRONG, FAILED = (
    "ok",
    "too little data",
    "SLOWER",
    "WRONG ANSWER",
    "DID NOT RUN",
)
STATUSES = {
    OK: Status.OK,
    UNJUDGED: Status.OK,
    SLOWER: Status.SLOWER,
    WRONG: Status.WRONG_ANSWER,
    FAILED: Status.CANNOT_RUN,
}
MAX_ROWS = 40


@dataclass
class Finding:
    run: str
    place: str
    verdict: str
    reason: str = ""
    seconds: float | None = None
    baseline_seconds: float | None = None
    change: float | None = None
    p: float | None = None
    culprit: Culprit | None = None
    setup_changes: list[str] = field(default_factory=list)
    file: str = ""

    @property
    def explanation(self) -> list[str]:
        lines = [self.reason, *([str(self.culprit)] if self.culprit else []), *self.setup_changes]
        return [printable(line) for line in lines if line]


def finding_of(result: Result) -> Finding:
    verdict, reason = (
        (UNJUDGED, "")
        if result.verified
        else (WRONG, f"it failed {', '.join(result.failed_checks)}")
    )
    return Finding(
        result.title, result.place, verdict, reason, result.seconds, file=str(result.path)
    )


def finding_of_failure(outcome: Outcome) -> Finding:
    verdict = WRONG if outcome.status == Status.WRONG_ANSWER else FAILED
    return Finding(
        outcome.run.name,
        outcome.run.node,
        verdict,
        f"{outcome.verdict.lower()} {outcome.detail}".strip(),
    )


def as_junit(findings: list[Finding], skipped: list[str], strict: bool) -> str:
    tags = {
        SLOWER: "failure",
        WRONG: "failure",
        FAILED: "error",
        UNJUDGED: "failure" if strict else "skipped",
    }
    suite = ElementTree.Element("testsuite", name="assay")
    for finding in [*findings, *(Finding("a file", text, FAILED) for text in skipped)]:
        case = ElementTree.SubElement(
            suite,
            "testcase",
            classname=printable(finding.run),
            name=printable(finding.place),
            time=f"{finding.seconds or 0:.6f}",
        )
        if finding.verdict in tags:
            ElementTree.SubElement(
                case, tags[finding.verdict], message=finding.verdict
            ).text = "\n".join(finding.explanation)
    for name, tag in {
        "tests": "testcase",
        "failures": "*/failure",
        "errors": "*/error",
        "skipped": "*/skipped",
    }.items():
        suite.set(name, str(len(suite.findall(tag))))
    return ElementTree.tostring(suite, encoding="unicode") + "\n"


def as_rows(findings: list[Finding]) -> list[list[object]]:
    rows: list[list[object]] = [
        [
            "run",
            "place",
            "verdict",
            "seconds",
            "baseline_seconds",
            "change",
            "p",
            "explanation",
            "file",
        ]
    ]
    return rows + [
        [
            f.run,
            f.place,
            f.verdict,
            f.seconds,
            f.baseline_seconds,
            f.change,
            f.p,
            "; ".join(f.explanation),
            f.file,
        ]
        for f in findings
    ]


def print_findings(findings: list[Finding]) -> None:
    bad = sorted(
        (finding for finding in findings if STATUSES[finding.verdict]),
        key=lambda finding: -(finding.change or 1e9),
    )
    shown = findings if len(findings) <= MAX_ROWS else bad[:MAX_ROWS]
    if shown:
        rows = [
            [
                f.run,
                f.place,
                si(f.seconds, "s"),
                si(f.baseline_seconds, "s"),
                "-" if f.change is None else f"{f.change:+.1%}",
                f.verdict,
            ]
            for f in shown
        ]
        print_table([["run", "place", "time", "baseline", "change", "verdict"], *rows])
    for finding in bad[:MAX_ROWS]:
        where = f" on {finding.place}" if finding.place else ""
        print(f"\n{printable(finding.run + where)}: {finding.verdict}")
        print("\n".join(f"  {line}" for line in finding.explanation))
    counts = [
        (sum(finding.verdict == verdict for finding in findings), verdict) for verdict in STATUSES
    ]
    print(
        f"\n{len(findings)} run{'s' * (len(findings) != 1)}: "
        + ", ".join(f"{count} {verdict}" for count, verdict in counts if count)
    )


def check_outputs(options: Namespace) -> None:
    for path, suffix in [(options.csv, ".csv"), (options.junit, ".xml")]:
        if path:
            check_new(path, suffix, options)


def deliver(findings: list[Finding], skipped: list[str], options: Namespace) -> Status:
    lacking = skipped or (
        options.strict and any(finding.verdict == UNJUDGED for finding in findings)
    )
    status = gravest(
        [
            Status.BAD_INPUT if lacking else Status.OK,
            *(STATUSES[finding.verdict] for finding in findings),
        ]
    )
    if options.json:
        print(
            json.dumps(
                {
                    "status": status.value,
                    "runs": [asdict(finding) for finding in findings],
                    "skipped": skipped,
                },
                indent=1,
            )
        )
    else:
        print_findings(findings)
    if options.csv:
        write_text(options.csv, as_csv(as_rows(findings)))
    if options.junit:
        write_text(options.junit, as_junit(findings, skipped, options.strict))
    return status
