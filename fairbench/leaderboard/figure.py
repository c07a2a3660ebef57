"""Accuracy against the size of the gap, with the Pareto front."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from fairbench.leaderboard.across import Across
from fairbench.leaderboard.captions import quantity
from fairbench.leaderboard.tables import Table
from fairbench.metrics.pareto import pareto_front
from fairbench.reports.style import COLORS, MARKERS, literal, panels

_PANEL = (2.7, 2.6)
_FRONT = {"color": "#555555", "linewidth": 1.1, "linestyle": "--"}
_UNNAMED = {"color": "#999999", "marker": ".", "markersize": 5}
_LINES_IN_PANEL = 19
_MOST_IN_LEGEND = 2 * len(MARKERS)  # filled, then hollow: no two look alike in grey


@dataclass(frozen=True)
class Point:
    """In percentage points."""

    name: str
    size: float
    accuracy: float
    reach: float = 0.0


def undominated(points: Sequence[Point]) -> list[Point]:
    """The points of the Pareto front, ties included, by rising gap."""
    pairs = [(point.accuracy, point.size) for point in points]
    front = pareto_front(*np.reshape(pairs, (-1, 2)).T)[::-1]
    return [p for at in front for p, pair in zip(points, pairs, strict=True) if pair == pairs[at]]


def figures(tables: Sequence[Table], summaries: Sequence[Across]) -> Iterator[tuple[str, Figure]]:
    """One for each summary across data sets, and one for each table that is in none."""
    for summary in summaries:
        accuracy = summary.tables[0].measure.accuracy
        means = [
            Point(s.marked_name, 100 * s.size, 100 * s.mean(accuracy)) for s in summary.standings
        ]
        each = dict(zip(summary.columns, map(_points, summary.tables), strict=True))
        yield summary.title, _draw({"Mean over data sets": means, **each}, summary.tables[0])
    summarized = {table for summary in summaries for table in summary.tables}
    for table in tables:
        if table.entries and table not in summarized:
            yield table.full_title, _draw({table.title: _points(table)}, table)


def _points(table: Table) -> list[Point]:
    accuracy = table.measure.accuracy
    return [
        Point(
            entry.marked_name,
            *(100 * (x or 0) for x in (entry.size, entry.mean(accuracy), entry.reach)),
        )
        for entry in table.entries
    ]


def _looks(plots: Sequence[Sequence[Point]]) -> dict[str, dict[str, Any]]:
    """Where there are too many to name, those on a front come first."""
    names = [point.name for points in plots for point in points]
    if len(set(names)) > _MOST_IN_LEGEND:
        names = [point.name for points in plots for point in undominated(points)] + names
    return {
        name: {
            "color": COLORS[number % len(COLORS)],
            "marker": MARKERS[number % len(MARKERS)],
            "markersize": 8 if MARKERS[number % len(MARKERS)] == "*" else 6,
            **({"markerfacecolor": "white"} if number >= len(MARKERS) else {}),
        }
        for number, name in enumerate(list(dict.fromkeys(names))[:_MOST_IN_LEGEND])
    }


def _draw(plots: dict[str, list[Point]], table: Table) -> Figure:
    looks = _looks(list(plots.values()))
    columns = min(len(plots), {4: 2, 7: 4, 8: 4}.get(len(plots), 3))
    rows = math.ceil(len(plots) / columns)
    figure, grid = panels(rows, columns, _PANEL if len(plots) > 1 else (4.2, 3.4))
    spare = grid.flat[len(plots) :]
    for axes in spare:
        axes.set_axis_off()
    for axes, (title, points) in zip(grid.flat, plots.items(), strict=False):
        front = undominated(points)
        for point in points:
            look = looks.get(point.name, _UNNAMED)
            ends = max(point.size - point.reach, 0), point.size + point.reach
            axes.hlines(point.accuracy, *ends, color=look["color"], linewidth=0.8, alpha=0.45)
            axes.plot(point.size, point.accuracy, linestyle="none", zorder=3, clip_on=False, **look)
        path = [point.size for point in front], [point.accuracy for point in front]
        axes.step(*path, where="post", **_FRONT)
        axes.plot(*path, "o", ms=12, mfc="none", mec=_FRONT["color"], mew=0.8, clip_on=False)
        axes.set_title(literal(textwrap.fill(title, 32)), fontsize=10)
        axes.set_xlim(left=0)
        axes.margins(y=0.12)
        axes.ticklabel_format(useOffset=False)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.tick_params(labelsize=8)

    keys = {name: Line2D([], [], linestyle="none", **look) for name, look in looks.items()}
    if any(point.name not in looks for points in plots.values() for point in points):
        keys["others"] = Line2D([], [], linestyle="none", **_UNNAMED)
    keys["Pareto front"] = Line2D([], [], marker="o", ms=10, mfc="none", mew=0.8, **_FRONT)
    keys["95% interval"] = Line2D([], [], color="#999999", linewidth=0.8)
    if any(name.endswith("†") for name in looks):
        keys["† uses the group"] = Line2D([], [], linestyle="none")
    labels = [literal(textwrap.fill(name, 28)) for name in keys]
    lines = sum(label.count("\n") + 1.5 for label in labels)
    if len(spare) and lines <= _LINES_IN_PANEL:
        spare[-1].legend(keys.values(), labels, loc="center", frameon=False, fontsize=9)
    else:
        width, height = figure.get_size_inches()
        width += 0.8 + 0.07 * min(max(map(len, labels)), 28)
        figure.set_size_inches(width, max(height, 0.13 * lines + 0.4))
        figure.legend(keys.values(), labels, loc="outside right center", frameon=False, fontsize=9)
    figure.supxlabel(
        f"Size of the {quantity(table.measure)} (points; smaller is better)", fontsize=10
    )
    attacked = table.setting.get("attack", "none") != "none" and not table.measure.prefix
    figure.supylabel("Accuracy under attack (%)" if attacked else "Accuracy (%)", fontsize=10)
    return figure
