"""Repairs that look at one column at a time, or do not repair at all."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from fairbench.core.components import Handled, Stage
from fairbench.core.data import Array, Column, Data, Rows
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.core.estimators import uniform_by_row
from fairbench.handlers.imputer import (
    Features,
    Filler,
    Imputer,
    TableHandler,
    known_columns,
    most_frequent,
    typical,
)

if TYPE_CHECKING:
    from fairbench.core.task import Task


def _constant(train: Features, statistic: Callable[[Array], float]) -> Filler:
    values = typical(train, statistic)
    return Filler(lambda rows: values)


@dataclass(frozen=True)
class Mean(Imputer):
    """Fill with the column's mean, or its most frequent category."""

    name = "mean"

    def learn(self, train: Features, draw: Draw) -> Filler:
        return _constant(train, np.mean)


@dataclass(frozen=True)
class Median(Imputer):
    """Fill with the column's median, or its most frequent category."""

    name = "median"

    def learn(self, train: Features, draw: Draw) -> Filler:
        return _constant(train, np.median)


@dataclass(frozen=True)
class Mode(Imputer):
    """Fill with the column's most frequent value."""

    name = "mode"

    def learn(self, train: Features, draw: Draw) -> Filler:
        return _constant(train, most_frequent)


@dataclass(frozen=True)
class HotDeck(Imputer):
    """Fill each cell from a random training row that has the value."""

    name = "hot_deck"

    def learn(self, train: Features, draw: Draw) -> Filler:
        decks = [values[~np.isnan(values)] for values in train.x.T]
        seeds = draw.rng("hot_deck").integers(2**63, size=len(decks))

        def fill(rows: Features) -> Array:
            return np.column_stack(
                [
                    deck[(uniform_by_row(rows.row, seed) * len(deck)).astype(np.intp)]
                    for deck, seed in zip(decks, seeds, strict=True)
                ]
            )

        return Filler(fill)


@dataclass(frozen=True)
class GroupMean(Imputer):
    """Fill with the mean, or most frequent category, of the person's own group."""

    name = "group_mean"

    @property
    def uses_group(self) -> bool:
        return True

    def learn(self, train: Features, draw: Draw) -> Filler:
        def fill(rows: Features) -> Array:
            assert rows.group is not None
            groups, position = np.unique(rows.group, return_inverse=True)
            means = [typical(replace(train, x=train.x[train.group == group])) for group in groups]
            return np.array(means)[position]

        return Filler(fill)


@dataclass(frozen=True)
class Indicator(TableHandler):
    """Fill with the mean, and add a column that says which values were missing."""

    name = "indicator"
    stage = Stage.REPAIR

    def fit(self, train: Rows, draw: Draw) -> Handled:
        return with_indicators(Mean().fit(train, draw), train)


def with_indicators(filled: Handled, train: Rows) -> Handled:
    """A repair, and a yes-or-no column for each column that has blanks in `train`."""
    missing = np.isnan(train.x)
    marked = np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0))
    if not len(marked):
        return filled
    columns = list(train.schema.columns)
    for index in marked:
        name = f"{columns[index].name} missing"
        while any(column.name == name for column in columns):
            name += "_"
        columns.append(Column(name, ("no", "yes")))
    schema = replace(train.schema, columns=tuple(columns))

    def transform(rows: Rows) -> Rows:
        x = np.hstack([filled.transform(rows).x, np.isnan(rows.x[:, marked])])
        return replace(rows, x=x, schema=schema)

    return Handled(transform(train), transform, filled.notes)


@dataclass(frozen=True)
class Drop(TableHandler):
    """Drop incomplete training rows. Test rows are kept, and get the means of those that remain."""

    name = "drop"
    stage = Stage.REPAIR

    def fit(self, train: Rows, draw: Draw) -> Handled:
        known, _ = known_columns(train)
        complete = np.ones(len(train), bool)
        complete[np.nonzero(np.isnan(train.x) & known)[0]] = False
        kept = train if complete.all() else train.take(np.flatnonzero(complete))
        if not len(kept):
            raise InputError(
                "drop leaves no training rows, since every one lacks a value. Use an imputer."
            )
        if lost := _vanished(train.y, kept.y, train.schema.classes):
            raise InputError(
                f"drop leaves no training rows of class {lost}, since every one lacks a value. "
                "Use an imputer."
            )
        filled = Mean().fit(kept, draw)
        if lost := _vanished(train.group, kept.group, train.schema.groups):
            note = f"drop left no training rows of group {lost}."
            return replace(filled, notes=(*filled.notes, note))
        return filled


def _vanished(before: Array, after: Array, names: tuple[str, ...]) -> str:
    had, has = (np.bincount(codes, minlength=len(names)) > 0 for codes in (before, after))
    return ", ".join(repr(names[code]) for code in np.flatnonzero(had & ~has))


@dataclass(frozen=True)
class Native(TableHandler):
    """Leave missing values to a classifier that takes them (tree, boosting)."""

    name = "native"
    stage = Stage.REPAIR

    def skip_reason(self, task: Task, data: Data) -> str | None:
        if not task.classifier.accepts_missing:
            return f"native leaves values missing, which {task.classifier.label} cannot take"
        return super().skip_reason(task, data)
