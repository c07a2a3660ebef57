"""Recognizing from the data that people have several rows, where no column was named."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from fairbench.core.data import Array

_FEWEST_PEOPLE = 20
_LEAST_REPEATED = 0.02  # of the rows; fewer would hardly change an interval
_LARGEST_PERSON = 0.1  # of the rows
_SAME = 0.95  # the likeness of an attribute that never changes, but for slips
_ALIKE = 0.3
_NEARLY_CONSTANT = 0.05
_BY_CHANCE = 1e-6
_LARGE = 50_000  # rows
# With fewer values, or more rows to each, a column may as well be a town or a job title.
_MANY_VALUES, _FEW_ROWS = 60, 10
_FEWEST_COPIED_ROWS, _SAMPLED_ROWS = 10, 40
_DISTINCTIVE_BITS = 10
_WHO = "person|patient|subject|participant|respondent|student|customer|client|user|member|employee"
_NUMBER = "id|no|nr|nbr|num|number|key|code|uuid"
_PERSON_NAME = re.compile(rf"(?i)({_WHO})({_NUMBER})?|({_NUMBER})({_WHO})|p?id|mrn|ssn")


@dataclass(frozen=True, eq=False)
class Key:
    """A column that tells people apart."""

    name: str
    is_id: bool  # and not a measurement so exact that it does the same


def find_key(frame: pd.DataFrame, group: Array, y: Array) -> Key | None:
    """The column whose values repeat, and whose rows agree on the group far beyond chance."""
    order = np.random.default_rng(0).permutation(len(frame))  # a sorted file must not matter

    @cache
    def codes(name: str) -> Array:
        values = frame[name]
        return pd.factorize(values if _is_ordered(values) else values.astype("str"), sort=True)[0]

    def others(name: str) -> list[tuple[Array, bool]]:
        return [(y, False), *((codes(n), _is_ordered(frame[n])) for n in frame if n != name)]

    found = []
    for name in frame:
        named = bool(_PERSON_NAME.fullmatch(re.sub(r"[\W_]", "", name)))
        if not named and len(frame) > _LARGE and _mixes_groups(frame[name], group):
            continue
        rows = order[codes(name)[order] >= 0]
        sizes = np.bincount(codes(name)[rows])
        if (
            len(sizes) < _FEWEST_PEOPLE
            or len(rows) < len(frame) / 2
            or len(rows) - len(sizes) < _LEAST_REPEATED * len(frame)
            or sizes.max() > _LARGEST_PERSON * len(frame)
        ):
            continue
        pairs = _Pairs(rows, codes(name))
        keeps_group = pairs.never_changes(group)
        if not (keeps_group or named):
            continue
        likeness = np.array([pairs.likeness(*each) for each in others(name)])
        alike = likeness[~np.isnan(likeness)] > _ALIKE + 2 / np.sqrt(len(sizes))
        if named:
            fits = keeps_group or alike.any()
        elif len(sizes) > _MANY_VALUES and sizes.mean() <= _FEW_ROWS:
            # A birth date settles an age group too, but then so do the dates next to it.
            fits = pairs.likeness(group, ordered=False) > _ALIKE or alike.any()
        else:
            fits = len(alike) > 1 and alike.mean() > 0.5
        if fits:
            key = Key(name, named or _is_arbitrary(frame[name]))
            found.append(((named, key.is_id, round(np.nansum(likeness), 1), name), key))
    return max(found, key=lambda each: each[0])[1] if found else None


def _mixes_groups(values: pd.Series, group: Array) -> bool:
    """A quick sign that a column is no key: in the first rows its values often change group."""
    codes, group = pd.factorize(values[:_LARGE].astype("str"))[0], group[:_LARGE]
    codes, group = codes[codes >= 0], group[codes >= 0]
    last = np.zeros(len(codes), group.dtype)
    last[codes] = group
    repeats = len(codes) - len(np.unique(codes))
    by_chance = 1 - ((np.bincount(group) / max(len(group), 1)) ** 2).sum()
    return bool((last[codes] != group).sum() > max(by_chance * repeats / 2, _FEWEST_PEOPLE))


class _Pairs:
    """Pairs of rows with the same value in a column, with neighboring values, and at random."""

    def __init__(self, rows: Array, codes: Array) -> None:
        self.random = np.stack([rows[:-1], rows[1:]])
        rows = rows[np.argsort(codes[rows], kind="stable")]
        pairs = np.stack([rows[:-1], rows[1:]])
        same = np.equal(*codes[pairs])
        self.same, self.neighbors = pairs[:, same], pairs[:, ~same]

    def never_changes(self, codes: Array) -> bool:
        chance = ((np.bincount(codes) / len(codes)) ** 2).sum()
        agree = np.equal(*codes[self.same])
        return bool(
            agree.mean() - chance >= _SAME * (1 - chance) and chance ** agree.sum() < _BY_CHANCE
        )

    def likeness(self, codes: Array, ordered: bool) -> float:
        """How much closer in `codes` a value's rows are than its neighbors', from 0 to 1."""
        steps = (np.subtract(*codes[pairs]) for pairs in (self.same, self.neighbors, self.random))
        same, neighbors, anyone = (np.mean(s**2.0 if ordered else s != 0) for s in steps)
        return float((neighbors - same) / anyone) if anyone > _NEARLY_CONSTANT else np.nan


def _is_ordered(values: pd.Series) -> bool:
    return values.dtype.kind in "iufmM"


def _is_arbitrary(values: pd.Series) -> bool:
    """Text, long whole numbers, or whole numbers spread as evenly as a counter's."""
    if values.dtype.kind not in "iuf":
        return not _is_ordered(values)
    numbers = np.unique(values.dropna().to_numpy(float))
    uneven = np.abs((numbers - numbers[0]) / np.ptp(numbers) - np.linspace(0, 1, len(numbers)))
    even = uneven.max() < 1.7 / np.sqrt(len(numbers)) + 0.02
    return bool(not (numbers % 1).any() and (even or np.median(numbers) >= 1e5))


def copied_rows(columns: Iterable[Array]) -> Array | None:
    """A code for each distinct row, if rows are repeated far beyond chance.

    A coarse table repeats rows too, but it also holds rows that nearly equal those. So each
    repeated row is compared with the nearest other, by the information in the cells that differ.
    """
    codes, row = [], np.zeros(1, np.int64)
    for column in columns:
        codes.append(pd.factorize(column, use_na_sentinel=False)[0])
        row, distinct = pd.factorize(row * len(column) + codes[-1])
        if len(row) - len(distinct) < _LEAST_REPEATED * len(row):
            return None
    _, first, copies = np.unique(row, return_index=True, return_counts=True)
    repeated = np.flatnonzero(copies > 1)
    if len(repeated) < _FEWEST_COPIED_ROWS:
        return None
    sample = np.random.default_rng(0).permutation(repeated)[:_SAMPLED_ROWS]
    distance = np.zeros((len(sample), len(first)), np.float32)
    distance[np.arange(len(sample)), sample] = np.inf
    for column in codes:
        values = column[first]
        bits = -np.log2(np.bincount(values)[values[sample]] / len(first), dtype=np.float32)
        distance += bits[:, None] * (values != values[sample, None])
    return row if np.median(distance.min(axis=1)) >= _DISTINCTIVE_BITS else None
