"""assay exercise: list, start, check, export and grade."""

import secrets
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from assay import suite
from assay.course.catalogue import Exercise, all_exercises, exercise_named
from assay.course.checking import Mark, check_file
from assay.course.confined import Caps
from assay.course.export import export_course, hand_out
from assay.status import AssayError, Status, gravest, say
from assay.text import as_csv, check_new, printable, write_text


def list_exercises(_: Namespace) -> Status:
    for each in all_exercises():
        needs = each.backend.upper()
        print(f"{each.name:<14} {each.number:>2}  {needs}  {each.app:<8} {each.title}")
    return Status.OK


def start(options: Namespace) -> Status:
    exercise = exercise_named(options.name)
    hand_out(exercise, options.folder)
    print(f"Read {options.folder / exercise.name}.md, and edit {exercise.student_file} beside it.")
    print(f"The headers that it names are under {suite.source_root()}.")
    print(f"Then: assay exercise check {options.folder}")
    return Status.OK


def work_in(folder: Path, pattern: str) -> list[tuple[Exercise, Path]]:
    """A file's name tells its exercise."""
    exercises = {exercise.student_file: exercise for exercise in all_exercises()}
    paths = sorted(folder.glob(pattern)) if folder.is_dir() else [folder]
    return [
        (exercises[path.name.lower()], path) for path in paths if path.name.lower() in exercises
    ]


def caps_of(options: Namespace) -> Caps:
    return Caps(options.time_limit, int(options.memory_limit * 1e9))


def check(options: Namespace) -> Status:
    work = work_in(options.folder, "*") if options.folder.exists() else []
    if not work:
        raise AssayError(f"{options.folder} has no exercise; `assay exercise start` makes one")
    statuses = []
    for exercise, path in work:
        seed = options.seed or 1 + secrets.randbelow(10**7 - 1)
        mark = check_file(exercise, path, caps_of(options), seed)
        speed = f", at {mark.speed:.2f} times the model's speed" if mark.speed is not None else ""
        print(f"{exercise.name}: {mark.verdict}{speed}")
        for line in mark.detail.splitlines():
            print(f"  {printable(line.expandtabs())}")
        if mark.status == Status.WRONG_ANSWER and mark.verdict != "does not build":
            print(f"  --seed {seed} repeats these inputs.")
        statuses.append(mark.status)
    return gravest(statuses)


def export(options: Namespace) -> Status:
    export_course(options.folder)
    print(f"{options.folder} has the handouts in exercises/, and bin/assay to check them with.")
    return Status.OK


def marks_in(options: Namespace) -> Iterator[tuple[Path, str, Mark]]:
    """All get the same inputs, so that their speeds compare."""
    seed = options.seed or secrets.randbelow(10**7)
    for submission in sorted(options.folder.iterdir()):
        if submission.name.startswith(".") or submission.resolve() == options.output.resolve():
            continue
        work = work_in(submission, "**/*")
        if not work:
            yield (
                submission,
                "",
                Mark(Status.WRONG_ANSWER, "missing", "no exercise's file is there"),
            )
        for exercise, path in work:
            say(f"checking {printable(str(path))}")
            try:
                mark = check_file(exercise, path, caps_of(options), seed)
            except (AssayError, OSError) as error:
                mark = Mark(Status.CANNOT_RUN, "not run", str(error))
            yield submission, exercise.name, mark


def grade(options: Namespace) -> Status:
    if not options.folder.is_dir():
        raise AssayError(f"there is no folder {options.folder}")
    check_new(options.output, ".csv", options)
    say("this runs the students' code with your rights; use an account that has nothing to lose")
    marks = list(marks_in(options))
    rows = [
        [
            path.name,
            name,
            mark.verdict,
            mark.speed and round(mark.speed, 3),
            " ".join(mark.detail.split())[:300],
        ]
        for path, name, mark in marks
    ]
    write_text(
        options.output, as_csv([["submission", "exercise", "verdict", "speed", "detail"], *rows])
    )
    right = sum(mark.status == Status.OK for _, _, mark in marks)
    print(f"{options.output} has {len(marks)} marks, of which {right} are right")
    unrun = any(mark.status == Status.CANNOT_RUN for _, _, mark in marks)
    return Status.CANNOT_RUN if unrun else Status.OK
