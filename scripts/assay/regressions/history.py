"""A folder of earlier results, with an index that spares reading them again."""

import json
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path

from assay.regressions.judge import Acceptance, Job
from assay.results import Collection, Result, UnreadableError, read_result
from assay.status import AssayError, say
from assay.text import write_text, written_whole

INDEX = ".assay-index-1.sqlite"
ACCEPTED = "accepted.json"
TABLE = """CREATE TABLE IF NOT EXISTS files
(path BLOB PRIMARY KEY, stamp, error, identity, series, unit, date, seconds)"""
FILES_A_COMMIT = 5000

Row = tuple[bytes, str, str, str, str, str, float, float]


def job_of(result: Result) -> Job:
    """Threads, variants and software are left out, since a change in them is what is looked for."""
    series = [result.problem, len(result.ranks), len(result.hosts), result.backend, result.model]
    return Job(
        json.dumps(series),
        json.dumps([result.hosts, result.gpus]),
        result.date,
        result.seconds,
        str(result.path),
    )


def stamps_in(folder: Path) -> Iterator[tuple[bytes, str]]:
    top = os.fsencode(folder) + b"/"
    for parent, _, names in os.walk(top):
        for name in names:
            if name.endswith(b".h5"):
                path = os.path.join(parent, name)
                about = os.stat(path) if os.path.exists(path) else os.lstat(path)
                yield path[len(top) :], f"{about.st_size} {about.st_mtime_ns}"


def row_of(folder: Path, name: bytes, stamp: str) -> Row:
    try:
        result = read_result(folder / os.fsdecode(name))
    except UnreadableError as error:
        return name, stamp, str(error), "", "", "", 0, 0
    job = job_of(result)
    return (
        name,
        stamp,
        "",
        result.identity,
        job.series * result.verified,
        job.unit,
        job.date,
        job.seconds,
    )


def open_index(folder: Path) -> sqlite3.Connection:
    """It is only a cache, so one that cannot be kept is made in memory."""
    try:
        index = sqlite3.connect(folder / INDEX, timeout=600)
        index.execute(TABLE)
        index.execute("PRAGMA user_version = 1")
    except sqlite3.Error as error:
        say(f"cannot use {folder / INDEX}, so all of the history is read: {error}")
        index = sqlite3.connect(":memory:")
        index.execute(TABLE)
    return index


def read_history(folder: Path, new: Collection) -> list[Job]:
    """Its verified jobs, but for the new ones, from the oldest. `new` notes damaged files."""
    if not folder.is_dir():
        raise AssayError(f"there is no folder {folder}")
    stamps = dict(stamps_in(folder))
    with closing(open_index(folder)) as index:
        known = dict(index.execute("SELECT path, stamp FROM files"))
        index.executemany(
            "DELETE FROM files WHERE path = ?", [(name,) for name in known if name not in stamps]
        )
        changed = [name for name, stamp in stamps.items() if known.get(name) != stamp]
        for first in range(0, len(changed), FILES_A_COMMIT):
            if len(changed) > FILES_A_COMMIT:
                say(f"indexing the history: {first} of {len(changed)} files")
            rows = [
                row_of(folder, name, stamps[name])
                for name in changed[first : first + FILES_A_COMMIT]
            ]
            index.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
            index.commit()
        index.commit()
        rows = index.execute("SELECT * FROM files ORDER BY date, path").fetchall()
    seen, jobs = {result.identity for result in new.results}, []
    for name, _, error, identity, series, unit, date, seconds in rows:
        path = os.path.join(folder, os.fsdecode(name))
        if error and not any(text.startswith(path) for text in new.skipped):
            new.skip(path, error)
        elif series and identity not in seen:
            seen.add(identity)
            jobs.append(Job(series, unit, date, seconds, path))
    return jobs


def add_to_history(folder: Path, results: list[Result]) -> None:
    for result in results:
        day = folder / f"{datetime.fromtimestamp(result.date, timezone.utc):%Y-%m-%d}"
        if not result.path.resolve().is_relative_to(folder.resolve()):
            day.mkdir(exist_ok=True)
            with written_whole(day / f"{result.path.stem}-{result.identity[:8]}.h5") as partial:
                shutil.copyfile(result.path, partial)


def read_acceptances(folder: Path) -> dict[tuple[str, str], Acceptance]:
    path = folder / ACCEPTED
    try:
        entries = json.loads(path.read_text()) if path.exists() else []
        return {
            (entry["series"], entry["unit"]): Acceptance(
                float(entry["date"]), bool(entry["slow_among_peers"])
            )
            for entry in entries
        }
    except (ValueError, KeyError, TypeError) as error:
        raise AssayError(f"{path} is damaged: {error}") from error


def accept(folder: Path, jobs: list[Job], slow_among_peers: set[Job]) -> None:
    marks = read_acceptances(folder)
    for job in reversed(jobs):
        earlier = marks.get((job.series, job.unit), Acceptance(0))
        marks[job.series, job.unit] = Acceptance(
            job.date, job in slow_among_peers or earlier.slow_among_peers
        )
    entries = [
        {"series": series, "unit": unit, **vars(mark)} for (series, unit), mark in marks.items()
    ]
    write_text(folder / ACCEPTED, json.dumps(entries, indent=1))
