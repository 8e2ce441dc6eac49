"""An installation for students: programs, headers and skeletons, with no solution's source."""

import shutil
from pathlib import Path

from assay import suite
from assay.course.catalogue import EXPORTED_SKELETON, Exercise, all_exercises
from assay.status import AssayError

HEADERS = ["*.h", "*.cuh", "*.inc"]


def hand_out(exercise: Exercise, folder: Path) -> None:
    files = {
        folder / exercise.student_file: exercise.skeleton(),
        folder / f"{exercise.name}.md": (exercise.folder / "README.md").read_text(),
    }
    for path in files:
        if path.exists() or path.is_symlink():
            raise AssayError(f"{path} exists, and is left as it is; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        with path.open("x") as file:
            file.write(text)


def copy_files(source: Path, target: Path, patterns: list[str]) -> None:
    for path in (path for pattern in patterns for path in source.glob(pattern) if path.is_file()):
        copy = target / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)


def export_course(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise AssayError(f"{folder} is not empty")
    root, share = suite.source_root(), folder / "share" / "assay"
    exercises = all_exercises()
    copy_files(suite.BIN.parent, folder, ["bin/assay*", "lib/assay/*"])
    copy_files(suite.SHARE, share, ["toolchain.json", "build_info.h"])
    copy_files(
        root,
        share,
        [
            *(f"{top}/**/{pattern}" for top in ("common", "miniapps") for pattern in HEADERS),
            *(exercise.unit for exercise in exercises if exercise.unit != exercise.file),
            *["inputs/**/*", "course/*.md", "course/*/README.md", "course/*/exercise.ini"],
            *["scripts/assay/**/*.py", "scripts/assay/**/*.html", "scripts/assay_main.py"],
            *["scripts/requirements.txt", "docs/*", "miniapps/*/README.md", "LICENSE"],
        ],
    )
    for exercise in exercises:
        (share / "course" / exercise.name / EXPORTED_SKELETON).write_text(exercise.skeleton())
        if (share / exercise.file).exists():
            (share / exercise.file).write_text(exercise.skeleton())
        hand_out(exercise, folder / "exercises" / f"{exercise.number:02}-{exercise.name}")
