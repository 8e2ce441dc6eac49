"""The page's charts, as inline SVG."""

import io
import math
from collections import defaultdict
from datetime import datetime, timezone
from statistics import median

import matplotlib as mpl
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullLocator

from assay.groups import group
from assay.results import Json, Result
from assay.text import printable

# Okabe and Ito's colours, which most people can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555", "#b8a800"]
LOWEST_INTENSITY, HIGHEST_INTENSITY = 0.02, 1000.0
MAX_LINES = 6
SECONDS_A_DAY = 86400

mpl.rcParams.update(
    {
        "svg.fonttype": "none",
        "text.parse_math": False,
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "grid.alpha": 0.25,
        "legend.frameon": False,
    }
)


def new_axes(width: float, height: float, right: float = 0.96) -> Axes:
    figure = Figure(figsize=(width, height))
    figure.subplots_adjust(
        left=0.9 / width, bottom=0.5 / height, right=right, top=1 - 0.15 / height
    )
    axes = figure.add_subplot()
    axes.set_prop_cycle(color=COLOURS)
    return axes


def as_svg(axes: Axes) -> Markup:
    """Matplotlib escapes every label."""
    buffer = io.StringIO()
    figure = axes.get_figure()
    assert isinstance(figure, Figure)
    figure.savefig(
        buffer, format="svg", metadata={"Date": None, "Creator": None, "Type": None, "Format": None}
    )
    text = buffer.getvalue()
    return Markup(text[text.index("<svg") :])


def place_on_roofline(phase: Json, limits: Json) -> tuple[float, float, str]:
    """A kernel that declares only flops, or only bytes, goes at that edge."""
    if not phase["flops"]:
        return LOWEST_INTENSITY, phase["fraction"] * limits["copy"] * LOWEST_INTENSITY, "<"
    intensity = phase["flops"] / phase["bytes"] if phase["bytes"] else math.inf
    return (
        min(intensity, HIGHEST_INTENSITY),
        phase["flops"] / phase["seconds"],
        "o" if intensity < HIGHEST_INTENSITY else ">",
    )


def roofline(results: list[Result], kernels: list[tuple[Result, Json]]) -> Markup:
    axes = new_axes(9.6, 4.3, right=0.8)
    limits = results[-1].summary["limits"]
    intensities = np.geomspace(LOWEST_INTENSITY / 1.5, HIGHEST_INTENSITY * 1.5, 300)
    for name, style in [("fp64_fma", "-"), ("dgemm", "--"), ("fp32_fma", ":")]:
        axes.loglog(
            intensities,
            np.minimum(intensities * limits["copy"], limits[name]),
            style,
            color="#333",
            linewidth=1,
            label=name,
        )
    points = defaultdict(list)
    for result, phase in kernels:
        x, y, marker = place_on_roofline(phase, limits)
        points[result.app, marker].append(
            (x, y, 12 + 150 * min(phase["seconds"] / result.seconds, 1))
        )
    for number, app in enumerate(sorted({app for app, _ in points})):
        colour = COLOURS[number % len(COLOURS)]
        axes.plot([], [], "o", color=colour, label=printable(app))
        for marker in "o<>":
            if points[app, marker]:
                xs, ys, areas = zip(*points[app, marker], strict=True)
                axes.scatter(
                    xs, ys, areas, color=colour, marker=marker, alpha=0.7, linewidths=0, zorder=3
                )
    axes.set_xlabel("flop/B")
    axes.yaxis.set_major_formatter(EngFormatter("flop/s"))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_minor_locator(NullLocator())
    axes.legend(loc="center left", bbox_to_anchor=(1.01, 0.5))
    return as_svg(axes)


def scaling(speeds: dict[int, float]) -> Markup:
    axes = new_axes(4.6, 2.6)
    ranks = sorted(speeds)
    axes.plot(ranks, [count / ranks[0] for count in ranks], ":", color="#555", label="ideal")
    axes.plot(ranks, [speeds[count] / speeds[ranks[0]] for count in ranks], "o-", label="measured")
    axes.set(xlabel="ranks", ylabel=f"speed-up over {ranks[0]}", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return as_svg(axes)


def days_of(dates: list[float]) -> list[float]:
    return list(date2num([datetime.fromtimestamp(date, timezone.utc) for date in dates]))  # type: ignore[no-untyped-call]


def history(results: list[Result]) -> Markup:
    """A line for each place, with each job's interval; for a fleet, each day's median and range."""
    axes = new_axes(4.6, 2.6)
    by_place, by_day = group(results, lambda result: result.place), defaultdict(list)
    for result in results:
        by_day[result.date // SECONDS_A_DAY * SECONDS_A_DAY].append(result.seconds)
    lines: dict[str, list[tuple[float, ...]]]
    if len(by_place) > MAX_LINES:
        lines = {
            f"{len(by_place)} places: median and range": [
                (day, median(times), min(times), max(times)) for day, times in by_day.items()
            ]
        }
    else:
        lines = {
            place: [
                (
                    run.date,
                    run.seconds,
                    *(run.summary["seconds"][end] or run.seconds for end in ("low", "high")),
                )
                for run in runs
            ]
            for place, runs in by_place.items()
        }
    for label, rows in lines.items():
        dates, times, lows, highs = np.array(rows).T
        axes.errorbar(
            days_of(list(dates)),
            times,
            np.abs([times - lows, highs - times]),
            marker=".",
            linewidth=1,
            label=" " + printable(label)[:40],
        )
    locator = AutoDateLocator(minticks=2, maxticks=6)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    axes.yaxis.set_major_formatter(EngFormatter("s"))
    axes.legend(fontsize=7)
    return as_svg(axes)
