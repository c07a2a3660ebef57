"""What all imputers share: what they may see, and the cases that none should handle alone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fairbench.core.components import Handled, Handler, Stage
from fairbench.core.data import Array, Column, Data, Rows
from fairbench.core.draws import Draw
from fairbench.core.encoding import Encoder
from fairbench.core.errors import InputError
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
    """A fitted imputer. Only what it gives for missing cells is used; NaN stands for "no idea".

    For multiple imputation, its arrays have the shape (tables, rows, columns).
    """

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
        return repaired(train, lambda features: self.learn(features, draw), self.uses_group)


def repaired(train: Rows, learn: Callable[[Features], Filler], uses_group: bool) -> Handled:
    known, notes = known_columns(train)
    columns = tuple(train.schema.columns[index] for index in np.flatnonzero(known))

    def features(rows: Rows, which: Array | slice = slice(None)) -> Features:
        group = rows.group[which] if uses_group else None
        return Features(rows.x[which].compress(known, axis=1), columns, rows.row[which], group)

    @cache  # complete training rows need no fit until some other row lacks a value
    def filler() -> Filler:
        return learn(features(train))

    @lru_cache(maxsize=1)  # each table asks for the same test rows
    def tables(rows: Rows) -> list[Rows]:
        missing = np.isnan(rows.x)
        if not missing.any():
            return [rows]
        zeros = np.where(missing, 0.0, rows.x)
        which = np.unique(np.nonzero(missing & known)[0])
        if not len(which):
            return [replace(rows, x=zeros)]
        if rows is train and (completed := filler().train) is not None:
            guesses = completed[..., which, :]
        else:
            guesses = np.asarray(filler().fill(features(rows, which)))
        shape = len(which), len(columns)
        sizes = zip(guesses.shape[::-1], shape[::-1], strict=False)
        if guesses.dtype.kind not in "biuf" or any(size not in (1, full) for size, full in sizes):
            raise InputError(
                f"A Filler must give numbers of shape {shape}, as the rows that it gets, not "
                f"{guesses.dtype} of shape {guesses.shape}."
            )
        if not np.isfinite(guesses).all():
            guesses = np.where(np.isfinite(guesses), guesses, typical(features(train)))
        cells, found = np.ix_(which, np.flatnonzero(known)), []
        for guess in guesses if guesses.ndim == 3 else [guesses]:
            x = zeros.copy()
            x[cells] = np.where(missing[cells], guess, x[cells])
            found.append(replace(rows, x=x))
        return found

    def transform(table: int, rows: Rows) -> Rows:
        return tables(rows)[table % len(tables(rows))]

    if (np.isnan(train.x) & known).any():
        notes += filler().notes
    first, *others = (
        Handled(rows, partial(transform, table), notes) for table, rows in enumerate(tables(train))
    )
    return replace(first, others=tuple(others))


def imputations_param(default: int = 1) -> Any:
    return param(default, "Tables to impute, each with its own seed and model.", low=1, high=100)


def imputed_several_times(fit: Callable[[Draw], Handled], draw: Draw, times: int) -> Handled:
    seeds = [draw.seed, *(draw.integer(f"imputation {at}") for at in range(1, times))]
    fits = [fit(replace(draw, seed=seed)) for seed in seeds]
    first, *others = (each for handled in fits for each in (handled, *handled.others))
    return replace(first, others=tuple(others))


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
