"""The statistics of `assay check`. docs/regressions.md has the method and its measured rates.

All is in logarithms of seconds, one for each job."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median

from scipy.special import stdtr

from assay.groups import group

FALSE_ALARMS = 0.005  # for one whole check
# How that is shared among the kinds of test.
SHARES = {"step": 0.9, "drift": 0.05, "peers": 0.05}
WINDOW = 30
PINNED = 5
RECENT = 10
MIN_FREEDOM = 4
MIN_PEERS = 3
MIN_NOISE = 1e-3
MAD_TO_SIGMA = 1.4826
OUTLIER_SIGMAS = 4


@dataclass(frozen=True)
class Job:
    series: str  # the problem, the ranks and the hardware's model
    unit: str  # the very hosts and GPUs
    date: float
    seconds: float
    path: str = ""

    @property
    def level(self) -> float:
        return math.log(self.seconds)


@dataclass(frozen=True)
class Acceptance:
    date: float
    slow_among_peers: bool = False


@dataclass
class Test:
    job: Job
    kind: str
    change: float  # in the logarithm
    p: float
    against: Sequence[Job]
    alarm: bool = False

    @property
    def typical(self) -> Job:
        return sorted(self.against, key=lambda job: job.seconds)[(len(self.against) - 1) // 2]


@dataclass
class Noise:
    squares: float = 0
    freedom: float = 0

    def add(self, levels: list[float]) -> None:
        mean = fmean(levels)
        self.squares += sum((level - mean) ** 2 for level in levels)
        self.freedom += len(levels) - 1

    def chance(self, change: float, variance: float) -> float:
        """Of so large a change, whose variance is that many times a job's."""
        sigma = max(math.sqrt(self.squares / self.freedom), MIN_NOISE)
        return float(stdtr(self.freedom, -change / (sigma * math.sqrt(variance))))


def without_outliers(jobs: Sequence[Job], size: float) -> list[Job]:
    """Earlier slow nights are neither the baseline nor noise."""
    middle = median(job.level for job in jobs)
    spread = MAD_TO_SIGMA * median(abs(job.level - middle) for job in jobs)
    return [job for job in jobs if abs(job.level - middle) <= max(OUTLIER_SIGMAS * spread, size)]


@dataclass
class Series:
    """The history of one problem on one model of hardware."""

    size: float
    current: dict[str, list[Job]] = field(default_factory=dict)  # since each unit's last acceptance
    usual: dict[str, list[Job]] = field(default_factory=dict)
    noise: Noise = field(default_factory=Noise)
    nightly: Noise = field(
        default_factory=Noise
    )  # from one job to the next, which a drift leaves alone

    def add_unit(self, jobs: list[Job], accepted: float) -> None:
        before, since = (
            [job for job in jobs if job.date < accepted],
            [job for job in jobs if job.date >= accepted],
        )
        for part in (before, since):
            if part:
                kept = without_outliers(part[-WINDOW:], self.size)
                levels = [job.level for job in kept]
                self.noise.add(levels)
                for k in range(1, len(levels), 2):
                    self.nightly.add(levels[k - 1 : k + 1])
        if since:
            self.current[since[0].unit], self.usual[since[0].unit] = since, kept

    def step(self, job: Job, accepted: float) -> Test | None:
        """Against the unit's own jobs; or, where placement changes every night, against all."""
        baseline, noise = self.usual.get(job.unit, []), self.noise
        if not baseline or noise.freedom < MIN_FREEDOM:
            others = sorted(
                (
                    other
                    for jobs in self.current.values()
                    for other in jobs
                    if other.date >= accepted
                ),
                key=lambda other: other.date,
            )
            if len({other.date for other in others}) <= MIN_FREEDOM:
                return None
            baseline, noise = without_outliers(others[-10 * WINDOW :], self.size), Noise()
            noise.add([other.level for other in baseline])
        change = job.level - fmean(other.level for other in baseline)
        return Test(job, "step", change, noise.chance(change, 1 + 1 / len(baseline)), baseline)

    def drift(self, job: Job) -> Test | None:
        """The end of a line through the latest jobs, against the first since an acceptance."""
        jobs = [*self.current.get(job.unit, []), job]
        if len(jobs) < PINNED + RECENT or self.nightly.freedom < MIN_FREEDOM:
            return None
        pinned = without_outliers(jobs[:PINNED], self.size)
        recent = without_outliers(jobs[-RECENT:], self.size)
        count = len(recent)
        weights = [(6 * k - 2 * count + 4) / (count * (count + 1)) for k in range(count)]
        change = sum(w * other.level for w, other in zip(weights, recent, strict=True)) - fmean(
            other.level for other in pinned
        )
        return Test(
            job,
            "drift",
            change,
            self.nightly.chance(change, sum(w * w for w in weights) + 1 / len(pinned)),
            pinned,
        )


def among_peers(jobs: list[Job], latest: list[Job], size: float) -> Iterable[Test]:
    """Each job against the latest of the other units."""
    usual = without_outliers(latest, size)
    own = {other.unit: other.level for other in usual}
    mean = fmean(own.values())
    squares = sum((level - mean) ** 2 for level in own.values())
    for job in jobs:
        count = len(own) - (job.unit in own)
        if count >= MIN_PEERS:
            left_out = own.get(job.unit, mean) - mean
            noise = Noise(max(squares - left_out**2 * (count + 1) / count, 0), count - 1)
            change = job.level - (mean - left_out / count)
            yield Test(job, "peers", change, noise.chance(change, 1 + 1 / count), usual)


def raise_alarms(tests: list[Test], size: float) -> None:
    """By Benjamini and Hochberg (1995), in each kind. An alarm needs its size as well."""
    kinds = {test.kind for test in tests}
    for kind in kinds:
        budget = FALSE_ALARMS * SHARES[kind] / sum(SHARES[other] for other in kinds)
        ranked = sorted((test for test in tests if test.kind == kind), key=lambda test: test.p)
        passing = [
            rank for rank, test in enumerate(ranked, 1) if test.p <= budget * rank / len(ranked)
        ]
        for test in ranked[: max(passing, default=0)]:
            test.alarm = test.change >= size


def judge(
    new: list[Job],
    history: list[Job],
    accepted: dict[tuple[str, str], Acceptance],
    least_change: float,
) -> list[Test]:
    """`history` has none of the new jobs, and is in order of date."""
    size = math.log1p(least_change)
    tests: list[Test] = []
    earlier = group(history, lambda job: job.series)
    for name, jobs in group(new, lambda job: job.series).items():
        series, end = Series(size), max(job.date for job in jobs)
        marks = {
            unit: mark
            for (other, unit), mark in accepted.items()
            if other == name and mark.date <= end
        }
        past = (job for job in earlier.get(name, []) if job.date <= end)
        for unit, unit_jobs in group(past, lambda job: job.unit).items():
            series.add_unit(unit_jobs, marks[unit].date if unit in marks else -math.inf)
        last_accepted = max((mark.date for mark in marks.values()), default=-math.inf)
        for job in jobs:
            tests += filter(None, [series.step(job, last_accepted), series.drift(job)])
        latest = {unit: unit_jobs[-1] for unit, unit_jobs in series.current.items()} | {
            job.unit: job for job in jobs
        }
        unexcused = [
            job for job in jobs if not (job.unit in marks and marks[job.unit].slow_among_peers)
        ]
        tests += among_peers(unexcused, list(latest.values()), size)
    raise_alarms(tests, size)
    return tests
