"""What all imputers share: what they may see, and the cases that none should handle alone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from fairbench.core.components import Handled, Handler, Stage
from fairbench.core.data import Array, Column, Data, Rows
from fairbench.core.draws import Draw
from fairbench.core.encoding import Encoder
from fairbench.core.estimators import frequent_levels
from fairbench.core.parameters import param

if TYPE_CHECKING:
    from fairbench.core.task import Task


@dataclass(frozen=True, eq=False)
class Features:
    """All that an imputer sees. There is no label, and a group only if it `uses_group`."""

    x: Array  # NaN where missing; in training rows every column has some value
    columns: tuple[Column, ...]
    row: Array
    group: Array | None

    @property
    def categorical(self) -> Array:
        return np.array([column.categorical for column in self.columns], bool)


@dataclass(frozen=True, eq=False)
class Filler:
    """A fitted imputer. Only what it gives for missing cells is used; NaN stands for "no idea"."""

    fill: Callable[[Features], Array]  # gets incomplete rows; its answer must broadcast to them
    train: Array | None = None  # all training rows, if fitting has completed them already
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class TableHandler(Handler):
    def skip_reason(self, task: Task, data: Data) -> str | None:
        return f"{self.label} works on tables, not on images" if data.rows.is_images else None


@dataclass(frozen=True)
class Imputer(TableHandler):
    stage = Stage.REPAIR

    def learn(self, train: Features, draw: Draw) -> Filler:
        raise NotImplementedError

    def fit(self, train: Rows, draw: Draw) -> Handled:
        known, notes = known_columns(train)
        columns = tuple(train.schema.columns[index] for index in np.flatnonzero(known))

        def features(rows: Rows, which: Array | slice = slice(None)) -> Features:
            group = rows.group[which] if self.uses_group else None
            return Features(rows.x[which].compress(known, axis=1), columns, rows.row[which], group)

        @cache  # complete training rows need no fit until some other row lacks a value
        def filler() -> Filler:
            return self.learn(features(train), draw)

        def repair(rows: Rows, completed: Array | None = None) -> Rows:
            missing = np.isnan(rows.x)
            if not missing.any():
                return rows
            x = np.where(missing, 0.0, rows.x)
            which = np.unique(np.nonzero(missing & known)[0])
            if len(which):
                guess = (
                    filler().fill(features(rows, which)) if completed is None else completed[which]
                )
                if not np.isfinite(guess).all():
                    guess = np.where(np.isfinite(guess), guess, typical(features(train)))
                cells = np.ix_(which, np.flatnonzero(known))
                x[cells] = np.where(missing[cells], guess, x[cells])
            return replace(rows, x=x)

        if not (np.isnan(train.x) & known).any():
            return Handled(repair(train), repair, notes)
        return Handled(repair(train, filler().train), repair, notes + filler().notes)


def known_columns(train: Rows) -> tuple[Array, tuple[str, ...]]:
    """Which columns have a value in some training row, and a note on each of the others."""
    observed = ~np.isnan(train.x)
    known = np.array([column.any() for column in observed.T], bool)
    notes = tuple(
        f"Column {column.name!r} has no value in the training rows; its blanks became "
        f"{repr(column.categories[0]) if column.categories else 0}, and nothing is learned from it."
        for column, has_value in zip(train.schema.columns, known, strict=True)
        if not has_value
    )
    return known, notes


def most_frequent(values: Array) -> float:
    """The smallest of the most frequent values."""
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()])


def typical(train: Features, statistic: Callable[[Array], float] = np.mean) -> Array:
    """`statistic` of each numeric column and the mode of each categorical one; NaN if empty."""
    values = np.full(len(train.columns), np.nan)
    for index, column in enumerate(train.columns):
        seen = train.x[:, index][~np.isnan(train.x[:, index])]
        if len(seen):
            values[index] = most_frequent(seen) if column.categorical else statistic(seen)
    return values


def max_levels_param() -> Any:
    return param(50, "Most frequent categories of a column that an imputer tells apart.", low=2)


def encode_frequent(
    train: Features, most: int, *, standardize: bool
) -> tuple[Encoder, tuple[str, ...]]:
    """An encoder of the `most` frequent categories of each column, and a note if some has more.

    Methods on one-hot columns are quadratic in their number, and hardly ever pick a rare one.
    """
    x = train.x.copy()
    cut = []
    for index in np.flatnonzero(train.categorical):
        codes = x[:, index]
        rare = ~np.isin(codes, frequent_levels(codes, most)) & ~np.isnan(codes)
        if rare.any():
            codes[rare] = np.nan
            cut.append(repr(train.columns[index].name))
    note = f"Only the {most} most frequent categories of {', '.join(cut)} are imputed (max_levels)."
    return Encoder(x, train.columns, scale=standardize), (note,) if cut else ()
