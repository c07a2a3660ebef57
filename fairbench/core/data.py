"""Data as the pipeline holds it: plain arrays and a schema that names their codes."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

    from fairbench.core.source import Source

Array = NDArray[Any]


@dataclass(frozen=True)
class Column:
    """A feature. A categorical one holds positions in `categories`; NaN is missing in both."""

    name: str
    categories: tuple[str, ...] | None = None

    @property
    def categorical(self) -> bool:
        return self.categories is not None


@dataclass(frozen=True)
class Schema:
    """Names for the codes in `Rows`. With two classes, class 1 is the favorable one."""

    columns: tuple[Column, ...]  # empty for images
    classes: tuple[str, ...]
    favorable: tuple[int, ...]  # positions in `classes`
    groups: tuple[str, ...]
    privileged: tuple[int, ...]  # positions in `groups`; all others are unprivileged
    # For an intersection, each group's value in every attribute, such as ("White", "Male").
    group_values: tuple[tuple[str, ...], ...] = ()
    source: "Source | None" = field(default=None, compare=False, repr=False)  # set by the pipeline


PER_ROW = ("x", "y", "group", "row", "weight", "person", "case_weight")


@dataclass(frozen=True, eq=False)
class Rows:
    """Some records. Never changed in place: use `take` or `dataclasses.replace`."""

    x: Array  # float64 (rows, columns), or uint8 (rows, channels, height, width) for images
    y: Array  # positions in `schema.classes`
    group: Array  # positions in `schema.groups`
    row: Array  # which record this is: equal in two repeats only for the same one; -1 if synthetic
    schema: Schema
    weight: Array | None = None  # in training: the case weight, times what handlers made of it
    person: Array | None = None  # a code, never the user's ID; None if nobody has several rows
    case_weight: Array | None = None  # in every rate; above 0, and 1 on average in the data set

    def __len__(self) -> int:
        return len(self.y)

    @property
    def privileged(self) -> Array:
        return np.isin(self.group, self.schema.privileged)

    @property
    def favorable(self) -> Array:
        return np.isin(self.y, self.schema.favorable)

    @property
    def is_images(self) -> bool:
        return self.x.ndim > 2

    @property
    def has_missing(self) -> bool:
        return not self.is_images and bool(np.isnan(self.x).any())

    def take(self, index: Array | slice) -> Self:
        arrays = {name: getattr(self, name) for name in PER_ROW}
        return replace(self, **{name: a[index] for name, a in arrays.items() if a is not None})

    def people(self) -> tuple[Array, Array]:
        """The position of each person's first row, and each row's position in that list."""
        if self.person is None:
            return np.arange(len(self)), np.arange(len(self))
        _, first, person = np.unique(self.person, return_index=True, return_inverse=True)
        return first, person

    def shuffled(self, rng: np.random.Generator) -> Array:
        """The positions in a random order that keeps each person's rows together."""
        first, person = self.people()
        return np.argsort(np.argsort(rng.permutation(len(first)))[person], kind="stable")

    def without_groups(self) -> Self:
        return replace(self, group=np.full(len(self), -1))


@dataclass(frozen=True, eq=False)
class Split:
    """One repeat's rows, with what the stages so far have to report."""

    train: Rows
    test: Rows
    metrics: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    others: tuple["Split", ...] = ()  # the further tables of a multiple imputation


@dataclass(frozen=True, eq=False)
class Data:
    """A loaded data set. A generator loads one sample, for the checks made before a run."""

    rows: Rows
    notes: tuple[str, ...] = ()  # what was left out or changed, in sentences
    is_test: Array | None = None  # the data set's own split
    # For tables: the untidied columns that a user's own model gets. `Rows.row` is its index.
    table: "pd.DataFrame | None" = None
    positions: tuple[int, ...] = ()  # where each of `schema.columns` stands in `table`
    labels: tuple[Any, ...] | None = None  # the user's value for each class; 0, 1 for a threshold

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that a result can depend on."""
        rows = self.rows
        hashed = hashlib.sha256(repr((rows.schema, rows.x.shape)).encode())
        codes = [rows.y, rows.group, rows.row] + ([] if self.is_test is None else [self.is_test])
        for array in [rows.x, *(code.astype(np.int64) for code in codes)]:
            hashed.update(np.ascontiguousarray(array).data)
        for name, values in {"person": rows.person, "weight": rows.case_weight}.items():
            if values is not None:
                hashed.update(name.encode() + values.astype(float).tobytes())
        return hashed.hexdigest()[:32]
