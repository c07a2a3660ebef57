"""From a table's columns to features. Notes name columns and counts, never a value."""

import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from fairbench.core.data import Array, Column
from fairbench.core.errors import InputError
from fairbench.core.wording import counted
from fairbench.datasets.reading.numbers import MARKS, read_numbers
from fairbench.datasets.reading.values import Categories, categorize, match_key

MOST_CATEGORIES = 60
_OTHER = "(other)"
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|ssn)$)|[a-z](Id|ID)$")
# What pandas, R and databases call a row number; the reader calls a nameless column `column 1`.
_ROW_NAME = re.compile(
    r"(?i)unnamed: ?\d+(\.\d+)?|column 1|\.\.\.1|_*(index|level_0|idx|obs|no\.?|nr|#)_*"
    r"|_*index_level_0_*|row[ _.]?(names?|id|no|num|number)?"
)
_MANY_NEIGHBORS = 10  # numbers that differ by 1; chance gives half as many equal ones
_DATE_SHAPE = re.compile(r"\w+\W+\w+\W+\d")


@dataclass(frozen=True, eq=False)
class Features:
    x: Array
    columns: tuple[Column, ...]
    notes: tuple[str, ...]


class _Unusable(Exception):
    """Why a column is no feature."""


def code_features(
    frame: pd.DataFrame, categorical: Collection[str], *, screen: bool, flags: bool
) -> Features:
    """Text and the `categorical` columns become categories, and dates become days since 1970.

    `screen` leaves out identifiers, free text and constants. With `flags`, a column of only two
    numbers is categorical too, so that a repair cannot invent a third.
    """
    coded: dict[Column, Array] = {}
    notes: list[str] = []
    left_out: dict[str, list[str]] = {}
    for name, values in frame.items():
        try:
            found = categorize(values) if name in categorical else _read(values, notes)
            if screen:
                _screen(name, found, declared=name in categorical)
        except _Unusable as reason:
            left_out.setdefault(str(reason), []).append(name)
            continue
        if flags and not isinstance(found, Categories) and pd.Series(found).nunique() == 2:
            found = categorize(pd.Series(found))
        if isinstance(found, Categories):
            found = _without_rare(name, found, notes)
            coded[Column(name, found.names)] = np.where(found.codes < 0, np.nan, found.codes)
        else:
            coded[Column(name)] = found
    notes += [f"Left out as {why}: {', '.join(names)}." for why, names in left_out.items()]
    if not coded:
        raise InputError(" ".join(["No column is left to learn from.", *notes]))
    return Features(np.column_stack(list(coded.values())), tuple(coded), tuple(notes))


def code_like(frame: pd.DataFrame, columns: Sequence[Column]) -> Array:
    """Other rows, coded as these columns were. A category that they lack counts as missing."""
    coded = []
    for column, (_, values) in zip(columns, frame.items(), strict=True):
        if column.categories is None:
            found = _read(values, [])
            if isinstance(found, Categories):  # too few numbers to be recognized as such
                numbers = read_numbers(pd.Series(found.names, dtype="str"), ".")
                found = np.append(numbers, np.nan)[found.codes]
        else:
            position = {match_key(name): at for at, name in enumerate(column.categories)}
            own, other = categorize(values), position.get(_OTHER, np.nan)
            codes = [position.get(match_key(name), other) for name in own.names]
            found = np.array([*codes, np.nan])[own.codes]
        coded.append(found)
    return np.column_stack(coded)


def _read(values: pd.Series, notes: list[str]) -> Array | Categories:
    types = pd.api.types
    if types.is_datetime64_any_dtype(values) or types.is_timedelta64_dtype(values):
        return _days(values)
    if types.is_numeric_dtype(values):
        numbers = values.to_numpy(float, na_value=np.nan)
        if infinite := np.isinf(numbers).sum():
            notes.append(f"{values.name}: {counted(infinite, 'infinite cell')} read as missing.")
        return np.where(np.isinf(numbers), np.nan, numbers)
    found = categorize(values)
    if isinstance(values.dtype, pd.CategoricalDtype) or not found.names:
        return found
    names = pd.Series(found.names, dtype="str")
    if (days := _dates(names)) is not None:
        return np.append(days, np.nan)[found.codes]
    numbers = max((read_numbers(names, mark) for mark in MARKS.values()), key=_count)
    if _count(numbers) >= max(10, len(names) - 5):
        numbers = np.append(numbers, np.nan)[found.codes]
        if strays := (found.codes >= 0).sum() - _count(numbers):
            notes.append(f"{values.name}: {strays:,} cell(s) without a number are read as missing.")
        return numbers
    return found


