"""Decisions from a column of answers or scores, and what `selected` says about it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairbench.audit.counting import Decisions
from fairbench.audit.words import condition
from fairbench.core.data import Array
from fairbench.core.errors import InputError
from fairbench.datasets.reading.labels import Picker
from fairbench.datasets.reading.numbers import with_numbers
from fairbench.datasets.reading.thresholds import Threshold, numbers_of


@dataclass(frozen=True, eq=False)
class Selection:
    words: str  # as in "risk <5"
    known: Array  # whether each row has an answer
    decisions: Decisions
    cut: Threshold | None  # if the answers are scores
    is_probability: bool


def answer_by_score(
    cut: Threshold, is_probability: bool, frame: pd.DataFrame
) -> tuple[Array, Array]:
    """For new rows, whose one column holds the scores."""
    values = with_numbers(frame, None, ".").iloc[:, 0]
    if blank := int(values.isna().sum()):
        raise InputError(f"{values.name!r} is blank in {blank:,} of the rows.")
    return cut.cut(values).codes, _score(cut, numbers_of(values), is_probability)


def select(values: pd.Series, spec: object, role: str = "selected") -> Selection:
    """Numbers cut at one bound are scores too."""
    column = Picker(values, role)
    picked = column.pick(spec)
    codes, names = column.found.codes, column.found.names
    selected = np.array([*(name in picked for name in names), False])[codes]
    words = condition(str(values.name), [name for name in names if name in picked])
    if (cut := column.threshold) and len(cut.bounds) == 1:
        numbers = numbers_of(values)
        if len(pd.unique(numbers[codes >= 0])) > 2:
            is_probability = bool(np.nanmin(numbers) >= 0 and np.nanmax(numbers) <= 1)
            decisions = Decisions(selected, _score(cut, numbers, is_probability))
            return Selection(words, codes >= 0, decisions, cut, is_probability)
    return Selection(words, codes >= 0, Decisions(selected), None, is_probability=False)


def _score(cut: Threshold, numbers: Array, is_probability: bool) -> Array:
    """Turned, if need be, so that higher is more favorable."""
    if cut.bounds[0][0].startswith(">"):
        return numbers
    return 1 - numbers if is_probability else -numbers
