"""Figures of the missing-values study, after those of chapter 4."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from fairbench.core.keys import stage_keys
from fairbench.core.naming import RATE_NAMES, axis_spec, task_names, varying
from fairbench.core.results import Record
from fairbench.core.study import Conclusion
from fairbench.core.wording import short, with_interval
from fairbench.reports.rate_figure import RATE, RATE_LABEL, draw_curves
from fairbench.reports.style import (
    SIDES,
    dodge,
    legend_below,
    literal,
    look,
    method_looks,
    panels,
    percent,
    percent_with_interval,
    wrapped,
)
from fairbench.studies.missing_values.boundaries import boundaries

_RATES = ("accuracy", "selection_rate", "fpr")
_INDUCED = "Induced gaps, privileged minus unprivileged, with 95% intervals"
_MOST_SERIES = 12
_MOST_ROWS = 40
_MOST_SWEEPS = 20


def draw(records: Sequence[Record], conclusion: Conclusion) -> dict[str, Figure]:
    tasks = [
        record
        for record in records
        if not record.is_control and record.control_key and "collapsed" not in record.flags
    ]
    figures = {
        "boundaries": boundaries(records),
        "rate_sweep": _by_rate(tasks),
        "by_handler": _by_handler(tasks),
        "score_shifts": _score_shifts(tasks),
        "top_share": _top_share(tasks),
        "imputation_error": _imputation_error(tasks),
    }
    return {name: figure for name, figure in figures.items() if figure is not None}


def _by_rate(tasks: Sequence[Record]) -> Figure | None:
    """Figure 4.4: every handler's induced gaps by rate, a row for each table and classifier."""
    tasks = [record for record in tasks if RATE in record.params]
    if len({record.params[RATE] for record in tasks}) < 2:
        return None
    of_handlers = {name for r in tasks for part in r.parts_of("handler") for name in part.params}
    others = [name for name in varying(tasks) if name not in (RATE, "handler", *of_handlers)]
    sweeps: dict[str, dict[str, list[Record]]] = {}
    handlers = {}
    for record in tasks:
        name = axis_spec(record, "handler", lambda part, setting: setting in part.changed)
        handlers[name] = record.params["handler"]
        sweeps.setdefault(_described(record, others), {}).setdefault(name, []).append(record)
    looks, rows = method_looks(handlers), min(len(sweeps), _MOST_SWEEPS)
    height = 2.6 + (0.6 + 0.04 * len(looks)) / rows
    figure, grid = panels(rows, len(_RATES), (3.7, height))
    for row, (title, series) in zip(grid, sweeps.items(), strict=False):
        for axes, rate in zip(row, _RATES, strict=True):
            metric = f"induced/{rate}"
            curves = {
                name: [(r.params[RATE], *with_interval(r.metrics, metric)) for r in defined]
                for name, records in series.items()
                if (defined := [r for r in records if metric in r.metrics])
            }
            draw_curves(axes, curves, looks)
            axes.set_ylabel(f"{RATE_NAMES[rate]} (points)")
            axes.set_title(wrapped(title, 45), fontsize=9)
    for axes in grid[-1]:
        axes.set_xlabel(RATE_LABEL)
    keys = [Line2D([], [], **each) for each in looks.values()]
    columns = 6 if max(map(len, looks)) < 20 else 3
    legend_below(figure, keys, list(map(literal, looks)), columns=columns, fontsize=9)
    part = f": the first {rows} of {len(sweeps)} settings" if rows < len(sweeps) else ""
    figure.suptitle(_INDUCED + part)
    return figure


def _by_handler(tasks: Sequence[Record]) -> Figure | None:
    """Figures 4.5 to 4.7: induced gaps by handler, with a series for all else that varies."""
    others = [name for name in varying(tasks) if name != "handler"]
    places = list(dict.fromkeys(record.params["handler"] for record in tasks))
    series: dict[str, list[Record]] = {}
    for record in tasks:
        series.setdefault(_described(record, others), []).append(record)
    if len(places) < 2 or len(series) > _MOST_SERIES:
        return None
    figure, grid = panels(1, len(_RATES), (3.7, 3.2 + 0.1 * len(series)))
    for axes, rate in zip(grid[0], _RATES, strict=True):
        axes.axhline(0, color="black", linewidth=0.8)
        for number, (name, points) in enumerate(series.items()):
            x = [places.index(r.params["handler"]) + dodge(number, len(series)) for r in points]
            value, low, high = percent_with_interval(points, f"induced/{rate}")
            style = look(number) | {"linestyle": "none"}
            axes.errorbar(x, value, [value - low, high - value], label=literal(name), **style)
        axes.set_xticks(range(len(places)), map(literal, places), rotation=30, ha="right")
        axes.set_ylabel(f"{RATE_NAMES[rate]} (points)")
    if others:
        _legend(figure, grid[0, 0], columns=3 if len(others) < 2 else 2)
    figure.suptitle(_INDUCED)
    return figure


