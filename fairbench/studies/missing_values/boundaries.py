"""Figures 4.1 and 4.3: generated people, and naive Bayes's boundary with and without repair."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from fairbench.core.keys import stage_keys
from fairbench.core.naming import task_names
from fairbench.core.results import Record
from fairbench.datasets.synthetic import SCHEMA, Gaussians
from fairbench.reports.style import COLORS, DASHES, literal, panels
from fairbench.theory.missing_values import Moments, log_odds_terms

_MOST_PANELS = 4
_MOST_LINES = 6
_PEOPLE = 400


def boundaries(records: Sequence[Record]) -> Figure | None:
    """One panel for each population, from the moments of the rows that were trained on."""
    populations: dict[Gaussians, dict[str, Record]] = {}
    for record in records:
        task = record.task
        if (
            task
            and isinstance(task.dataset, Gaussians)
            and record.params["classifier"] == "nb"
            and not task.design.per_group
            and "measured/mean/positive/x1" in record.metrics
        ):
            fits = populations.setdefault(task.dataset, {})
            fits.setdefault(stage_keys(task, record.data_hash).fit, record)
    shown = list(populations.items())[:_MOST_PANELS]
    if not shown:
        return None
    figure, grid = panels(1, len(shown), (4.6, 5.6))
    for axes, (dataset, fits) in zip(grid[0], shown, strict=True):
        handles = _people(axes, dataset)
        names = task_names(list(fits.values()))
        for number, record in enumerate(list(fits.values())[:_MOST_LINES]):
            name = names[record.key] if record.params["disparity"] != "none" else "complete data"
            handles.append(_boundary(axes, record, dataset.base_rate, number, literal(name)))
        part = f"\nthe first {_MOST_LINES} of {len(fits)} models" if len(fits) > _MOST_LINES else ""
        title = f"{dataset.label}, delta_s={dataset.delta_s:g}{part}"
        axes.set(xlabel="x1", ylabel="x2", title=title)
        axes.legend(
            handles=handles, loc="upper center", bbox_to_anchor=(0.5, -0.13),
            ncols=2, fontsize=7, frameon=False,
        )  # fmt: skip
    return figure


def _people(axes: Axes, dataset: Gaussians) -> list[Line2D]:
    """Some of each group and label, inside an ellipse of one standard deviation."""
    rng = np.random.default_rng(0)
    turn = np.linspace(0, 2 * np.pi, 90)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    handles = []
    for group, label in np.ndindex(2, 2):
        color = COLORS[1 - group]
        cell = 2 * group + label
        handles += axes.plot(
            *dataset.features(cell, rng.standard_normal((_PEOPLE // 4, 2))).T,
            "_+"[label], color=color, alpha=0.5, markersize=4,
            label=f"{SCHEMA.groups[group]}, {SCHEMA.classes[label]}",
        )  # fmt: skip
        axes.plot(*dataset.features(cell, circle).T, color=color, linewidth=1)
    axes.autoscale_view()
    axes.set_autoscale_on(False)
    return handles


def _boundary(axes: Axes, record: Record, base_rate: float, number: int, name: str) -> Line2D:
    names = [
        [[f"measured/{moment}/{y}/{x.name}" for x in SCHEMA.columns] for y in SCHEMA.classes]
        for moment in Moments._fields
    ]
    learned = Moments(*np.vectorize(record.metrics.get)(names))
    low, high = np.transpose([axes.get_xlim(), axes.get_ylim()])
    steps = np.linspace(low, high, 120)
    first, second = log_odds_terms(steps, learned).T
    log_odds = first + second[:, None] + np.log(base_rate / (1 - base_rate))
    color = ("#000000", *COLORS[2:4], *COLORS[5:])[number]
    dashes = DASHES[number % len(DASHES)]
    axes.contour(*steps.T, log_odds, [0], colors=color, linestyles=[dashes], linewidths=1.2)
    return Line2D([], [], color=color, linestyle=dashes, label=name)
