"""Reading result files. docs/results.md has their layout."""

import hashlib
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from assay.status import AssayError, Status, say
from assay.text import printable

FORMAT_VERSION = 1
MAX_SUMMARY_BYTES = 200e6
MAX_SAMPLES = 1e8

Json = dict[str, Any]
Numbers = NDArray[np.float64]
NUMBER = (int, float, type(None))

# What this package takes for granted in a summary. A list stands for any number of its item.
SHAPE: Json = {
    "app": str, "case": str, "backend": str, "ranks": int, "date": str, "verified": bool,
    "case_info": {"frozen": bool, "hash": str},
    "seconds": {"median": (int, float), "low": NUMBER, "high": NUMBER},
    "parameters": {"repeat": int},
    "checks": [{"name": str, "passed": bool}],
    "phases": [{"name": str, "seconds": NUMBER}],
    "limits": dict,
    "system": {"ranks": [{"host": str, "gpu": (dict, type(None))}]},
}  # fmt: skip


class UnreadableError(Exception):
    pass


def check_shape(value: Any, shape: Any, name: str = "summary") -> None:
    kind: Any = type(shape) if isinstance(shape, dict | list) else shape
    if not isinstance(value, kind):
        raise UnreadableError(f"damaged: its {name} is missing or of the wrong type")
    if isinstance(shape, dict):
        for key, inner in shape.items():
            check_shape(value.get(key), inner, key)
    elif isinstance(shape, list):
        for item in value:
            check_shape(item, shape[0], name)


def cards_of(rank: Json) -> list[Json]:
    return [rank["gpu"], *rank.get("further_gpus", [])] if rank["gpu"] else []


@dataclass
class Result:
    path: Path
    summary: Json

    def __post_init__(self) -> None:
        summary = self.summary
        check_shape(summary, SHAPE)
        self.app: str = summary["app"]
        self.case: str = summary["case"]
        self.backend: str = summary["backend"]
        self.ranks: list[Json] = summary["system"]["ranks"]
        self.seconds: float = summary["seconds"]["median"]
        self.date = datetime.fromisoformat(summary["date"].replace("Z", "+00:00")).timestamp()
        parameters = summary["parameters"]
        self.fault_injected = (
            bool(parameters.get("inject-fault")) or parameters.get("perturb", "none") != "none"
        )
        self.verified: bool = (
            summary["verified"] and not self.failed_checks and bool(summary["checks"])
        )
        self.problem = f"{self.app} {summary['case_info']['hash']}"
        self.joules = float(summary["energy"]["joules"]) if summary.get("energy") else None
        self.rate = float(summary["fom"]["value"]) if summary.get("fom") else None
        self.rate_unit = str(summary["fom"]["unit"]) if summary.get("fom") else ""
        self.hosts: list[str] = sorted({rank["host"] for rank in self.ranks})
        cards = [card for rank in self.ranks for card in cards_of(rank)]
        # Under SYCL a CPU can run the GPU's kernels. It is not counted as a GPU.
        self.stand_in = any(card.get("stand_in") for card in cards)
        self.gpus = sorted({str(card["uuid"]) for card in cards if not card.get("stand_in")})
        self.model = " + ".join(
            sorted(
                {str(rank["gpu"]["model"] if rank["gpu"] else rank["cpu"]) for rank in self.ranks}
            )
        )
        if not (0 < self.seconds < math.inf and len(self.ranks) == summary["ranks"] > 0):
            raise UnreadableError("damaged: its time or its ranks make no sense")

    @property
    def failed_checks(self) -> list[str]:
        return [check["name"] for check in self.summary["checks"] if not check["passed"]]

    @property
    def title(self) -> str:
        ranks = f", {len(self.ranks)} ranks" if len(self.ranks) > 1 else ""
        return f"{self.app} {self.case}{ranks}"

    @property
    def devices(self) -> int:
        """GPUs, or for a run on CPUs, nodes."""
        return len(self.gpus or self.hosts)

    @property
    def place(self) -> str:
        """The very hardware, in words."""
        hosts = self.hosts[0] + (f" and {len(self.hosts) - 1} more" if len(self.hosts) > 1 else "")
        return f"{hosts} {self.gpus[0][:12]}" if len(self.gpus) == 1 else hosts

    @property
    def identity(self) -> str:
        """The same for copies of one run."""
        parts = [self.problem, self.summary["date"], self.summary["seconds"], self.hosts, self.gpus]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]

    def samples(self, *phases: str) -> list[Numbers]:
        """Seconds by rank and repetition: of the whole run, and of each phase named."""
        names = ["samples/seconds", *(f"samples/phases/{phase}/seconds" for phase in phases)]
        try:
            with h5py.File(self.path, locking=False) as file:
                if any(
                    file[name].size > MAX_SAMPLES or len(file[name]) != len(self.ranks)
                    for name in names
                ):
                    raise ValueError("they have the wrong size")
                return [np.nan_to_num(np.asarray(file[name], float)) for name in names]
        except (OSError, KeyError, ValueError, TypeError) as error:
            raise UnreadableError(f"damaged: cannot read its samples: {error}") from error


def read_result(path: Path) -> Result:
    try:
        with h5py.File(path, locking=False) as file:
            if "format_version" not in file.attrs or "summary" not in file:
                raise UnreadableError("not a result of Assay")
            version = int(file.attrs["format_version"])
            if version > FORMAT_VERSION:
                raise UnreadableError(f"its format, version {version}, is from a newer release")
            if (
                file["summary"].nbytes > MAX_SUMMARY_BYTES
                or len(text := file["summary"][()]) > MAX_SUMMARY_BYTES
            ):
                raise UnreadableError("its summary is over 200 MB")
        return Result(path, json.loads(text))
    except (OSError, KeyError, ValueError, TypeError, AttributeError, RuntimeError) as error:
        raise UnreadableError(f"damaged, or not HDF5: {str(error)[:100]}") from error


def find_files(path: Path) -> list[Path]:
    if not path.exists():
        raise AssayError(f"there is no file or folder {path}")
    return sorted(path.rglob("*.h5")) if path.is_dir() else [path]


@dataclass
class Collection:
    results: list[Result] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def skip(self, path: Path | str, reason: object) -> None:
        self.skipped.append(printable(f"{path}: {reason}"))
        say(f"skipped {self.skipped[-1]}")

    @property
    def status(self) -> Status:
        return Status.BAD_INPUT if self.skipped else Status.OK


def collect(paths: Iterable[Path]) -> Collection:
    """Every result in some files and folders, once each, from the oldest."""
    collection = Collection()
    unique: dict[str, Result] = {}
    for path in dict.fromkeys(file for given in paths for file in find_files(given)):
        try:
            result = read_result(path)
            if result.identity not in unique or not result.verified:
                unique[result.identity] = result
        except UnreadableError as error:
            collection.skip(path, error)
    collection.results = sorted(unique.values(), key=lambda result: result.date)
    return collection


def collect_some(path: Path) -> Collection:
    collection = collect([path])
    if not collection.results:
        raise AssayError(f"there are no results in {path}")
    return collection
