"""Where a run has lost its time, and what differs in its set-up."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from assay.results import Json, Result
from assay.text import si

# What differs from run to run, or says nothing of speed.
PASSING = (
    "rank",
    "ranks",
    "limits",
    "traffic",
    "device_bytes",
    "celsius",
    "index",
    "SLURM_JOB_ID",
    "output",
    "overwrite",
    "json",
    "libraries",
)
MIN_CLOCK_CHANGE = 0.01


@dataclass
class Culprit:
    phase: str
    rank: int
    host: str
    gpu: str
    before: float
    after: float

    def __str__(self) -> str:
        where = f"rank {self.rank} on {self.host}" + f", {self.gpu}" * bool(self.gpu)
        return f"{self.phase}: {si(self.before, 's')} to {si(self.after, 's')}, {where}"


def find_culprit(old: Result, new: Result) -> Culprit:
    """Ranks wait for a slow one, so a phase that does work is preferred, and then an inner one."""
    earlier = {phase["name"] for phase in old.summary["phases"]}
    phases = [
        phase
        for phase in new.summary["phases"]
        if phase["name"] in earlier and phase["seconds"] is not None
    ]
    names = [phase["name"] for phase in phases]
    before, after = (
        np.array([np.median(samples, axis=1) for samples in result.samples(*names)])
        for result in (old, new)
    )
    # A phase that is longer than the run was timed outside it.
    weights = [0.1] + [
        (4 if "limit" in phase else 1)
        * (1.5 ** phase["name"].count("/"))
        * (phase["seconds"] <= 1.5 * new.seconds)
        for phase in phases
    ]
    row, rank = map(
        int, np.unravel_index(np.argmax((after - before) * np.array(weights)[:, None]), after.shape)
    )
    gpu = new.ranks[rank]["gpu"]
    return Culprit(
        ["the whole run", *names][row],
        rank,
        new.ranks[rank]["host"],
        str(gpu["uuid"]) if gpu else "",
        float(before[row, rank]),
        float(after[row, rank]),
    )


def differences(old: Json, new: Json, prefix: str = "") -> Iterator[str]:
    for key in dict.fromkeys([*old, *new]):
        before, after = old.get(key), new.get(key)
        if key in PASSING or before == after:
            continue
        if isinstance(before, dict) and isinstance(after, dict):
            yield from differences(before, after, f"{prefix}{key} ")
        elif (
            key.endswith("hertz")
            and isinstance(before, int | float)
            and isinstance(after, int | float)
        ):
            if abs(after - before) > MIN_CLOCK_CHANGE * before:
                yield f"{prefix}{key}: {si(before, 'Hz')} to {si(after, 'Hz')}"
        elif isinstance(before, dict) or isinstance(after, dict):
            yield f"{prefix}{key}: {'gone' if after is None else 'new'}"
        else:
            yield f"{prefix}{key}: {str(before)[:120]} to {str(after)[:120]}"


def setup_changes(old: Result, new: Result, rank: int) -> list[str]:
    libraries = [
        set(map(str, result.summary["system"].get("libraries") or [])) for result in (old, new)
    ]
    changes = [
        *differences(old.ranks[rank], new.ranks[rank]),
        *differences(old.summary["system"], new.summary["system"]),
        *differences(old.summary["parameters"], new.summary["parameters"], "option "),
    ]
    if libraries[0] != libraries[1]:
        gone, come = (
            " ".join(sorted(a - b)[:6]) or "none" for a, b in (libraries, libraries[::-1])
        )
        changes.append(f"libraries: {gone} to {come}")
    return changes
