"""assay table: the figures in a folder, as Markdown."""

import re
from argparse import Namespace

from assay.results import Result, collect_some
from assay.status import Status, gravest
from assay.text import printable, si


def row_of(result: Result) -> list[str]:
    merit = (
        f"{si(result.rate, result.rate_unit)} ({result.summary['fom'].get('name')})"
        if result.verified and result.rate
        else "not verified"
    )
    held = max(rank.get("device_bytes") or 0 for rank in result.ranks)
    return [
        result.title,
        merit,
        si(result.seconds, "s"),
        si(result.joules, "J"),
        si(held, "B"),
        result.model,
    ]


def table(options: Namespace) -> Status:
    collection = collect_some(options.folder)
    heading = ["case", "figure of merit", "time", "energy", "device memory", "on"]
    for cells in [heading, ["---"] * len(heading), *sorted(map(row_of, collection.results))]:
        print(
            "| "
            + " | ".join(re.sub(r"([\\|<>\[\]*_`&])", r"\\\1", printable(cell)) for cell in cells)
            + " |"
        )
    return gravest(
        [
            collection.status,
            *(Status.WRONG_ANSWER for result in collection.results if not result.verified),
        ]
    )
