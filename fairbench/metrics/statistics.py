"""Intervals for any statistic of some rows: over everyone, and as a gap between the sides.

An interval needs only the statistic's value in each repeat and what each row adds to its error.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fairbench.core.data import Array
from fairbench.metrics.intervals import Contrast
from fairbench.metrics.rates import Tally, ratio

# From each row's cell and the number of cells: the value in each cell, NaN where undefined, and
# each row's deviation. For a mean, that is the row's own term minus the mean of its cell.
Statistic = Callable[[Tally, Array, int], tuple[Array, Array]]


def totals(tally: Tally, cell: Array, cells: int, values: Array | None = None) -> Array:
    """The sum of `values` in each cell, or its rows, by case weight."""
    if tally.weight is not None:
        values = tally.weight if values is None else tally.weight * values
    return np.bincount(cell, values, cells)


def mean_of(
    tally: Tally, cell: Array, cells: int, terms: Array, counted: Array | None = None
) -> tuple[Array, Array]:
    """The mean of `terms` as a statistic. A row is `counted` that many times, or else once."""
    rows = totals(tally, cell, cells)
    if counted is None:
        means = ratio(totals(tally, cell, cells, terms), rows)
        return means, terms - means[cell]
    count = totals(tally, cell, cells, counted)
    means = ratio(totals(tally, cell, cells, terms * counted), count)
    return means, counted * (terms - means[cell]) * ratio(rows, count)[cell]


def over_everyone(tally: Tally, statistic: Statistic) -> tuple[Contrast, Array]:
    """The statistic as a contrast with nothing, and its value in each repeat."""
    contrast, values = _with_training(tally, statistic, by_side=False)
    return contrast, values[:, 0]


def between_sides(tally: Tally, statistic: Statistic) -> tuple[Contrast, Array]:
    """The gap, and a (repeats, 2) table of each side's value."""
    return _with_training(tally, statistic, by_side=True)


def rate_of_side(tally: Tally, rate: str, side: int) -> Contrast:
    """One side's part of the gap in a rate."""

    def part(tally: Tally) -> Contrast:
        gap = tally.contrast(rate)
        influence = np.where(tally.side == side, gap.influence if side else -gap.influence, 0)
        values = np.where(np.isnan(gap.values), np.nan, tally.side_rates(rate)[:, side])
        return _like(gap, values, influence, _floor_share(tally, np.sum(tally.side == side)))

    return tally.with_training(part(tally), part(tally.halves)) if tally.halves else part(tally)


def _with_training(tally: Tally, statistic: Statistic, *, by_side: bool) -> tuple[Contrast, Array]:
    contrast, values = _contrast(tally, statistic, by_side=by_side)
    if tally.halves:
        of_halves, _ = _contrast(tally.halves, statistic, by_side=by_side)
        contrast = tally.with_training(contrast, of_halves)
    return contrast, values


def _contrast(tally: Tally, statistic: Statistic, *, by_side: bool) -> tuple[Contrast, Array]:
    cell = 2 * tally.repeat + tally.side if by_side else tally.repeat
    cells = 2 * tally.repeats if by_side else tally.repeats
    values, deviation = statistic(tally, cell, cells)
    table = values.reshape(tally.repeats, -1)
    values = table[:, 1] - table[:, 0] if by_side else table[:, 0].copy()
    values[tally.repeat[np.isnan(deviation)]] = np.nan
    deviation = np.where(np.isnan(values)[tally.repeat], 0, deviation)
    influence = tally.leverage(cell) * deviation
    # One person who was not seen could be as far from the rest as those who were.
    highest, lowest = np.zeros((2, cells))
    np.maximum.at(highest, cell, deviation)
    np.minimum.at(lowest, cell, deviation)
    usual, widest = ((float(of(highest - lowest)) or 1) ** 2 for of in (np.median, np.max))
    like = tally.contrast("accuracy")
    if by_side:
        return _like(like, values, np.where(tally.side, influence, -influence), usual), table
    level = _like(like, values, influence, usual * _floor_share(tally, len(cell)))
    # Outliers can pull a level only one way, so a sample that holds few of them is too sure of it.
    return replace(level, unseen=level.unseen * widest / usual), table


def _floor_share(tally: Tally, rows: float) -> float:
    """The variance of one unseen person among `rows`, as a share of that of one on each side."""
    sides = np.maximum(np.bincount(tally.side, minlength=2), 1)
    return float(max(rows, 1) ** -2.0 / (sides**-2.0).sum())


def _like(gap: Contrast, values: Array, influence: Array, floor: float) -> Contrast:
    return replace(
        gap, values=values, influence=influence, halves=None,
        unseen=floor * gap.unseen, unseen_change=floor * gap.unseen_change,
    )  # fmt: skip