def _described(record: Record, names: Sequence[str]) -> str:
    return ", ".join(f"{n}={short(record.params[n])}" for n in names if n in record.params)


def _score_shifts(tasks: Sequence[Record]) -> Figure | None:
    """Figure 4.2, and the same for ranks."""
    return _by_group(
        tasks,
        "Who moved the right way from the control (% of each group and label)",
        {
            "positives: probability rose": "shift/{}/positive/probability_rose",
            "negatives: probability fell": "shift/{}/negative/probability_fell",
            "positives: rank rose": "shift/{}/positive/rank_rose",
            "negatives: rank fell": "shift/{}/negative/rank_fell",
        },
    )


def _top_share(tasks: Sequence[Record]) -> Figure | None:
    shares = ", ".join(dict.fromkeys(f"{100 * each.params['top_share']:g}%" for each in tasks))
    return _by_group(
        tasks,
        f"Who entered and left the top {shares} of scores (% of each group)",
        {"entered": "top/{}/entered", "left": "top/{}/left"},
    )


def _imputation_error(tasks: Sequence[Record]) -> Figure | None:
    # The repair does not depend on the classifier or on the control.
    alike = {
        (stage_keys(record.task, record.data_hash).rows if record.task else record.key): record
        for record in reversed(tasks)
    }
    return _by_group(
        list(alike.values())[::-1],
        "Error of the repaired training cells",
        {
            "RMSE (% of a deviation)": "imputation/{}/rmse",
            "mean error (% of a deviation)": "imputation/{}/bias",
            "wrong categories (%)": "imputation/{}/wrong_category",
        },
    )


def _by_group(tasks: Sequence[Record], title: str, metrics: Mapping[str, str]) -> Figure | None:
    """A row for each task and a panel for each metric, with both groups' values."""

    def distance(record: Record, metric: str) -> float:
        privileged, unprivileged = (record.metrics.get(metric.format(s), np.nan) for s in SIDES)
        return abs(privileged - unprivileged)

    table = np.array([[distance(each, metric) for metric in metrics.values()] for each in tasks])
    known = np.isfinite(table)
    if not known.any():
        return None
    rows = np.flatnonzero(known.any(axis=1))
    widest = np.sort(rows[np.argsort(np.nanmax(table[rows], axis=1))[-_MOST_ROWS:]])
    shown = [tasks[row] for row in widest]
    drawn = [item for item, has in zip(metrics.items(), known.any(axis=0), strict=True) if has]
    size = (2.3 + 2.6 / len(drawn), 1.6 + 0.2 * len(shown))
    figure, grid = panels(1, len(drawn), size, sharey=True)
    for axes, (label, metric) in zip(grid[0], drawn, strict=True):
        values = [percent(shown, metric.format(side)) for side in SIDES]
        axes.axvline(0, color="black", linewidth=0.8)  # in view, so that no gap looks too wide
        axes.hlines(range(len(shown)), *values, color="#999999", linewidth=1)
        for number, side in enumerate(SIDES):
            style = look(number) | {"linestyle": "none"}
            axes.plot(values[number], range(len(shown)), label=side, **style)
        axes.set_xlabel(label)
    names = task_names(tasks, whole=len(tasks) == 1)
    grid[0, 0].set_yticks(range(len(shown)), [literal(names[r.key]) for r in shown], fontsize=8)
    grid[0, 0].set_ylim(len(shown) - 0.5, -0.5)
    _legend(figure, grid[0, 0], columns=2)
    part = f": the {len(shown)} most unequal of {len(rows)}" if len(shown) < len(rows) else ""
    figure.suptitle(title + part)
    return figure


def _legend(figure: Figure, axes: Axes, columns: int) -> None:
    legend_below(figure, *axes.get_legend_handles_labels(), columns=columns, fontsize=8)
