"""The gap of any function of labels, decisions and scores, with an interval like a rate's.

A rate's interval needs only what each row adds to its error. For a user's function the jackknife
finds that: leave rows out, and see how far the value moves. Rows with the same label and decision
and nearly the same score add nearly the same, so they are left out together.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from fairbench.core.data import Array
from fairbench.core.results import Measures, Predictions
from fairbench.core.study import Metric
from fairbench.metrics.intervals import Contrast
from fairbench.metrics.measure import put_estimate
from fairbench.metrics.rates import SIDES, Tally, mean_defined

# Where the sorted scores are cut: finer at the ends, where a metric such as log loss is steep.
_CUTS = (1 - np.cos(np.linspace(0, np.pi, 9)[1:-1])) / 2
_UNDEFINED = "it is undefined on a group's test rows, or without one of them"
# A control serves many tasks.
_KNOWN: WeakKeyDictionary[Predictions, dict[Any, tuple[Contrast, Array]]] = WeakKeyDictionary()


def measure_own(
    metrics: Sequence[Metric], repeats: Sequence[Predictions], control: Sequence[Predictions] | None
) -> Measures:
    found = Measures()
    for metric in metrics:
        found.update(_measure(metric, repeats, control, clean=False))
        if repeats[0].clean:
            found.update(_measure(metric, repeats, control, clean=True), "clean/")
    return found


def _measure(
    metric: Metric,
    repeats: Sequence[Predictions],
    control: Sequence[Predictions] | None,
    *,
    clean: bool,
) -> Measures:
    def tally_of(predictions: Sequence[Predictions]) -> Tally:
        return Tally([each.unattacked if clean else each for each in predictions])

    def gap_of(predictions: Sequence[Predictions]) -> tuple[Contrast, Array]:
        known = _KNOWN.setdefault(predictions[0], {})
        if (metric, clean) not in known:
            tally = tally_of(predictions)
            contrast, sides = _contrast(metric, tally)
            if tally.halves:
                contrast = tally.with_training(contrast, _contrast(metric, tally.halves)[0])
            known[metric, clean] = contrast, sides
        return known[metric, clean]

    found, name, tally = Measures(), metric.key, tally_of(repeats)
    overall = [_value(metric, tally, tally.repeat == at) for at in range(tally.repeats)]
    found.put(name, float(mean_defined(np.array(overall))), "it is undefined on the test rows")
    gap, sides = gap_of(repeats)
    for side, value in zip(SIDES, mean_defined(sides), strict=True):
        found.put(f"{side}/{name}", value, _UNDEFINED)
    estimate = put_estimate(found, f"gap/{name}", gap, _UNDEFINED)
    if (defined := estimate.repeats if estimate else 0) < tally.repeats:
        found.notes.append(
            f"gap/{name} rests on {defined} of {tally.repeats} repeats: in the others {_UNDEFINED}."
        )
    if control:
        other = gap_of(control)[0]
        put_estimate(found, f"induced/{name}", gap - other, _UNDEFINED)
        paired = ~np.isnan(gap.values - other.values)
        sizes = [abs(each.values[paired].mean()) for each in (gap, other) if paired.any()]
        found.put(f"amplification/{name}", sizes[0] - sizes[1] if sizes else np.nan, _UNDEFINED)
    return found


def _value(metric: Metric, tally: Tally, rows: Array) -> float:
    weight = None if tally.weight is None else tally.weight[rows]
    labels, decisions = tally.positive[rows].astype(int), tally.selected[rows].astype(int)
    return metric.value(labels, decisions, tally.score[rows], weight) if len(labels) else np.nan


def _contrast(metric: Metric, tally: Tally) -> tuple[Contrast, Array]:
    """The gap, and a (repeats, 2) table of each side's value."""
    cell = 2 * tally.repeat + tally.side
    values, deviation = np.empty(2 * tally.repeats), np.zeros(len(cell))
    for at in range(len(values)):
        rows = np.flatnonzero(cell == at)
        values[at] = _value(metric, tally, rows)
        if np.isfinite(values[at]):
            deviation[rows] = _deviations(metric, tally, rows, values[at])
    sides = values.reshape(-1, 2)
    gaps = sides[:, 1] - sides[:, 0]
    gaps[tally.repeat[np.isnan(deviation)]] = np.nan
    deviation = np.where(np.isnan(gaps)[tally.repeat], 0, deviation)
    # One person who was not seen could be as far from the rest as those who were.
    reach = float(np.median([np.ptp(deviation[cell == at]) for at in np.unique(cell)]))
    like, scale = tally.contrast("accuracy"), (reach or 1) ** 2
    contrast = replace(
        like, values=gaps, influence=(2 * tally.side - 1) * tally.leverage(cell) * deviation,
        unseen=scale * like.unseen, unseen_change=scale * like.unseen_change, halves=None,
    )  # fmt: skip
    return contrast, sides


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
