"""Predictors that look fair because they are of no use."""

from typing import Any

import numpy as np

from fairbench.metrics.rates import Tally

_LOWEST_ROBUST_ACCURACY = 0.1


def one_answer(tally: Tally) -> int:
    """In how many repeats nearly everyone gets one answer."""
    classes = len(tally.schema.classes)
    counts = (tally.count(codes, classes) for codes in (tally.y_pred, tally.y_true))
    answers, labels = (1 - each.max(axis=1) / each.sum(axis=1) for each in counts)
    return int(is_one_answer(answers, labels).sum())


def is_one_answer(answers: Any, labels: Any) -> Any:
    """From the shares of all but the commonest answer, and of all but the commonest label.

    Other answers must be under 5%, and under a tenth as common as other labels are, so that a
    sound model of a rare label passes.
    """
    return (answers == 0) | (answers < np.minimum(0.05, labels / 10))


def collapse_reason(tally: Tally, *, attacked: bool) -> str | None:
    collapsed = one_answer(tally)
    if 2 * collapsed >= tally.repeats:
        return "it gives nearly everyone one answer"
    if attacked and tally.rate("accuracy").mean() < _LOWEST_ROBUST_ACCURACY:
        return "the attack drives its accuracy to nearly 0%"
    return None
