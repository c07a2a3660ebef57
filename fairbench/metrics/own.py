"""Any function of labels, decisions and scores, as a statistic that gets intervals.

The jackknife finds what each row adds to its error: leave rows out, and see how far the value
moves. Rows with the same label and decision and nearly the same score add nearly the same, so they
are left out together.
"""

from dataclasses import dataclass

import numpy as np

from fairbench.core.data import Array
from fairbench.core.study import Metric
from fairbench.metrics.rates import Tally

# Where the sorted scores are cut: finer at the ends, where a metric such as log loss is steep.
_CUTS = (1 - np.cos(np.linspace(0, np.pi, 9)[1:-1])) / 2


@dataclass(frozen=True)
class Jackknife:
    metric: Metric

    def __call__(self, tally: Tally, cell: Array, cells: int) -> tuple[Array, Array]:
        values, deviation = np.empty(cells), np.zeros(len(cell))
        for at in range(cells):
            rows = np.flatnonzero(cell == at)
            values[at] = _value(self.metric, tally, rows)
            if np.isfinite(values[at]):
                deviation[rows] = _deviations(self.metric, tally, rows, values[at])
        return values, deviation


def _value(metric: Metric, tally: Tally, rows: Array) -> float:
    weight = None if tally.weight is None else tally.weight[rows]
    labels, decisions = tally.positive[rows].astype(int), tally.selected[rows].astype(int)
    return metric.value(labels, decisions, tally.score[rows], weight) if len(labels) else np.nan


def _deviations(metric: Metric, tally: Tally, rows: Array, value: float) -> Array:
    """For a mean, each row's own term minus that mean."""
    weight = np.ones(len(rows)) if tally.weight is None else tally.weight[rows]
    outcome, score = 2 * tally.positive[rows] + tally.selected[rows], tally.score[rows]
    found = np.zeros(len(rows))
    for alike in (np.flatnonzero(outcome == each) for each in np.unique(outcome)):
        alike = alike[np.argsort(score[alike], kind="stable")]
        cuts = np.round(_CUTS * len(alike)).astype(int)
        parts = list(filter(len, np.split(alike, cuts))) if metric.reads_scores else [alike[:1]]
        for part in parts:
            moved = value - _value(metric, tally, np.delete(rows, part))
            stands_for = part if metric.reads_scores else alike
            found[stands_for] = moved * (weight.sum() / weight[part].sum() - 1)
    return found - np.average(found, weights=weight)
