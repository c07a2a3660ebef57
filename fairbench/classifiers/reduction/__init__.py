"""Agarwal and others' reduction of fair classification to weighted classification."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairbench.classifiers.inputs import Inputs
from fairbench.classifiers.standard import Logistic, logistic_c_param, logistic_solver_param
from fairbench.classifiers.tabular import FairClassifier, RandomizedModel, constraint_param, softmax
from fairbench.core.components import Model
from fairbench.core.data import Array, Rows
from fairbench.core.draws import Draw
from fairbench.core.parameters import Range, param


@dataclass(frozen=True)
class Reduction(FairClassifier):
    """fairlearn's exponentiated gradient over logistic regression."""

    name = "reduction"
    libraries = ("fairlearn",)
    version = 2

    constraint: str = constraint_param()
    logistic_c: float = logistic_c_param()
    logistic_solver: str = logistic_solver_param()
    reduction_slack: float = param(
        0.01, "How far a group's rate may lie from everyone's, in training.", low=0, high=1,
        search={"reweighting": Range(1e-3, 0.3, log=True)},
    )  # fmt: skip
    reduction_constrained: bool = param(
        True, "If false, fit class-balanced logistic regression with no constraint.", thesis=False
    )

    @property
    def uses_group(self) -> bool:
        return self.reduction_constrained

    @property
    def accepts_cutoff(self) -> bool:
        return not self.reduction_constrained

    def learn(self, train: Rows, draw: Draw) -> Model:
        plain = Logistic(self.standardize, self.logistic_c, self.logistic_solver)
        if not self.reduction_constrained:
            model = replace(plain, logistic_balanced=True).learn(train, draw)
            model.notes += (
                "reduction ran as class-balanced logistic regression with no fairness constraint, "
                "as in the thesis's chapter 4 (reduction_constrained=false).",
            )
            return model

        from fairbench.classifiers.reduction.moments import reduce

        inputs = Inputs(train, standardize=self.standardize)
        distinct, weight = _merge_duplicates(train)
        x, y = inputs(distinct.x), distinct.y
        learner = plain.estimator(x.shape[1])
        event = y if self.constraint == "equalized_odds" else np.zeros_like(y)
        mixture = reduce(learner, x, y, event, distinct.group, weight, self.reduction_slack)

        def chance_and_score(rows: Rows) -> tuple[Array, Array]:
            x = inputs(rows.x)
            shares = np.array([share for share, _ in mixture])
            probabilities = np.column_stack([_probability(member, x) for _, member in mixture])
            return (probabilities > 0.5) @ shares, probabilities @ shares

        return RandomizedModel(chance_and_score, draw)


def _probability(member: Any, x: Any) -> Array:
    if hasattr(member, "decision_function"):
        return softmax(member.decision_function(x))[:, 1]
    return member.predict(x)  # fairlearn's constant classifier


def _merge_duplicates(rows: Rows) -> tuple[Rows, Array]:
    whole = np.ascontiguousarray(np.column_stack([rows.x, rows.y, rows.group]))
    _, first, position = np.unique(
        whole.view(f"V{whole.strides[0]}").ravel(), return_index=True, return_inverse=True
    )
    return rows.take(first), np.bincount(position, rows.weight).astype(float)
