"""The figure that every study gets: each task's induced gaps, with their intervals."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from fairbench.core.naming import RATE_NAMES, task_names
from fairbench.core.results import Record
from fairbench.reports.style import (
    COLORS,
    literal,
    panels,
    percent_with_interval,
)

_MOST_TASKS = 40


def overview(records: Sequence[Record], rates: Sequence[str]) -> Figure:
    compared = [record for record in records if record.control_key]
    kind, tasks = ("induced", compared) if compared else ("gap", list(records))
    names = task_names(records)

    def size(record: Record) -> float:
        return max(abs(record.metrics.get(f"{kind}/{rate}", 0)) for rate in rates)

    largest = {record.key for record in sorted(tasks, key=size)[-_MOST_TASKS:]}
    shown = [record for record in tasks if record.key in largest]
    figure, grid = panels(1, len(rates), (3.7, 1.3 + 0.2 * len(shown)), sharey=True)
    for axes, rate in zip(grid[0], rates, strict=True):
        value, low, high = percent_with_interval(shown, f"{kind}/{rate}")
        axes.axvline(0, color="black", linewidth=0.8)
        axes.hlines(range(len(shown)), low, high, color=COLORS[0], linewidth=1.3)
        axes.plot(value, range(len(shown)), "o", color=COLORS[0], markersize=4)
        axes.set_xlabel(f"{RATE_NAMES[rate]} (points)")
    labels = [
        literal(names[each.key]) + (" (collapsed)" if "collapsed" in each.flags else "")
        for each in shown
    ]
    grid[0, 0].set_yticks(range(len(shown)), labels, fontsize=8)
    grid[0, 0].set_ylim(len(shown) - 0.5, -0.5)
    title = "Induced gaps" if compared else "Gaps"
    part = f": the {len(shown)} largest of {len(tasks)}" if len(shown) < len(tasks) else ""
    figure.suptitle(f"{title}, privileged minus unprivileged, with 95% intervals{part}")
    return figure
