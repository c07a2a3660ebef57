"""One column, between our codes and the values and type that the user gave it."""

from functools import cached_property

import numpy as np
import pandas as pd

from fairbench.core.data import Array, Column


class Cells:
    """`own` is the user's column, and `coded` what we made of the same rows."""

    def __init__(self, column: Column, own: pd.Series, coded: Array) -> None:
        self.column, self.own, self.coded = column, own, coded
        self.is_numeric = pd.api.types.is_numeric_dtype(own)

    @classmethod
    def plain(cls, column: Column) -> "Cells":
        """For a column that is not the user's: generated, or added by a handler."""
        names = column.categories or ()
        values = [0, 1] if names == ("no", "yes") else names
        own = pd.Series(values, dtype=None if names else float, name=column.name)
        return cls(column, own, np.arange(len(own), dtype=float))

    @cached_property
    def _examples(self) -> tuple[Array, pd.Series]:
        """The distinct codes in order, and a cell that has each."""
        known = np.flatnonzero(~np.isnan(self.coded))
        codes, first = np.unique(self.coded[known], return_index=True)
        return codes, self.own.iloc[known[first]]

    def numbers(self, x: Array) -> Array:
        """A numeric column's own numbers, also if we took it for categories. Else `x` itself."""
        if not (self.is_numeric and self.column.categorical):
            return x
        codes, cells = self._examples
        return np.where(np.isnan(x), np.nan, cells.to_numpy(float)[_nearest(codes, x)])

    def codes(self, numbers: Array) -> Array:
        """The reverse of `numbers`. A number between two categories becomes the nearer."""
        if not (self.is_numeric and self.column.categorical):
            return numbers
        known = ~np.isnan(self.coded)
        values, first = np.unique(self.own[known].to_numpy(float), return_index=True)
        codes = self.coded[known][first][_nearest(values, numbers)]
        return np.where(np.isnan(numbers), np.nan, codes)

    def write(self, kept: pd.Series, x: Array, changed: Array) -> pd.Series:
        """`kept` with `x` in its `changed` cells, and with its type if that can hold them."""
        if not changed.any():
            return kept
        if self.is_numeric:
            numbers = np.where(changed, self.numbers(x), kept.to_numpy(float, na_value=np.nan))
            return _with_type(pd.Series(numbers), kept.dtype)
        codes, cells = self._examples
        if not self.column.categorical and _as_numbers(cells).tolist() == codes.tolist():
            values = pd.Series(x).astype(kept.dtype)  # numbers held as text or as objects
        else:  # for a date or a formatted amount, the nearest one in the table
            places = np.where(np.isnan(x), -1, _nearest(codes, x))
            values = pd.Series(cells.array.take(places, allow_fill=True), dtype=kept.dtype)
        return kept.mask(changed, values)

    def read(self, values: pd.Series) -> Array | None:
        """What `numbers` would give for such cells; None if one is no value of this column."""
        if self.is_numeric:
            return _as_numbers(values)
        distinct = ~self.own.duplicated().to_numpy()
        places = pd.Index(self.own[distinct], dtype=object).get_indexer(values.astype(object))
        x = np.where(places < 0, _as_numbers(values), self.coded[distinct][places])
        is_new = (places < 0) & values.notna().to_numpy()
        return None if (is_new & (self.column.categorical | np.isnan(x))).any() else x


def _nearest(ordered: Array, values: Array) -> Array:
    return np.searchsorted((ordered[1:] + ordered[:-1]) / 2, values)


def _as_numbers(values: pd.Series) -> Array:
    numbers = values if pd.api.types.is_numeric_dtype(values) else values.astype(object)
    return pd.to_numeric(numbers, errors="coerce").to_numpy(float, na_value=np.nan)


def _with_type(numbers: pd.Series, kind: np.dtype) -> pd.Series:
    if pd.api.types.is_float_dtype(kind):
        return numbers.astype(kind)
    try:
        typed = numbers.astype(kind)
    except (TypeError, ValueError):
        return numbers
    same = np.array_equal(typed.to_numpy(float, na_value=np.nan), numbers, equal_nan=True)
    return typed if same else numbers
