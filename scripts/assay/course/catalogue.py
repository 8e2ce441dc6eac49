"""The exercises in course/, and the skeleton of each, which is cut from the real source."""

import re
from dataclasses import dataclass
from pathlib import Path

from assay import suite
from assay.status import AssayError, Status
from assay.text import read_sections

EXPORTED_SKELETON = "skeleton"


@dataclass(frozen=True)
class Exercise:
    name: str
    number: int
    title: str
    app: str
    backend: str
    ranks: int
    file: str  # the source that the student's file replaces
    unit: str  # what is compiled: that file, or one that includes it
    defines: str  # the symbol through which the mini-app reaches it
    awkward: str  # options for a small run that only has to be right
    timed: str
    phase: str  # whose time is graded; empty for the whole run

    @property
    def folder(self) -> Path:
        return suite.source_root() / "course" / self.name

    @property
    def student_file(self) -> str:
        return self.name + Path(self.file).suffix

    def skeleton(self) -> str:
        if (self.folder / EXPORTED_SKELETON).exists():
            return (self.folder / EXPORTED_SKELETON).read_text()
        source = (suite.source_root() / self.file).read_text()
        return cut_gaps(source, (self.folder / "gaps.txt").read_text())


def read_exercise(path: Path) -> Exercise:
    section = read_sections(path)["exercise"]
    file = section.text("file")
    exercise = Exercise(
        name=path.parent.name,
        number=section.count("number") or 0,
        title=section.text("title"),
        app=section.text("app"),
        backend=section.text("backend", "cpu"),
        ranks=section.count("ranks") or 1,
        file=file,
        unit=section.text("unit", file),
        defines=section.text("defines"),
        awkward=section.text("awkward"),
        timed=section.text("timed"),
        phase=section.text("phase"),
    )
    section.finish()
    return exercise


def all_exercises() -> list[Exercise]:
    paths = (suite.source_root() / "course").glob("*/exercise.ini")
    return sorted(map(read_exercise, paths), key=lambda exercise: exercise.number)


def exercise_named(name: str) -> Exercise:
    for exercise in all_exercises():
        if name.lower() in (exercise.name, str(exercise.number)):
            return exercise
    raise AssayError(f"there is no exercise '{name}'; `assay exercise list` shows them")


def cut_gaps(source: str, gaps: str) -> str:
    """Each gap is a heading, and the lines to put in it. `@@ f` is the whole body of the function
    f; `@@ f: A ... B` is its lines from the one that starts with A to the next that starts with B.
    """
    for gap in re.split(r"^@@ ", gaps, flags=re.MULTILINE)[1:]:
        heading, _, filling = gap.partition("\n")
        function, _, lines = heading.partition(": ")
        start, end = find(
            rf"\b{re.escape(function)}\)?\([^;{{]*\)\n\{{\n(.*?)^\}}", source, heading
        )
        if lines:
            first, _, last = map(re.escape, lines.partition(" ... "))
            pattern = rf"^( *{first}[^\n]*\n" + (rf".*?^ *{last}[^\n]*\n)" if last else ")")
            start, end = (start + place for place in find(pattern, source[start:end], heading))
        source = source[:start] + filling + source[end:]
    return source


def find(pattern: str, text: str, heading: str) -> tuple[int, int]:
    match = re.search(pattern, text, re.DOTALL | re.MULTILINE)
    if match is None:
        raise AssayError(f"the source no longer has the gap '{heading}'", Status.CANNOT_RUN)
    return match.span(1)
