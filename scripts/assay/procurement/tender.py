"""A buyer's tender file."""

from dataclasses import dataclass
from pathlib import Path

from assay.status import AssayError
from assay.text import Section, read_sections


@dataclass(frozen=True)
class Item:
    app: str
    case: str
    weight: float = 1
    ceiling: float | None = None  # seconds

    def __str__(self) -> str:
        return f"{self.app} {self.case}"


@dataclass(frozen=True)
class Tender:
    items: list[Item]
    runs: int = 1
    reference_size: int | None = None
    takes_optimised: bool = True


def read_tender(path: Path) -> Tender:
    sections = read_sections(path)
    head = sections.pop("tender", Section(path, "tender", {}))
    items = []
    for name, section in sections.items():
        if len(name.split()) != 2:
            raise AssayError(f"{section.where}: a section is [tender], or a mini-app and its case")
        app, case = name.split()
        items.append(Item(app, case, section.number("weight") or 1, section.number("ceiling")))
        section.finish()
    code = head.text("code", "optimised").lower()
    if not items or code not in ("base", "optimised"):
        raise AssayError(
            f"{path} needs a section [APP CASE] for each case; its code may be base or optimised"
        )
    tender = Tender(
        items, head.count("runs") or 1, head.count("reference-size"), code == "optimised"
    )
    head.finish()
    return tender
