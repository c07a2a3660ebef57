"""Checks that the arguments of `group_metrics` agree in order, coding and direction."""

import re
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from fairbench.core.data import Schema
from fairbench.core.errors import InputError
from fairbench.core.results import Predictions
from fairbench.datasets.reading.labels import threshold_of
from fairbench.datasets.reading.values import NUMBER, categorize, match_key
from fairbench.metrics.scores import auc

_REVERSED = 0.25


def check_order(arguments: Mapping[str, Any]) -> None:
    """Rows are matched by position, which pandas' indexes must not contradict."""
    indexes = {n: v.index for n, v in arguments.items() if isinstance(v, pd.Series | pd.DataFrame)}
    for (name, index), (other_name, other) in combinations(indexes.items(), 2):
        # An index of 0, 1, 2, … only counts rows, unless the other one shuffles those numbers.
        counts = any(each.equals(pd.RangeIndex(len(each))) for each in (index, other))
        if not index.equals(other) and (not counts or set(index) == set(other)):
            raise InputError(
                f"{name} and {other_name} have different indexes, so their rows may not match. "
                "Align them, or pass arrays if they are in the same order."
            )


def check_coding(truth: pd.Series, answers: pd.Series, schema: Schema) -> None:
    """A model may give a class that no row has, but not in place of one that rows do have."""
    names = [categorize(values).names for values in (truth, answers)]
    true, given = ({match_key(name) for name in each} for each in names)
    are_numbers = [all(re.fullmatch(NUMBER, key) for key in keys) for keys in (true, given)]
    if (threshold := threshold_of(schema)) and all(are_numbers):
        keeps_decisions = threshold.cut(pd.Series([0, 1])).codes.tolist() == [0, 1]
        differ = given <= {"0", "1"} and not true <= {"0", "1"} and not keeps_decisions
    elif len(true) == 1:
        differ = not true & given and (len(given) > 1 or are_numbers[0] != are_numbers[1])
    else:
        differ = bool(given - true and true - given)
    if differ and given:
        shown = [", ".join(each[:6]) + (" …" if each[6:] else "") for each in names]
        raise InputError(
            f"y_true is coded as {shown[0]}, but y_pred as {shown[1]}. Give both in one coding."
        )


def check_direction(predictions: Predictions) -> None:
    selected = np.isin(predictions.y_pred, predictions.schema.favorable)
    if auc(selected, predictions.score) < _REVERSED:
        raise InputError(
            "score is lower where y_pred is favorable. It must be the probability of the favorable "
            "label; with two classes, pass 1 - score."
        )
