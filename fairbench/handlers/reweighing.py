"""Kamiran and Calders' reweighing."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from fairbench.core.components import Handled, Handler, Stage
from fairbench.core.data import Data, Rows
from fairbench.core.draws import Draw
from fairbench.core.parameters import Range, param

if TYPE_CHECKING:
    from fairbench.core.task import Task


@dataclass(frozen=True)
class Reweighing(Handler):
    """Weight training rows so that label and group are independent, as in aif360."""

    name = "reweighing"
    stage = Stage.PREPARE

    reweighing_strength: float = param(
        1.0, "Power of the reweighing weights: 0 changes nothing, 1 equalizes base rates.",
        low=0, high=4, search={"reweighting": Range(0, 3)},
    )  # fmt: skip
    unprivileged_weight: float = param(
        1.0, "Weight of an unprivileged training row against a privileged one.",
        low=1e-3, high=1000, search={"reweighting": Range(0.25, 8, log=True)},
    )  # fmt: skip

    @property
    def uses_group(self) -> bool:
        return True

    def skip_reason(self, task: Task, data: Data) -> str | None:
        if not task.classifier.accepts_weights:
            return f"reweighing gives rows weights, which {task.classifier.label} cannot take"
        return None

    def fit(self, train: Rows, draw: Draw) -> Handled:
        weight = np.ones(len(train)) if train.weight is None else train.weight
        cell = train.group * len(train.schema.classes) + train.y
        of_group, of_class, of_cell = (
            np.bincount(codes, weight)[codes] for codes in (train.group, train.y, cell)
        )
        factor = (of_group * of_class / (weight.sum() * of_cell)) ** self.reweighing_strength
        factor[~train.privileged] *= self.unprivileged_weight
        # The total stays, so that weights do not also change how much a penalty counts.
        weight = weight * factor / np.average(factor, weights=weight)
        return Handled(replace(train, weight=weight))