def _count(numbers: Array) -> int:
    return int(np.isfinite(numbers).sum())


def _days(moments: pd.Series) -> Array:
    if not pd.api.types.is_timedelta64_dtype(moments):
        moments = pd.to_datetime(moments, utc=True) - pd.Timestamp("1970-01-01", tz="UTC")
    return (moments.dt.total_seconds() / 86_400).to_numpy(float, na_value=np.nan)


def _dates(names: pd.Series) -> Array | None:
    """Days since 1970, if every name is a date."""
    if not _DATE_SHAPE.match(names[0]):
        return None
    formats = {"ISO8601"}
    if not re.match(r"\d{4}-", names[0]):
        with warnings.catch_warnings(action="ignore"):  # pandas warns when only one order fits
            guesses = [guess_datetime_format(names[0], first) for first in (False, True)]
        formats = {guess for guess in guesses if guess and not re.match(r"%Y.%d", guess)}
        formats |= {f"%d{s}%m{s}%y" for s in "/.-"} | {"%m/%d/%y", "%d-%b-%y"}
    read = (_days(pd.to_datetime(names, format=f, errors="coerce", utc=True)) for f in formats)
    fitting = [days for days in read if _count(days) == len(names)]
    if any((days != fitting[0]).any() for days in fitting):
        raise _Unusable("dates that could be day first or month first (write them as 2024-01-31)")
    return fitting[0] if fitting else None


def _screen(name: str, found: Array | Categories, declared: bool) -> None:
    is_text = isinstance(found, Categories)
    values = found.codes if isinstance(found, Categories) else found
    present = values[values >= 0] if is_text else values[~np.isnan(values)]
    distinct = len(pd.unique(present))
    if distinct == 0 or (distinct == 1 and len(present) == len(values)):
        raise _Unusable("empty or constant")
    if declared:
        return
    if _ID_NAME.search(name) and distinct > min(MOST_CATEGORIES, len(present) / 2):
        raise _Unusable("identifiers")
    if isinstance(found, Categories):
        wordy = np.mean([text.count(" ") for text in found.names]) >= 4
        if distinct > max(10, len(present) / 2) or (wordy and distinct > MOST_CATEGORIES):
            raise _Unusable("free text" if wordy else "identifiers")
    elif len(present) == len(values) >= 20 and _numbers_rows(name, present, distinct):
        raise _Unusable("identifiers")


def _numbers_rows(name: str, numbers: Array, distinct: int) -> bool:
    """Whether these count the rows, though some were left out, shuffled or drawn twice."""
    if (numbers % 1).any():
        return False
    rows, span = len(numbers), np.ptp(numbers)
    if _ROW_NAME.fullmatch(name) and distinct > rows / 2:
        return True
    if distinct < rows:
        return False
    digits = {len(f"{each:.0f}") for each in (numbers.min(), numbers.max())}
    if span < 1.5 * rows or (numbers.min() >= 1e6 and len(digits) == 1):
        return True
    steps = np.diff(np.sort(numbers))
    # Amounts that lie this close together would also be equal now and then.
    never_equal = (steps == 1).sum() >= _MANY_NEIGHBORS
    uneven = np.abs(np.cumsum(steps) / span - np.arange(1, rows) / (rows - 1)).max()
    return bool(never_equal or ((np.diff(numbers) > 0).all() and uneven < 2 / np.sqrt(rows)))


def _without_rare(name: str, found: Categories, notes: list[str]) -> Categories:
    """Each category costs most methods a column of their own, so their number is bounded."""
    if len(found.names) <= MOST_CATEGORIES:
        return found
    counts = np.bincount(found.codes[found.codes >= 0])
    common = np.sort(np.argsort(-counts, kind="stable")[: MOST_CATEGORIES - 1])
    recode = np.append(np.full(len(counts), len(common)), -1)
    recode[common] = np.arange(len(common))
    notes.append(f"{name}: the {len(counts) - len(common):,} rarest categories are merged.")
    return Categories(recode[found.codes], (*(found.names[code] for code in common), _OTHER))
