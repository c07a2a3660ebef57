"""`fairbench.group_metrics`: the metrics of a run, for predictions made anywhere."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairbench.core.errors import InputError
from fairbench.core.options import is_none
from fairbench.core.results import Measures, Predictions
from fairbench.datasets.reading.frames import as_pandas
from fairbench.datasets.reading.labels import class_codes, label_people
from fairbench.metrics.agreement import check_coding, check_direction, check_order
from fairbench.metrics.individual import Neighborhoods
from fairbench.metrics.measure import measure


class GroupMetrics(dict[str, float]):
    """Metrics by name. An absent one has its reason in `undefined`."""

    def __init__(self, found: Measures) -> None:
        super().__init__(found.metrics)
        self.undefined = found.undefined
        self.flags = found.flags
        self.labels = found.labels
        self.notes = found.notes


def group_metrics(
    y_true: Any,
    y_pred: Any,
    groups: Any,
    *,
    privileged: Any,
    favorable: Any = 1,
    score: Any = None,
    features: Any = None,
    neighbors: int = 5,
    person: Any = None,
    weight: Any = None,
) -> GroupMetrics:
    """Rates by group, their gaps with 95% intervals, and the usual fairness criteria.

    Rows are matched by position. Several columns in `groups` make an intersection. `score`, the
    probability of a favorable label, adds AUC and calibration. `features`, numbers on a common
    scale, add consistency among `neighbors` nearest rows. `person` holds each row's ID, so that
    a person counts once in every interval, and `weight` holds survey or case weights.
    """
    given = {"y_pred": y_pred, "groups": groups, "score": score, "features": features}
    named = {"person": None if is_none(person) else person, "weight": weight}
    cases = {name: _column(values, name) for name, values in named.items() if values is not None}
    truth = _column(y_true, "y_true")
    attributes = _frame(groups).reset_index(drop=True)
    for name, values in (given | cases | {"groups": attributes}).items():
        if values is not None and len(values) != len(truth):
            raise InputError(f"y_true has {len(truth)} rows, but {name} has {len(values)}.")
    check_order({"y_true": y_true} | given | named)
    answers = _column(y_pred, "y_pred")
    if pd.api.types.is_float_dtype(answers) and (answers[~answers.isin(truth)] % 1 > 0).any():
        raise InputError("y_pred must hold labels, not fractions; pass probabilities as score.")

    people = label_people(
        truth, attributes, favorable, privileged,
        require_both_classes=False, predictions=answers, **cases,
    )  # fmt: skip
    check_coding(truth, answers, people.schema)
    keep = np.asarray(people.keep)
    if features is not None and person is None:
        people = people.with_copies_joined(np.asarray(features, float)[keep].T)
    predictions = Predictions(
        people.schema,
        row=np.flatnonzero(keep),
        group=people.group,
        y_true=people.y,
        y_pred=class_codes(answers[keep], people.schema),
        score=np.full(len(people.y), np.nan),
        person=people.person,
        case_weight=people.weight,
    )
    if blank := (predictions.y_pred < 0).sum():
        raise InputError(f"y_pred is missing in {blank} rows.")
    if score is not None:
        probabilities = np.asarray(score, float)
        if probabilities.ndim != 1 or not ((probabilities >= 0) & (probabilities <= 1)).all():
            raise InputError("score must hold one probability, from 0 to 1, for each row.")
        predictions = replace(predictions, score=probabilities[keep])
        check_direction(predictions)
    found = measure([predictions], private=True)
    found.notes[:0] = people.notes
    found.notes.append("The intervals are for these predictions, and cover their test rows only.")
    if features is not None:
        near = Neighborhoods(np.asarray(features, float)[keep], neighbors, np.random.default_rng(0))
        selected = np.isin(predictions.y_pred, people.schema.favorable)
        found.metrics["consistency"] = near.consistency(selected, people.weight)
    return GroupMetrics(found)


def _frame(values: Any) -> pd.DataFrame:
    return pd.DataFrame(values) if (frame := as_pandas(values)) is None else frame


def _column(values: Any, name: str) -> pd.Series:
    if not pd.api.types.is_list_like(values):
        raise InputError(f"{name} must hold a value for each row.")
    frame = _frame(values)
    if frame.shape[1] != 1:
        raise InputError(f"{name} must be one column, not {frame.shape[1]}.")
    return frame.iloc[:, 0].reset_index(drop=True).rename(name)
