"""assay pack: one archive of a submission, with checksums and the source's diff."""

import difflib
import hashlib
import shutil
import subprocess
import tarfile
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from assay import suite
from assay.results import collect_some
from assay.status import AssayError, Status
from assay.text import check_new, written_whole

SUMS = "SHA256SUMS"
MAX_BYTES = 20e9
MAX_FILES = 100000
SOURCE_FOLDERS = ["CMakeLists.txt", "cmake", "common", "inputs", "miniapps"]


def checksum(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def files_in(folder: Path, parts: list[str] | None = None) -> dict[str, Path]:
    tops = [folder / part for part in parts] if parts else [folder]
    paths = [path for top in tops for path in [top, *top.rglob("*")] if path.is_file()]
    return {path.relative_to(folder).as_posix(): path for path in sorted(paths)}


def unpack(archive: tarfile.TarFile, folder: Path) -> None:
    """Plain files only, and only into the folder."""
    size = 0
    for count, member in enumerate(archive):
        name = PurePosixPath(member.name)
        size += member.size
        if size > MAX_BYTES or count > MAX_FILES:
            raise AssayError("an archive may hold 20 GB, in 100000 files")
        if name.is_absolute() or ".." in name.parts or not (member.isfile() or member.isdir()):
            raise AssayError(f"the archive's '{member.name}' is not a plain file inside it")
        if content := archive.extractfile(member):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("wb") as file:
                shutil.copyfileobj(content, file)


def sums_of(files: dict[str, Path]) -> str:
    return "".join(f"{checksum(path)}  {name}\n" for name, path in sorted(files.items()))


@contextmanager
def opened(submission: Path) -> Iterator[Path]:
    """A folder of results, from an archive whose checksums hold if it is one."""
    if not submission.is_file() or submission.suffix == ".h5":
        yield submission
        return
    with tempfile.TemporaryDirectory(prefix="assay-") as name:
        try:
            with tarfile.open(submission) as archive:
                unpack(archive, Path(name))
            files = files_in(Path(name))
            stated = files.pop(SUMS).read_text(encoding="utf-8")
        except (tarfile.TarError, EOFError, KeyError, UnicodeError, OSError) as error:
            raise AssayError(
                f"{submission} is not a whole archive from `assay pack`: {error}"
            ) from error
        differing = set(stated.splitlines()) ^ set(sums_of(files).splitlines())
        if differing:
            names = sorted({line.partition("  ")[2] for line in differing})
            raise AssayError(f"{submission}: the checksums do not hold for {', '.join(names)}")
        yield Path(name)


def original_source(base: str | None, root: Path, scratch: Path) -> Path:
    if base and Path(base).is_dir():
        return Path(base)
    for revision in [base] if base else ["@{upstream}", "HEAD"]:
        command = [
            "git",
            "-C",
            str(root),
            "archive",
            f"--output={scratch / 'base.tar'}",
            "--end-of-options",
            revision,
            *SOURCE_FOLDERS,
        ]
        if (
            shutil.which("git")
            and subprocess.run(command, capture_output=True, check=False).returncode == 0
        ):
            with tarfile.open(scratch / "base.tar") as archive:
                unpack(archive, scratch / "base")
            return scratch / "base"
    raise AssayError(
        "give the buyer's source as --base: a git revision, or a folder with an untouched copy"
    )


def source_diff(original: Path, root: Path) -> str:
    sides = [files_in(folder, SOURCE_FOLDERS) for folder in (original, root)]
    lines: list[str] = []
    for name in sorted({*sides[0], *sides[1]}):
        old, new = (
            side[name].read_text(errors="replace").splitlines() if name in side else []
            for side in sides
        )
        labels = [
            f"{prefix}/{name}" if name in side else "/dev/null"
            for prefix, side in zip("ab", sides, strict=True)
        ]
        lines += difflib.unified_diff(old, new, labels[0], labels[1], lineterm="")
    return "".join(f"{line}\n" for line in lines)


def pack(options: Namespace) -> Status:
    check_new(options.output, ".gz", options)
    collection, manifest = collect_some(options.folder), suite.source_manifest()
    root = suite.source_root()
    if collection.skipped or not options.folder.is_dir():
        raise AssayError(f"{options.folder} must be a folder in which every .h5 file is a result")
    for result in collection.results:
        if result.summary["system"].get("source") != manifest["apps"].get(result.app, {}):
            raise AssayError(
                f"{result.path} is not from this build, so the diff would not be what ran"
            )
    for name, digest in manifest["files"].items():
        if not (root / name).is_file() or checksum(root / name) != digest:
            raise AssayError(
                f"{name} has changed since the build, so the diff would not be what ran"
            )

    with (
        tempfile.TemporaryDirectory(prefix="assay-") as name,
        written_whole(options.output) as partial,
    ):
        scratch = Path(name)
        diff = source_diff(original_source(options.base, root, scratch), root)
        (scratch / "source.diff").write_text(diff, encoding="utf-8")
        files = {
            f"results/{name}": path
            for name, path in files_in(options.folder).items()
            if path.resolve() != options.output.resolve()
        }
        files |= {
            "source.diff": scratch / "source.diff",
            "source.json": suite.SHARE / "source.json",
        }
        (scratch / SUMS).write_text(sums_of(files), encoding="utf-8")
        with tarfile.open(partial, "w:gz", dereference=True) as archive:
            for name, path in {SUMS: scratch / SUMS, **files}.items():
                archive.add(path, name)
    lines = len(diff.splitlines())
    print(f"{options.output} has {len(collection.results)} results, and a diff of {lines} lines")
    return Status.OK
