"""The task's classifier fitted to each group alone, which the thesis's accuracy column compares."""

from collections.abc import Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from fairbench.core.components import Model
from fairbench.core.data import Array, Rows
from fairbench.core.draws import Draw
from fairbench.core.ranking import select_top
from fairbench.core.results import Measures, Predictions
from fairbench.core.study import Fitted
from fairbench.metrics.intervals import Estimate
from fairbench.metrics.rates import SIDES

_GAP = "own_model/gap/accuracy"
# Budgets and attacks share the joint model, and so share these for as long as it lives.
_OWN: WeakKeyDictionary[Model, list["_OwnModel"]] = WeakKeyDictionary()


class _OwnModel:
    def __init__(self, fitted: Fitted, side: int) -> None:
        train, self.test = fitted.handled.train, fitted.handled.test
        self.members = self.test.privileged == side
        self.model = fitted.refit(train.take(train.privileged == side), f"own model/{side}")

    @cached_property
    def labels(self) -> Array:
        return self.model.predict(self.test.take(self.members)).label

    @cached_property
    def everyones_scores(self) -> Array:
        return self.model.predict(self.test).score

    def accuracy(self, budget: float | None, draw: Draw) -> float:
        if budget is None:
            labels = self.labels
        else:
            weight = self.test.case_weight
            top = select_top(self.everyones_scores, self.test.row, budget, draw, weight)
            labels = top[self.members]
        own = self.test.take(self.members)
        return float(np.average(labels == own.y, weights=own.case_weight))


def own_model_accuracy(fitted: Fitted) -> dict[str, float]:
    """Each model's accuracy on its own group. Under a budget, each one ranks everybody."""
    design, rows = fitted.task.design, fitted.handled
    if design.per_group or not (_has_both_sides(rows.train) and _has_both_sides(rows.test)):
        return {}
    if fitted.model not in _OWN:
        _OWN[fitted.model] = [_OwnModel(fitted, side) for side in (0, 1)]
    accuracy = [own.accuracy(design.budget, fitted.draw) for own in _OWN[fitted.model]]
    found = {f"own_model/{name}/accuracy": accuracy[side] for side, name in enumerate(SIDES)}
    return found | {_GAP: accuracy[1] - accuracy[0]}


def _has_both_sides(rows: Rows) -> bool:
    return 0 < rows.privileged.sum() < len(rows)


def own_model_interval(repeats: Sequence[Predictions]) -> Measures:
    """The deviation over repeats and, where no one is tested twice, the interval that it gives."""
    found = Measures()
    gaps = np.array([each.metrics[_GAP] for each in repeats if _GAP in each.metrics])
    if len(gaps) < 2:
        return found
    deviation = found.metrics[f"{_GAP}_sd"] = float(gaps.std(ddof=1))
    people = np.concatenate([each.row for each in repeats])
    if deviation and len(np.unique(people)) == len(people):
        error = deviation / np.sqrt(len(gaps))
        estimate = Estimate(gaps.mean(), error, len(gaps) - 1, len(gaps), deviation)
        found.metrics |= estimate.metrics(_GAP, limit=1)
    return found
