"""What all tables share, from a data frame to a split."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from fairbench.core.data import Data, Rows, Split
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.core.estimators import uniform_by_row
from fairbench.core.parameters import param
from fairbench.datasets.labelled import Labelled

if TYPE_CHECKING:
    import pandas as pd

    from fairbench.datasets.reading.features import Features


@dataclass(frozen=True)
class Tabular(Labelled):
    codes: ClassVar[tuple[str, ...]] = ()  # columns of numbers that stand for categories
    in_fingerprint = (*Labelled.in_fingerprint, "features", "ignore", "categorical", "max_rows")

    features: object = param(
        None, "The columns to learn from; may name the group column too.", grid=False
    )
    ignore: object = param(None, "Columns not to learn from.", grid=False)
    categorical: object = param(None, "Columns whose numbers are codes, not amounts.", grid=False)
    protocol: str = param(
        "default", "Sound defaults, or the thesis author's choices.", choices=("default", "thesis")
    )
    max_rows: int | None = param(
        None, "Use at most this many rows: whole people, drawn once for all seeds.", low=10
    )

    @property
    def as_thesis(self) -> bool:
        return self.protocol == "thesis"

    def table(self) -> pd.DataFrame:
        """Every column that can be a target, a group or a feature."""
        raise NotImplementedError

    def tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The table, and the same rows and columns before any tidying."""
        return (frame := self.table()), frame.reset_index(drop=True)

    def usual_features(self, columns: Sequence[str]) -> Sequence[str]:
        """The features if the user names none. Target and group are removed afterwards."""
        return columns

    def features_of(
        self,
        frame: pd.DataFrame,
        groups: Sequence[str],
        roles: Mapping[str, str],
        identifier: str | None,
    ) -> tuple[list[str], Features]:
        """The columns that a user's own model gets, and those of them that we learn from, coded.

        `roles` holds the columns that can be no feature, such as the target.
        """
        from fairbench.datasets.reading.features import code_features
        from fairbench.datasets.reading.values import find_columns

        if self.features is None:
            usual = self.usual_features(list(frame.columns))
            names = [name for name in usual if name not in (*groups, *roles.values())]
        else:
            names = find_columns(self.features, frame.columns, "feature")
        for role, name in roles.items():
            if name in names:
                raise InputError(f"The {role} {name!r} cannot be a feature too.")
        ignored = find_columns(self.ignore, frame.columns, "column to ignore")
        names = [name for name in names if name not in ignored]
        categorical = find_columns(self.categorical, frame.columns, "categorical column")
        learned = [name for name in names if name != identifier or self.features is not None]
        if self.private and not self.as_thesis:  # or the order of columns would steer each draw
            learned.sort(key=str.casefold)
        found = code_features(
            frame[learned],
            {*categorical, *(() if self.as_thesis else self.codes)},
            screen=self.private and self.features is None,
            flags=not self.as_thesis,
        )
        seen = [f"The group column {name} is a feature." for name in groups if name in names]
        return names, replace(found, notes=(*found.notes, *seen))

    def load(self) -> Data:
        from fairbench.datasets.reading.labels import own_labels

        frame, untouched = self.tables()
        people, identifier = self.recognized(frame, self.people(frame))
        target, groups = self.label_columns(frame.columns)
        roles = {"target": target, **self.case_columns(frame.columns)}
        names, found = self.features_of(frame[people.keep], groups, roles, identifier)
        if self.recognizes_people:
            people = people.with_copies_joined(found.x.T)
        schema = replace(people.schema, columns=found.columns)
        rows = replace(people.rows(found.x, np.flatnonzero(people.keep)), schema=schema)
        notes = [*people.notes, *found.notes]
        if self.max_rows and len(rows) > self.max_rows:
            everyone, rows = len(rows), _sample(rows, self.max_rows)
            notes.append(f"A sample of {len(rows):,} of the {everyone:,} rows is used.")
        return Data(
            rows,
            tuple(notes),
            table=untouched.iloc[:, frame.columns.get_indexer(names)],
            positions=tuple(names.index(column.name) for column in found.columns),
            labels=own_labels(untouched.iloc[:, frame.columns.get_loc(target)], people),
        )

    def split(self, data: Data, test_share: float, draw: Draw) -> Split:
        if not self.as_thesis or data.rows.person is not None:
            return super().split(data, test_share, draw)
        # The author's split is aif360's: NumPy's legacy permutation, with training rows first.
        order = np.random.RandomState(draw.seed).permutation(len(data.rows))
        cut = int(round((1 - test_share) * len(order), 6))
        return Split(data.rows.take(order[:cut]), data.rows.take(order[cut:]))


def _sample(rows: Rows, most: int) -> Rows:
    """Whole people, by lots that no library's version can change. A larger sample holds these."""
    first, person = rows.people()
    order = np.argsort(uniform_by_row(rows.row[first], 0), kind="stable")
    chosen = order[np.cumsum(np.bincount(person)[order]) <= most]
    rows = rows.take(np.isin(person, chosen))
    if rows.case_weight is None:
        return rows
    weight = rows.case_weight / rows.case_weight.mean()
    return replace(rows, weight=weight, case_weight=weight)
