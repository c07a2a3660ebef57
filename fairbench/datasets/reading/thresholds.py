"""Thresholds and ranges, which cut a column of numbers in two."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from fairbench.core.data import Array
from fairbench.core.errors import InputError
from fairbench.datasets.reading.values import NUMBER, Categories, categorize, tidy

_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_OPPOSITES = {">": "<=", ">=": "<", "<": ">=", "<=": ">"}
_BRACKETS = {"[": ">=", "(": ">", "]": "<=", ")": "<"}
_BOUND = rf"([<>]=?) ?({NUMBER})"
_LONGEST_LIST = 10


@dataclass(frozen=True)
class Threshold:
    bounds: tuple[tuple[str, float], ...]  # a sign and a number; of two, the lower comes first

    @staticmethod
    def parse(spec: object) -> "Threshold | None":
        """'>25', or a range: '25-60', '25..60', '25 to 60', '>=25,<60' or '[25, 60)'."""
        text = tidy(spec).replace("≥", ">=").replace("≤", "<=")
        if found := re.fullmatch(_BOUND, text):
            return Threshold(((found[1], float(found[2])),))
        if found := re.fullmatch(rf"({NUMBER}) ?(?:-|–|\.\.|:|to) ?({NUMBER})", text):
            ends = [(">=", found[1]), ("<=", found[2])]
        elif found := re.fullmatch(rf"{_BOUND} ?(?:,|&|and)? ?{_BOUND}", text):
            ends = sorted([(found[1], found[2]), (found[3], found[4])], reverse=True)
        elif found := re.fullmatch(rf"([\[(])({NUMBER}), ?({NUMBER})([\])])", text):
            ends = [(_BRACKETS[found[1]], found[2]), (_BRACKETS[found[4]], found[3])]
        else:
            return None
        (above, low), (below, high) = bounds = tuple((sign, float(n)) for sign, n in ends)
        return Threshold(bounds) if (above[0], below[0]) == (">", "<") and low <= high else None

    @staticmethod
    def of_run(items: Sequence[object], values: pd.Series) -> "Threshold | None":
        """For consecutive whole numbers, as from `range`, unless they read as a list of codes."""
        run = [int(item) for item in items if isinstance(item, Integral)]
        if len(run) < max(len(items), 3) or run != list(range(run[0], run[0] + len(run))):
            return None
        if not pd.api.types.is_numeric_dtype(values):
            return None
        numbers = numbers_of(values)
        if np.nansum(numbers % 1):
            return Threshold(((">=", run[0]), ("<", run[-1] + 1)))
        if len(run) <= _LONGEST_LIST and np.isin(run, numbers).all():
            return None
        return Threshold(((">=", run[0]), ("<=", run[-1])))

    @property
    def names(self) -> tuple[str, str]:
        """Of those who do not meet it, and of those who do."""
        signs, numbers = zip(*((sign, tidy(n)) for sign, n in self.bounds), strict=True)
        if len(signs) == 1:
            return _OPPOSITES[signs[0]] + numbers[0], signs[0] + numbers[0]
        inside = " and ".join(map(operator.add, signs, numbers))
        if signs == (">=", "<="):
            inside = " to ".join(numbers)
        return f"outside {inside}", inside

    def cut(self, values: pd.Series) -> Categories:
        numbers = numbers_of(values)
        meets = np.all([_COMPARISONS[sign](numbers, bound) for sign, bound in self.bounds], axis=0)
        return Categories(np.where(np.isnan(numbers), -1, meets), self.names)


def numbers_of(values: pd.Series) -> Array:
    if pd.api.types.is_numeric_dtype(values):
        return values.to_numpy(float, na_value=np.nan)
    found = categorize(values)
    for name in found.names:
        if not re.fullmatch(NUMBER, name):
            raise InputError(
                f"A range or threshold needs numbers, but {values.name!r} holds {name!r}."
            )
    return np.array([*map(float, found.names), np.nan])[found.codes]
