"""A leaderboard's figures: accuracy against the gap, critical differences, and gaps by rate."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from fairbench.leaderboard.entries import MARKS, Entry, Estimate
from fairbench.leaderboard.measures import GAPS
from fairbench.leaderboard.names import Attributes, distinct_names
from fairbench.leaderboard.pooled import Pool
from fairbench.leaderboard.ranking import estimates
from fairbench.leaderboard.tables import Table
from fairbench.metrics.pareto import pareto_front
from fairbench.reports.rate_figure import RATE, RATE_LABEL, draw_curves
from fairbench.reports.style import legend_below, literal, method_looks, panels, wrapped

_PANEL = (2.7, 2.5)
_SINGLE = (3.7, 3.0)  # as wide as a phone, and as a column of a paper
_FRONT = {"color": "#555555", "linewidth": 1.1, "linestyle": "--"}
_UNNAMED = {"color": "#999999", "marker": ".", "markersize": 5}
_MOST_IN_LEGEND = 40
_LONGEST_LABEL = 22
Looks = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Point:
    """In percentage points."""

    name: str
    size: float
    accuracy: float
    ends: tuple[float, ...] = ()


def undominated(points: Sequence[Point], *, highest: bool = False) -> list[Point]:
    """The points of the Pareto front, ties included, by rising accuracy."""
    pairs = [(point.accuracy, -point.size if highest else point.size) for point in points]
    front = pareto_front(*np.reshape(pairs, (-1, 2)).T)[::-1]
    return [p for at in front for p, pair in zip(points, pairs, strict=True) if pair == pairs[at]]


def figures(tables: Sequence[Table], *, narrow: bool = False) -> Iterator[tuple[str, Figure]]:
    """With `narrow`, each has one panel, so that it can be read on a phone."""
    for table in (table for table in tables if table.entries):
        title, looks = table.full_title, _looks(table)
        parts = {"Pooled" if isinstance(table, Pool) else table.title: table.entries}
        if isinstance(table, Pool) and not narrow:
            some = table.parts("data" if table.columns[1:] else "scenario")
            parts |= {name: table.within(positions) for name, positions in some.items()}
        yield title, _trade_off(table, parts, looks)
        if not isinstance(table, Pool):
            continue
        if table.friedman is not None:
            yield f"{title}, critical differences", _critical_differences(table, looks)
        if curves := _curves(table, looks):
            entries = {e.name: e.pooled or e for each in table.tables for e in each.entries}
            keys = _keys(list(entries.values()), looks)
            for drawn in [{name: curves[name]} for name in curves] if narrow else [curves]:
                figure = _grid(drawn, RATE_LABEL, _axis_label(table), keys)
                yield f"{title}, by rate", figure


def _looks(table: Table) -> Looks:
    """The same for a method in every table of its study, whatever its rank or name."""
    names = table.entry_names
    components = {name: str(dict(entry)[table.by[0]]) for entry, name in names.items()}
    return method_looks(components)


def _axis_label(table: Table) -> str:
    measure = table.measure
    words = f"size of the {measure.brief}" if measure.by_size else measure.brief
    return f"{words[0].upper()}{words[1:]} ({'points' if measure.kind in GAPS else '× 100'})"


def _keys(entries: Sequence[Entry], looks: Looks, **style: Any) -> dict[str, Line2D]:
    named = entries[:_MOST_IN_LEGEND]
    keys = {entry.marked_name: Line2D([], [], **{**looks[entry.name], **style}) for entry in named}
    marks = {"†": "uses the group", **{mark: why for why, mark in MARKS.items()}}
    return keys | {
        f"{mark} {meaning}": Line2D([], [], linestyle="none")
        for mark, meaning in marks.items()
        if any(mark in name for name in keys)
    }


def _grid(
    plots: Mapping[str, Callable[[Axes], None]], x: str, y: str, keys: Mapping[str, Line2D]
) -> Figure:
    """A panel for each plot, and one legend under them."""
    columns = min(len(plots), {4: 2, 7: 4, 8: 4}.get(len(plots), 3))
    rows = math.ceil(len(plots) / columns)
    figure, grid = panels(rows, columns, _PANEL if len(plots) > 1 else _SINGLE)
    for axes in grid.flat[len(plots) :]:
        axes.set_axis_off()
    for at, (axes, (title, draw)) in enumerate(zip(grid.flat, plots.items(), strict=False)):
        draw(axes)
        axes.set_title(wrapped(title, 32), fontsize=10)
        axes.ticklabel_format(useOffset=False)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.tick_params(labelsize=9)
        if at + columns >= len(plots):
            axes.set_xlabel(wrapped(x, 50 if columns == 1 else 32), fontsize=9)
        if at % columns == 0:
            axes.set_ylabel(wrapped(y, 32), fontsize=9)
    labels = [wrapped(name, _LONGEST_LABEL) for name in keys]
    width, height = figure.get_size_inches()
    longest = max(len(line) for label in labels for line in label.splitlines())
    across = max(int(width / (0.4 + 0.07 * longest)), 1)
    lines = sum(label.count("\n") + 1.3 for label in labels) / across
    figure.set_size_inches(width, height + 0.15 * lines + 0.2)
    style = {"fontsize": 9, "columnspacing": 0.8, "handletextpad": 0.4, "handlelength": 1.6}
    legend_below(figure, list(keys.values()), labels, columns=across, **style)
    return figure


def _trade_off(table: Table, parts: Mapping[str, Sequence[Entry]], looks: Looks) -> Figure:
    measure = table.measure
    named = {entry.name: looks[entry.name] for entry in table.entries[:_MOST_IN_LEGEND]}
    dots: dict[str, Any] = {"linestyle": "none", "markersize": 6}

    def point(entry: Entry, found: Estimate) -> Point:
        ends = tuple(100 * end for end in found[1:] if end is not None)
        return Point(entry.name, 100 * found.value, 100 * (entry.mean(measure.accuracy) or 0), ends)

    def draw(entries: Sequence[Entry], axes: Axes) -> None:
        found = zip(entries, estimates(entries, measure), strict=True)
        points = [point(entry, each) for entry, each in found if each]
        for each in points:
            look = {**named[each.name], **dots} if each.name in named else _UNNAMED
            if each.ends:
                axes.hlines(each.accuracy, *each.ends, color=look["color"], lw=0.8, alpha=0.45)
            axes.plot(each.size, each.accuracy, zorder=3, clip_on=False, **look)
        front = undominated(points, highest=measure.kind == "highest")
        path = [each.size for each in front], [each.accuracy for each in front]
        axes.step(*path, where="post", **_FRONT)
        axes.plot(*path, "o", ms=12, mfc="none", mec=_FRONT["color"], mew=0.8, clip_on=False)
        axes.margins(y=0.12)
        if measure.by_size:
            axes.set_xlim(left=0)

    keys = _keys(table.entries, looks, **dots)
    if len(named) < len(table.entries):
        keys["others"] = Line2D([], [], linestyle="none", **_UNNAMED)
    keys["Pareto front"] = Line2D([], [], marker="o", ms=10, mfc="none", mew=0.8, **_FRONT)
    keys["95% interval"] = Line2D([], [], color="#999999", linewidth=0.8)
    attacked = table.setting.get("attack", "none") != "none" and not measure.clean
    plots = {name: partial(draw, entries) for name, entries in parts.items()}
    accuracy = "Accuracy under attack (%)" if attacked else "Accuracy (%)"
    return _grid(plots, _axis_label(table), accuracy, keys)


def _curves(pool: Pool, looks: Looks) -> dict[str, Callable[[Axes], None]]:
    """A plot for each data set that ran at several rates, with every method that ran on it."""
    sweeps: dict[Attributes, list[Table]] = defaultdict(list)
    for table, data in {place.table: place.data for place in pool.places}.items():
        if RATE in table.setting:
            (disparity,) = table.runs[0].record.parts_of("disparity")
            rest = ((n, table.setting.get(n, "none")) for n in disparity.params if n != RATE)
            sweeps[("data", data), *rest].append(table)
    plots: dict[str, Callable[[Axes], None]] = {}
    several = [key for key, tables in sweeps.items() if len(tables) > 1]
    for key, title in distinct_names(several, ["data"]).items():
        curves = defaultdict(list)
        for table in sweeps[key]:
            for entry in table.entries:
                curves[entry.name].append((table.setting[RATE], *(entry.estimate or ())))
        plots[title] = partial(draw_curves, curves=curves, looks=looks)
    return plots


def _critical_differences(pool: Pool, looks: Looks) -> Figure:
    """Demšar's diagram, of the methods that may lead."""
    import pandas as pd
    import scikit_posthocs

    free = [not entry.barred for entry in pool.entries]
    entries = [entry for entry in pool.entries if not entry.barred]
    scores = pd.DataFrame(pool.scores_by_data[:, free], columns=[literal(e.name) for e in entries])
    lines = sum(math.ceil(len(entry.name) / _LONGEST_LABEL) for entry in entries)
    figure = Figure(figsize=(_SINGLE[0], 1.3 + 0.24 * lines), layout="constrained")
    axes = figure.subplots()
    drawn = scikit_posthocs.critical_difference_diagram(
        scores.rank(axis=1).mean(), scikit_posthocs.posthoc_nemenyi_friedman(scores),
        ax=axes, left_only=True, label_fmt_left="{label} ({rank:.1f})",
        color_palette={literal(entry.name): looks[entry.name]["color"] for entry in entries},
        label_props={"fontsize": 9}, elbow_props={"linewidth": 1}, marker_props={"s": 14},
    )  # fmt: skip
    for label in drawn["labels"]:
        label.set(
            text=textwrap.fill(label.get_text(), _LONGEST_LABEL + 6) + "\N{NO-BREAK SPACE}",
            color="black",
        )
    axes.tick_params(labelsize=9)
    figure.suptitle(
        f"Mean rank on {len(scores)} tables (Friedman's p = {pool.friedman:.2g}).\n"
        "A bar joins methods that Nemenyi's test\ncannot tell apart.",
        fontsize=9,
    )
    return figure
