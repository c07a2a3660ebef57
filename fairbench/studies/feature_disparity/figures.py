"""The feature-disparity study's figures, after Figures 3.2 to 3.10 of the thesis."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import norm

from fairbench.core.naming import distinguishing
from fairbench.core.results import Record
from fairbench.core.study import Conclusion
from fairbench.core.task import Task
from fairbench.core.wording import short
from fairbench.datasets.sfbd import Sfbd
from fairbench.reports.style import (
    COLORS,
    legend_below,
    literal,
    look,
    panels,
    percent_with_interval,
)
from fairbench.studies.feature_disparity.measures import closed_forms, follows_theory

# The first of these that varies in a grid runs along the horizontal axis.
_ALONG = {
    "alpha": "base rate α",
    "sigma_unprivileged": "σ of the unprivileged group's columns",
    "sigma_privileged": "σ of the privileged group's columns",
    "feature_noise": "noise, in standard deviations",
    "budget": "share selected",
}
_PANELS = {
    "own_model/gap/accuracy": "accuracy of each group's own model",
    "gap/accuracy": "accuracy",
    "gap/selection_rate": "selection rate",
    "gap/fpr": "false positive rate",
}
_MOST_FIGURES = 12
_MOST_FEATURES = 25

_Point = tuple[float, Task, Record]


def draw(records: Sequence[Record], conclusion: Conclusion) -> dict[str, Figure]:
    tasks = [(record.task, record) for record in records if record.task]
    figures = dict(_gap_figures(tasks))
    if generated := [task.dataset for task, _ in tasks if isinstance(task.dataset, Sfbd)]:
        figures["distributions"] = _distributions(generated)
    for number, (title, features) in enumerate(conclusion.details.get("diagnosis", {}).items()):
        name = f"predictive_power_{number + 1}" if number else "predictive_power"
        figures[name] = _powers(title, features)
    return figures


def _data_settings(record: Record) -> dict[str, Any]:
    kinds = ("dataset", "disparity", "attack", "design")
    names = ["dataset", "attack", *(n for p in record.parts if p.kind in kinds for n in p.params)]
    return {name: record.params[name] for name in names if name in record.params}


def _gap_figures(tasks: Sequence[tuple[Task, Record]]) -> Iterator[tuple[str, Figure]]:
    """A figure for each setting of the data, and in it a line for each way of fitting."""
    studied = [(task, record) for task, record in tasks if not record.is_control] or list(tasks)
    values = {name: {r.params.get(name) for _, r in studied} - {None} for name in _ALONG}
    along = max(_ALONG, key=lambda name: min(len(values[name]), 2))
    # Along any other axis a control stays at one point, and makes no figure of its own.
    if along == "alpha" and len(studied) < len(tasks):
        controls = [(task, record) for task, record in tasks if record.is_control]
    else:
        controls = []
    settings = [_data_settings(record) for _, record in studied]
    shown = set(distinguishing(settings, [None] * len(settings), chain(*settings)))
    shown |= {"dataset", "n_features", "sigma_privileged", "sigma_unprivileged", "budget"}
    by_key = {record.key: (task, record) for task, record in tasks}
    figures: dict[str, list[_Point]] = {}
    for task, record in studied + controls:
        if along not in (setting := _data_settings(record)):
            continue
        title = ", ".join(
            short(value) if name == "dataset" else f"{name}={short(value)}"
            for name, value in setting.items()
            if name in shown and name != along
        )
        points = figures.setdefault(f"{title} (control)" if record.is_control else title, [])
        points.append((setting[along], task, record))
        control = by_key.get(record.control_key or "")
        if along == "feature_noise" and control and control[0].dataset == task.dataset:
            points.append((0.0, task, control[1]))
    for number, (title, points) in enumerate(list(figures.items())[:_MOST_FIGURES], 1):
        yield f"gaps_{number}", _gaps(title, along, points)


def _lines(points: Sequence[_Point]) -> dict[str, dict[float, Record]]:
    records = [record for *_, record in points]
    methods = [[p for p in r.parts if p.kind in ("handler", "classifier")] for r in records]
    names = [" / ".join(part.label for part in parts) for parts in methods]
    rows = [
        {name: record.params.get(name) for part in parts for name in part.params}
        for record, parts in zip(records, methods, strict=True)
    ]
    varied = distinguishing(rows, names, chain(*rows))
    lines: dict[str, dict[float, Record]] = {}
    for (x, _, record), name, row in zip(points, names, rows, strict=True):
        extra = [f"{key}={short(row[key])}" for key in varied if key in row]
        lines.setdefault(", ".join([name, *extra]), {})[x] = record
    return lines


def _theory(along: str, points: Sequence[_Point]) -> tuple[Any, list[dict[str, float]]]:
    """The closed forms over the range of the points; none if they do not apply."""
    task = next((task for _, task, _ in points if follows_theory(task)), None)
    if task is None or not isinstance(task.dataset, Sfbd) or along == "feature_noise":
        return [], []
    xs = np.linspace(min(x for x, *_ in points), max(x for x, *_ in points), 61)
    if along == "budget":
        return xs, [closed_forms(task.dataset, x) for x in xs]
    return xs, [closed_forms(replace(task.dataset, **{along: x}), task.design.budget) for x in xs]


def _gaps(title: str, along: str, points: Sequence[_Point]) -> Figure:
    lines = _lines(points)
    curve, forms = _theory(along, points)
    present = [name for name in _PANELS if any(name in record.metrics for *_, record in points)]
    figure, grid = panels(1, len(present), (3.1, 3.5))
    for axes, metric in zip(grid[0], present, strict=True):
        axes.axhline(0, color="#777777", linewidth=0.8)
        if forms:
            axes.plot(
                curve, [100 * each[metric] for each in forms], color=COLORS[0], alpha=0.3,
                linewidth=5, solid_capstyle="round", marker="o" if np.ptp(curve) == 0 else "",
                markersize=10, label="nb in theory",
            )  # fmt: skip
        for series, (name, line) in enumerate(lines.items()):
            xs = sorted(line)
            value, low, high = percent_with_interval([line[x] for x in xs], metric)
            style = look(series)
            axes.plot(xs, value, label=literal(name), **style)
            axes.vlines(xs, low, high, color=style["color"], linewidth=0.9)
            useless = np.array(["collapsed" in line[x].flags for x in xs])
            if useless.any():
                axes.plot(
                    np.array(xs)[useless], value[useless], "kx", markersize=11, label="collapsed"
                )
        axes.set(title=_PANELS[metric], xlabel=_ALONG[along])
        axes.title.set_fontsize(10)
    grid[0, 0].set_ylabel("privileged − unprivileged (points)")
    handles, labels = grid[0, -1].get_legend_handles_labels()
    legend = dict(zip(labels, handles, strict=True))
    legend_below(figure, legend.values(), legend)
    figure.suptitle(literal(f"Gaps and 95% intervals: {title}"), fontsize=11, wrap=True)
    return figure


def _distributions(datasets: Sequence[Sfbd]) -> Figure:
    """One predictive column of each group, in the least and the most unequal setting."""
    ordered = sorted(
        datasets, key=lambda each: abs(each.sigma_unprivileged - each.sigma_privileged)
    )
    shown = {(d.sigma_privileged, d.sigma_unprivileged): d for d in (ordered[0], ordered[-1])}
    figure, grid = panels(len(shown), 4, (2.9, 2.3), sharex=True, sharey=True)
    for row, dataset in zip(grid, shown.values(), strict=True):
        cells = [(column, group) for column in (0, dataset.n_predictive) for group in (1, 0)]
        for axes, (column, group) in zip(row, cells, strict=True):
            sd, means = dataset.deviations[column], dataset.means[group, :, column]
            xs = np.linspace(means.min() - 3.5 * sd, means.max() + 3.5 * sd, 300)
            for label, name in enumerate(dataset.schema.classes):
                density = norm.pdf(xs, means[label], sd)
                axes.plot(xs, density, label=name, **look(1 - label) | {"marker": ""})
            axes.set_title(f"x{column + 1}, σ={sd:g}: {dataset.schema.groups[group]}", fontsize=10)
        row[0].set_ylabel("density")
    legend_below(figure, *row[0].get_legend_handles_labels(), columns=2)
    figure.suptitle("Each column predicts one group, and says nothing about the other")
    return figure


def _powers(title: str, features: Sequence[Mapping[str, Any]]) -> Figure:
    shown = sorted(features[:_MOST_FEATURES], key=lambda each: each["auc"]["gap"])
    figure, grid = panels(1, 2, (4.4, 1.6 + 0.24 * len(shown)), sharex=True, sharey=True)
    measures = {"accuracy": "accuracy: follows the base rates", "auc": "AUC: free of base rates"}
    for axes, (measure, heading) in zip(grid[0], measures.items(), strict=True):
        axes.axvline(0, color="black", linewidth=0.8)
        for place, feature in enumerate(shown):
            numbers = feature[measure]
            axes.hlines(place, 100 * numbers["low"], 100 * numbers["high"], color=COLORS[0])
            fill = COLORS[0] if numbers["clear"] else "white"
            axes.plot(100 * numbers["gap"], place, "o", color=COLORS[0], markerfacecolor=fill)
        axes.set_title(heading, fontsize=10)
        axes.set_xlabel("privileged − unprivileged (points)")
    grid[0, 0].set_yticks(range(len(shown)), [literal(each["feature"][:40]) for each in shown])
    part = f", the {len(shown)} clearest of {len(features)}" if len(shown) < len(features) else ""
    figure.suptitle(
        literal(f"Predictive power of each feature alone on {title}{part}")
        + "\n95% intervals; a filled point is beyond noise, allowing for the number of features",
        fontsize=11,
    )
    return figure
