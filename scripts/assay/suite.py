"""The mini-apps that lie beside this command, and their cases."""

import functools
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assay.status import AssayError, Status

BIN = Path(os.environ.get("ASSAY_BIN", Path(__file__).resolve().parents[2] / "build" / "bin"))
SHARE = BIN.parent / "share" / "assay"
PREFIX = "assay-"
SIZES = ["tiny", "small", "medium", "large"]
SECONDS_TO_ANSWER = 300


@dataclass(frozen=True)
class App:
    name: str
    program: Path

    def case_file(self, case: str) -> Path:
        return self.program.parent.parent / "share" / "assay" / "inputs" / self.name / f"{case}.ini"

    def cases(self) -> list[str]:
        names = [path.stem for path in self.case_file("").parent.glob("*.ini")]
        return sorted(names, key=lambda name: ([*SIZES, name].index(name), name))

    def ask(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """For what takes no time: help, a dry run, a diagnosis."""
        try:
            return subprocess.run(
                [self.program, *arguments],
                capture_output=True,
                text=True,
                errors="replace",
                stdin=subprocess.DEVNULL,
                timeout=SECONDS_TO_ANSWER,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise AssayError(f"{self.program.name} does not answer", Status.CANNOT_RUN) from error

    def dry_run(self, *arguments: str) -> dict[str, Any]:
        done = self.ask(*arguments, "--dry-run", "--json")
        if done.returncode != 0:
            raise AssayError(done.stderr.strip())
        return dict(json.loads(done.stdout))


def all_apps() -> dict[str, App]:
    """Ours, and those in the folders of ASSAY_PATH. Of two with one name, ours counts."""
    folders = [BIN, *map(Path, filter(None, os.environ.get("ASSAY_PATH", "").split(os.pathsep)))]
    programs = [
        path
        for folder in reversed(folders)
        for path in folder.glob(f"{PREFIX}*")
        if os.access(path, os.X_OK) and path.is_file()
    ]
    if not programs:
        raise AssayError(f"there are no mini-apps in {BIN}; build them first", Status.CANNOT_RUN)
    apps = [App(path.name.removeprefix(PREFIX), path.resolve()) for path in programs]
    return dict(sorted({app.name: app for app in apps}.items()))


def app_named(name: str) -> App:
    apps = all_apps()
    if name.removeprefix(PREFIX) not in apps:
        raise AssayError(f"there is no mini-app '{name}'; there are {', '.join(apps)}")
    return apps[name.removeprefix(PREFIX)]


@functools.cache
def examiner() -> App | None:
    """The mini-app with the doctor. It also measures the limits that the others are judged by."""
    apps = list(all_apps().values())
    with ThreadPoolExecutor() as pool:
        helps = pool.map(lambda app: app.ask("--help").stdout, apps)
        return next(
            (app for app, text in zip(apps, helps, strict=True) if "--doctor" in text), None
        )


def source_root() -> Path:
    """The checkout, or the copy of its source in an installation."""
    return (SHARE / "inputs").resolve().parent


def source_manifest() -> dict[str, Any]:
    """The hashes of the source that the programs here were built from."""
    path = SHARE / "source.json"
    return (
        dict(json.loads(path.read_text()))
        if path.exists()
        else {"apps": {}, "files": {}, "revision": ""}
    )
