"""Any point of the grid."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fairbench.core.components import Dataset, Stage
from fairbench.core.study import Study
from fairbench.core.task import Task


@dataclass(frozen=True)
class Custom(Study):
    """Any axes together, against the same task without its disparity, or else its handler."""

    name = "custom"
    default_dataset = "german"
    main_options = ("test_share", "budget", "cutoff", "per_group", "reference")

    def defaults(self, dataset: Dataset, given: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"classifier": "resnet18" if dataset.images else "logistic"}

    def control_for(self, task: Task) -> Task:
        if task.disparity is None:
            return replace(task, handlers=())
        return replace(
            task, disparity=None, handlers=task.handlers_at(Stage.PREPARE, Stage.TRAINING)
        )
