"""Numbers, tables and files for people and spreadsheets."""

import configparser
import csv
import io
import math
import os
import re
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from assay.status import AssayError

MAX_SETTINGS_BYTES = 1e6


def si(value: float | None, unit: str) -> str:
    if value is None or not math.isfinite(value):
        return "-"
    prefixes = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]
    place = 3
    while value >= 999.5 and place < len(prefixes) - 1:
        value, place = value / 1000, place + 1
    while 0 < value < 0.9995 and place > 0 and not unit.endswith("/s"):
        value, place = value * 1000, place - 1
    return f"{value:#.3g}".rstrip(".") + f" {prefixes[place]}{unit}"


def printable(text: str) -> str:
    """A name from a result must not steer a terminal, or break XML."""
    return "".join(c if c.isprintable() else "?" for c in text)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for cells in rows:
        padded = (printable(cell).ljust(width) for cell, width in zip(cells, widths, strict=True))
        print("  " + "   ".join(padded).rstrip())


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """A spreadsheet would take a text that begins with = or the like for a formula."""

    def guarded(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + printable(cell)

    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(guarded, row) for row in rows)
    return buffer.getvalue()


def inputs_of(options: Namespace, output: Path) -> Iterator[Path]:
    """Every path of a command but this output."""
    for value in vars(options).values():
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, Path) and each is not output and each.exists():
                yield each


def check_new(path: Path, suffix: str, options: Namespace) -> None:
    """`path` is one of the options. In a folder that is read, it may replace only a file of its own
    kind, which `suffix` gives, such as last night's report."""
    for given in inputs_of(options, path) if path.exists() else []:
        inside = given.rglob("*") if given.is_dir() else []
        files = [given, *(file for file in inside if file.suffix != suffix and file.exists())]
        if any(path.samefile(file) for file in files):
            raise AssayError(f"{path} is an input of this command; choose another name")
    if path.exists() and not options.overwrite:
        raise AssayError(f"{path} exists; choose another name, or add --overwrite")
    if not path.parent.is_dir():
        raise AssayError(f"there is no folder {path.parent}")


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Gives a temporary name, which becomes `path` if all goes well."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with written_whole(path) as partial:
        partial.write_text(text, encoding="utf-8")


class Section:
    """Part of an .ini file. It names the file in errors, and refuses keys that nobody took."""

    def __init__(self, path: Path, name: str, values: dict[str, str]) -> None:
        self.where = f"{path}, [{name}]"
        self.left = values

    def text(self, key: str, otherwise: str = "") -> str:
        """Without quotes that go round the whole of it."""
        return re.sub(r"""^(["'])([^"']*)\1$""", r"\2", self.left.pop(key, otherwise))

    def number(self, key: str) -> float | None:
        text = self.text(key)
        if not text:
            return None
        try:
            number = float(text.lower().replace("d", "e"))
        except ValueError:
            number = math.nan
        if not 0 < number < 1e12:
            raise AssayError(f"{self.where}: {key} must be a number above 0, not '{text}'")
        return number

    def count(self, key: str) -> int | None:
        number = self.number(key)
        if number is not None and not number.is_integer():
            raise AssayError(f"{self.where}: {key} must be a whole number, not {number}")
        return None if number is None else int(number)

    def finish(self) -> None:
        for key in self.left:
            raise AssayError(f"{self.where}: there is no key '{key}'")


def read_sections(path: Path) -> dict[str, Section]:
    """Names and keys may be in any letter case. An indented line is a line of its own."""
    if not path.is_file() or path.stat().st_size > MAX_SETTINGS_BYTES:
        raise AssayError(f"{path} must be a file of at most 1 MB")
    parser = configparser.ConfigParser(
        interpolation=None, inline_comment_prefixes=("#",), default_section="\0"
    )
    try:
        lines = path.read_text(encoding="utf-8-sig").replace("\xa0", " ").splitlines()
        parser.read_file((line.strip() for line in lines), str(path))
    except (configparser.Error, UnicodeError) as error:
        raise AssayError(f"cannot read {path}: {' '.join(str(error).split())}") from error
    sections = {}
    for name in parser.sections():
        tidy = " ".join(name.lower().split())
        values = {key.replace("_", "-"): value for key, value in parser[name].items()}
        if tidy in sections or len(values) < len(parser[name]):
            raise AssayError(f"{path}: [{name}], or a key in it, is there twice")
        sections[tidy] = Section(path, name, values)
    return sections
