"""Hardt, Price and Srebro's thresholds for each group."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fairbench.classifiers.standard import Logistic, logistic_c_param
from fairbench.classifiers.tabular import FairClassifier, RandomizedModel, constraint_param
from fairbench.core.components import Model
from fairbench.core.data import Array, Data, Rows
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError

if TYPE_CHECKING:
    from fairbench.core.task import Task


@dataclass(frozen=True)
class Threshold(FairClassifier):
    """fairlearn's ThresholdOptimizer over logistic regression."""

    name = "threshold"
    libraries = ("fairlearn",)
    accepts_weights = False

    constraint: str = constraint_param()
    logistic_c: float = logistic_c_param()

    @property
    def accepts_cutoff(self) -> bool:
        return False

    def skip_reason(self, task: Task, data: Data) -> str | None:
        return _one_sided_group(data.rows)

    def learn(self, train: Rows, draw: Draw) -> Model:
        from fairlearn.postprocessing import ThresholdOptimizer
        from sklearn.preprocessing import FunctionTransformer

        if reason := _one_sided_group(train):
            raise InputError(f"{reason} in its training rows.")
        base = Logistic(self.standardize, self.logistic_c).learn(train, draw)
        scores = base.predict(train).score
        optimizer = ThresholdOptimizer(
            estimator=FunctionTransformer(np.ravel),  # it is handed the scores themselves
            constraints=self.constraint,
            prefit=True,
            predict_method="transform",
        ).fit(scores[:, None], train.y, sensitive_features=train.group)

        def chances(scores: Array, group: Array) -> Array:
            return optimizer._pmf_predict(scores[:, None], sensitive_features=group)[:, 1]

        selected = chances(scores, train.group)
        cuts = np.full(len(train.schema.groups), 0.5)
        for group in np.unique(train.group):
            members = train.group == group
            cuts[group] = np.quantile(scores[members], (1 - selected[members].mean()).clip(0, 1))
        cuts = cuts.clip(1e-9, 1 - 1e-9)

        def chance_and_score(rows: Rows) -> tuple[Array, Array]:
            p, cut = base.predict(rows).score, cuts[rows.group]
            # A group that training lacked has no thresholds, and keeps the plain answer.
            chance = np.where(np.isin(rows.group, train.group), chances(p, rows.group), p > 0.5)
            # The odds over those at the group's cut, so that a budget keeps the thresholds' effect.
            return chance, p * (1 - cut) / (p * (1 - cut) + (1 - p) * cut)

        return RandomizedModel(chance_and_score, draw)


def _one_sided_group(rows: Rows) -> str | None:
    for group in np.unique(rows.group):
        if not np.ptp(rows.y[rows.group == group]):
            name = rows.schema.groups[group]
            return f"threshold needs both labels in every group, and {name!r} has only one"
    return None
