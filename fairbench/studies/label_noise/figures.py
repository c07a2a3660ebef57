"""The thesis's Figures 5.5 to 5.10: each group's rates along a sweep of model sizes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import NullLocator

from fairbench.core.naming import RATE_NAMES, metric_names
from fairbench.core.results import Record
from fairbench.core.study import Conclusion
from fairbench.reports.style import (
    COLORS,
    legend_below,
    literal,
    look,
    panels,
    percent,
    percent_with_interval,
)
from fairbench.studies.label_noise.conclusion import Sweep, sweeps

_ERRORS = {"{}error": "test error", "train/{}error": "training error"}
_RATES = {f"{{}}{rate}": RATE_NAMES[rate] for rate in ("selection_rate", "fpr", "fnr")}
_PANEL = (3.3, 2.4)
_MOST_SETTINGS = 6
_MOST_SIZES_OVER_EPOCHS = 4


def draw(records: Sequence[Record], conclusion: Conclusion) -> dict[str, Figure]:
    every = sweeps(records, conclusion.details["groups"])
    settings = list(dict.fromkeys(sweep.setting for sweep in every))[:_MOST_SETTINGS]
    figures: dict[str, Figure] = {}
    for number, setting in enumerate(settings, 1):
        for per_group in (False, True):
            row = [s for s in every if (s.setting, s.per_group) == (setting, per_group)]
            ending = "_per_group" if per_group else ""
            ending += f"_{number}" if len(settings) > 1 else ""
            figures |= {name + ending: figure for name, figure in _figures(row).items()}
    return figures


def _figures(row: Sequence[Sweep]) -> dict[str, Figure]:
    """`row` has one sweep for each rate of noise."""
    figures = {}
    if long := [sweep for sweep in row if len(sweep.records) > 1]:
        figures["errors"] = _by_group(long, _ERRORS)
        figures["rates"] = _by_group(long, _RATES)
        figures["gaps"] = _gaps(long)
        if long[0].records[0].params["emc_sizes"]:
            figures["complexity"] = _complexity(long)
    if row and row[-1].records[0].params.get("curve_every"):
        figures["epochs"] = _epochs(row[-1])
    return figures


def _title(sweep: Sweep) -> str:
    params = sweep.records[0].params
    model = "one model for each group" if sweep.per_group else "one model for everyone"
    title = f"{params['classifier']} on {params['dataset']}, {model}"
    return literal(f"{title} ({sweep.setting})" if sweep.setting else title)


def _frame(row: Sequence[Sweep], labels: Sequence[str]) -> tuple[Figure, Any]:
    """A column for each rate of noise, with each model's critical region shaded."""
    figure, grid = panels(len(labels), max(len(row), 1), _PANEL, sharex=True, sharey="row")
    figure.set_size_inches(max(figure.get_figwidth(), 7), figure.get_figheight() + 0.7)
    for column, sweep in zip(grid.T, row, strict=True):
        column[0].set_title(literal(f"noise {sweep.noise}"), fontsize=10)
        column[-1].set_xlabel(sweep.size)
        for axes in column:
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_locator(NullLocator())
            for series, prefix in enumerate(sweep.fitted):
                if critical := sweep.curve(prefix).critical:
                    color = COLORS[series % len(COLORS)] if sweep.per_group else "black"
                    ends = (sweep.sizes[end] for end in critical)
                    axes.axvspan(*ends, color=color, alpha=0.1, linewidth=0)
    for axes, label in zip(grid[:, 0], labels, strict=True):
        axes.set_ylabel(label, fontsize=9)
    figure.suptitle(_title(row[0]))
    return figure, grid


def _legend(figure: Figure, series: Mapping[str, Any], row: Sequence[Sweep] = ()) -> Figure:
    entries = dict(series)
    if any(sweep.curve(prefix).critical for sweep in row for prefix in sweep.fitted):
        entries["critical region"] = Patch(color="black", alpha=0.1, linewidth=0)
    legend_below(figure, entries.values(), map(literal, entries))
    return figure


