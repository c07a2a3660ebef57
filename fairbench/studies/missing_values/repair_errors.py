"""How far each group's repaired cells are from the values that were hidden."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairbench.core.components import Stage
from fairbench.core.data import Array, Rows
from fairbench.core.encoding import Encoder
from fairbench.core.results import Measures, Predictions
from fairbench.core.study import Fitted
from fairbench.metrics.estimates import FRACTION, put_statistic
from fairbench.metrics.halves import Halves
from fairbench.metrics.rates import SIDES, Tally, mean_defined, ratio
from fairbench.metrics.sketch import sketches
from fairbench.metrics.statistics import mean_of

_PREFIXES = {"train": "imputation/", "test": "imputation/test/"}
_UNDEFINED = "a group has no hidden cell of this kind"


def errors_by_row(fitted: Fitted) -> dict[str, Predictions]:
    """For each kind of error, the rows that have such cells, with their mean error as score."""
    found: dict[str, Predictions] = {}
    if fitted.task.disparity is None or not fitted.task.handlers_at(Stage.REPAIR):
        return found
    train = fitted.loaded.train
    categorical = np.array([column.categorical for column in train.schema.columns], bool)
    for part, prefix in _PREFIXES.items():
        # Loaded, not original: a cell that the reference repair filled has no known truth.
        truth, disturbed = getattr(fitted.loaded, part), getattr(fitted.disturbed, part)
        # The reference repair may have dropped rows or added columns.
        if not disturbed.has_missing or truth.x.shape != disturbed.x.shape:
            continue
        tables = [getattr(table, part) for table in (fitted.handled, *fitted.handled.others)]
        if not all(_only_fills(disturbed, table) for table in tables):
            continue
        row, column = np.nonzero(np.isnan(disturbed.x) & ~np.isnan(truth.x))
        is_category = categorical[column]
        miss = _pooled(np.array([table.x[row, column] for table in tables]), is_category)
        miss -= truth.x[row, column]
        scaled = miss / Encoder(train.x, train.schema.columns).spread[column]
        for name, errors, of_kind in (
            ("rmse", scaled**2, ~is_category),
            ("bias", scaled, ~is_category),
            ("wrong_category", miss != 0, is_category),
        ):
            if (cells := of_kind & ~np.isnan(miss)).any():
                found[prefix + name] = _by_row(truth, row[cells], errors[cells])
    return found


def _only_fills(disturbed: Rows, handled: Rows) -> bool:
    """Whether the handlers dropped no cell, and changed no observed one."""
    count, width = disturbed.x.shape
    x = handled.x[:count, :width]
    if x.shape != disturbed.x.shape or not np.array_equal(handled.row[:count], disturbed.row):
        return False
    return bool(((x == disturbed.x) | np.isnan(disturbed.x)).all())


def _pooled(guesses: Array, is_category: Array) -> Array:
    """From (tables, cells): the mean of each number, and the most frequent of each category."""
    votes = np.array([(guesses == guess).sum(axis=0) for guess in guesses])
    most_frequent = guesses[votes.argmax(axis=0), np.arange(guesses.shape[1])]
    return np.where(is_category, most_frequent, guesses.mean(axis=0))


def _by_row(rows: Rows, row: Array, errors: Array) -> Predictions:
    """A row weighs as much as its cells together."""
    which, position, cells = np.unique(row, return_inverse=True, return_counts=True)
    rows = rows.take(which)
    weight = cells * (1.0 if rows.case_weight is None else rows.case_weight)
    means = np.bincount(position, errors) / cells
    return Predictions.of(replace(rows, case_weight=weight), rows.y, means)


def imputation_error(repeats: Sequence[Predictions], *, private: bool) -> Measures:
    """`imputation/…`, from the `errors_by_row` of each repeat."""
    found = Measures()
    for name in dict.fromkeys(name for each in repeats for name in each.probed):
        tally = Tally([each.probed[name] for each in repeats if name in each.probed])
        prefix, _, kind = name.rpartition("/")
        part = Measures()
        if kind == "bias":
            sums = tally.count(tally.side, 2, tally.score)
            means = mean_defined(ratio(sums, tally.count(tally.side, 2)))
            for side, value in zip(SIDES, means, strict=True):
                part.put(f"{side}/bias", value, _UNDEFINED)
        else:
            statistic, bounds = (_root_mean, (0, np.inf)) if kind == "rmse" else (_mean, FRACTION)
            # An imputer is fitted to make its error small, so luck in that fit hardly moves it.
            halves = Halves.without_luck()
            sketched = put_statistic(part, kind, statistic, tally, None, _UNDEFINED, bounds, halves)
            part.sketches = sketches(tally, sketched, private=private)
        found.update(part, f"{prefix}/")
    return found


def _mean(tally: Tally, cell: Array, cells: int) -> tuple[Array, Array]:
    return mean_of(tally, cell, cells, tally.score)


def _root_mean(tally: Tally, cell: Array, cells: int) -> tuple[Array, Array]:
    means, deviation = _mean(tally, cell, cells)
    roots = np.sqrt(means)
    return roots, deviation / np.where(roots > 0, 2 * roots, 1)[cell]
