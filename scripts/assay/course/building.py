"""Builds a student's one file, and links it in front of the mini-app's shared library."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from assay import suite
from assay.course.catalogue import Exercise
from assay.course.confined import Caps, Ending, run_confined
from assay.status import AssayError, Status

LIBRARIES = suite.BIN.parent / "lib" / "assay"
TOOLCHAIN = suite.SHARE / "toolchain.json"
SECONDS_TO_BUILD = 300


def tool(name: str) -> str:
    """The one that built the suite, or where that has moved, the one on PATH."""
    recorded = json.loads(TOOLCHAIN.read_text())[name]
    found = recorded and (shutil.which(recorded) or shutil.which(Path(recorded).name))
    if not found:
        missing = Path(recorded).name or "a build of Assay with CUDA"
        raise AssayError(f"this exercise needs {missing}", Status.CANNOT_RUN)
    return str(found)


def compiler(exercise: Exercise, architecture: int | None) -> list[str]:
    toolchain = json.loads(TOOLCHAIN.read_text())
    if exercise.backend == "cpu":
        folders = [f"-isystem{folder}" for folder in toolchain["includes"] if folder]
        flags = [*shlex.split(toolchain["c_flags"]), "-Wno-unused", "-Wno-unused-parameter"]
        return [tool("c"), *flags, "-g", *folders]
    return [
        tool("cuda"),
        *(["-ccbin", tool("cuda_host")] if toolchain["cuda_host"] else []),
        *([f"-arch=sm_{architecture}"] if architecture else []),
        *["-std=c++17", "-O3", "-lineinfo", "-Xcudafe=--diag_suppress=177"],
    ]


def defines(program: Path, symbol: str) -> bool:
    """Otherwise the library's own would run, and an empty file would pass."""
    symbols = subprocess.check_output(
        [tool("nm"), "-C", "-g", "--defined-only", program], text=True
    )
    return re.search(rf"\b_?{symbol}\b", symbols) is not None


def build(
    exercise: Exercise, source: Path, program: Path, architecture: int | None, caps: Caps
) -> Ending:
    """`program` is in the bin/ of a scratch folder, which also gets the cases."""
    root, scratch = suite.source_root(), program.parent.parent
    libraries = list(LIBRARIES.glob(f"libassay_{exercise.app}_lab.*"))
    if not libraries:
        raise AssayError(f"assay-{exercise.app} has not been built", Status.CANNOT_RUN)
    program.parent.mkdir()
    (scratch / "share").symlink_to(suite.SHARE.parent)

    # Under the real file's name, so that it is found in place of that; and messages name theirs.
    stand_in = scratch.joinpath("source", *Path(exercise.file).parts[1:])
    stand_in.parent.mkdir(parents=True)
    text = source.read_text(encoding="utf-8-sig", errors="replace")
    stand_in.write_text(f"#line 1 {json.dumps(str(source.resolve()))}\n{text}\n", encoding="utf-8")
    folders = [scratch / "source", root / "miniapps", root / "common", suite.SHARE]
    linking = ["-rpath", str(LIBRARIES)]
    # Conda's linker cannot find all that our libraries load.
    linking += ["--allow-shlib-undefined"] * (sys.platform == "linux")
    command = [
        *compiler(exercise, architecture),
        *(f"-I{folder}" for folder in folders),
        str(stand_in if exercise.unit == exercise.file else root / exercise.unit),
        *[
            f"-L{LIBRARIES}",
            f"-lassay_{exercise.app}_lab",
            "-lassay_internal",
            "-lm",
            "-o",
            str(program),
        ],
        *(word for flag in linking for word in ("-Xlinker", flag)),
    ]
    ending = run_confined(command, scratch, Caps(SECONDS_TO_BUILD, caps.memory_bytes), {})
    if ending.status == 0 and not defines(program, exercise.defines):
        return Ending(1, f"{source.name} must define {exercise.defines}, as the skeleton does")
    return ending