def _by_group(row: Sequence[Sweep], metrics: Mapping[str, str]) -> Figure:
    figure, grid = _frame(row, [f"{label} (%)" for label in metrics.values()])
    lines = {}
    for column, sweep in zip(grid.T, row, strict=True):
        for axes, metric in zip(column, metrics, strict=True):
            for series, (prefix, group) in enumerate(sweep.groups.items()):
                values, style = percent(sweep.records, metric.format(prefix)), look(series)
                (lines[group],) = axes.plot(sweep.sizes, values, **style)
                reach = percent(sweep.records, f"{metric.format(prefix)}_se")
                axes.vlines(sweep.sizes, values - reach, values + reach, style["color"], lw=0.8)
    return _legend(figure, lines, row)


def _gaps(row: Sequence[Sweep]) -> Figure:
    rates = ("accuracy", "selection_rate")
    figure, grid = _frame(row, [f"{RATE_NAMES[rate]} gap (points)" for rate in rates])
    kinds = {"gap": "privileged minus unprivileged", "induced": "induced by the noise"}
    lines = {}
    for column, sweep in zip(grid.T, row, strict=True):
        for axes, rate in zip(column, rates, strict=True):
            axes.axhline(0, color="black", linewidth=0.8)
            for series, (kind, label) in enumerate(kinds.items(), 2):
                value, low, high = percent_with_interval(sweep.records, f"{kind}/{rate}")
                (lines[f"{label}, 95% interval"],) = axes.plot(sweep.sizes, value, **look(series))
                axes.fill_between(sweep.sizes, low, high, color=COLORS[series], alpha=0.2, lw=0)
    return _legend(figure, lines, row)


def _complexity(row: Sequence[Sweep]) -> Figure:
    """An arrowhead stands where the value lies beyond the sizes that were tried."""
    figure, grid = _frame(row, ["effective complexity (rows)"])
    marks = {}
    for axes, sweep in zip(grid[0], row, strict=True):
        axes.set_yscale("log", base=2)
        axes.yaxis.set_major_formatter("{x:g}")
        for series, (prefix, group) in enumerate(sweep.fitted.items()):
            low, high = (np.array(sweep.values(f"{prefix}emc_{end}")) for end in ("low", "high"))
            x = np.array(sweep.sizes) * 1.09 ** (series - (len(sweep.fitted) - 1) / 2)
            color = COLORS[series % len(COLORS)]
            marks[group] = axes.vlines(x, low, high, color, linewidth=2.5)
            axes.plot(x, np.where(np.isnan(high), low, np.nan), "^", color=color, markersize=4)
            axes.plot(x, np.where(np.isnan(low), high, np.nan), "v", color=color, markersize=4)
    return _legend(figure, marks, row)


def _epochs(sweep: Sweep) -> Figure:
    shown = np.unique(np.linspace(0, len(sweep.records) - 1, _MOST_SIZES_OVER_EPOCHS).round())
    figure, grid = panels(2, len(shown), (2.6, 2.6), sharex="col", sharey="row")
    figure.set_figwidth(max(figure.get_figwidth(), 7))
    own = [f"model/{name}/{{}}/" for name in metric_names(list(sweep.groups.values()))]
    starts = own if sweep.per_group else [f"{{}}/{prefix}" for prefix in sweep.groups]
    lines = {}
    for column, at in zip(grid.T, shown.astype(int), strict=True):
        history = sweep.records[at].details().get("history", ())
        column[0].set_title(f"{sweep.size} {sweep.sizes[at]}", fontsize=10)
        column[-1].set_xlabel("epoch")
        for axes, part in zip(column, ("test", "train"), strict=True):
            for series, (start, group) in enumerate(
                zip(starts, sweep.groups.values(), strict=True)
            ):
                name = start.format(part) + "error"
                scored = {n: 100 * each[name] for n, each in enumerate(history, 1) if name in each}
                (lines[group],) = axes.plot(list(scored), list(scored.values()), **look(series))
    for axes, label in zip(grid[:, 0], _ERRORS.values(), strict=True):
        axes.set_ylabel(f"{label} (%)", fontsize=9)
    figure.suptitle(f"{_title(sweep)}, {literal(f'noise {sweep.noise}')}")
    return _legend(figure, lines)
