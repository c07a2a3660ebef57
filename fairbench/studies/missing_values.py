"""Chapter 4: does repairing unequally missing values move the gap between groups?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fairbench.core.components import Dataset, Stage
from fairbench.core.parameters import param
from fairbench.core.study import Study
from fairbench.core.task import Task
from fairbench.datasets.synthetic import Gaussians
from fairbench.disparities.missing import Missing
from fairbench.handlers import HANDLERS

THESIS_SEEDS = "11,13,17,19,21,29,31,37,43,47"


@dataclass(frozen=True)
class MissingValues(Study):
    """Hide more of one group's values, repair them, and compare with complete data."""

    name = "missing_values"
    default_dataset = "pima"

    control: str = param(
        "complete",
        "Compare with complete data, or with as many missing values spread evenly over the groups.",
        choices=("complete", "equal_rates"),
    )
    top_share: float = param(
        0.1, "Report who enters and leaves this top share of scores.", low=0, high=1
    )

    def defaults(self, dataset: Dataset, given: Mapping[str, Any]) -> Mapping[str, Any]:
        defaults: dict[str, Any] = {
            "disparity": "missing",
            "handler": ["drop", "mean", "mice", "knn", "softimpute"],
            "classifier": ["nb", "svm", "nn", "prejudice_remover", "reduction"],
        }
        if given.get("protocol") != "thesis":
            return defaults
        defaults["repeat_seeds"] = THESIS_SEEDS
        if isinstance(dataset, Gaussians):
            defaults |= {"classifier": "nb", "test_share": 0.5}
            defaults |= {"mask_stream": "thesis_synthetic", "test_seed": 41}
            if "strategy" not in given:
                defaults |= {"strategy": "top_feature", "missing_features": "x2"}
        else:
            defaults |= {"mask_stream": "thesis", "mask_seed": 0}
        return defaults

    def control_for(self, task: Task) -> Task | None:
        plain = replace(task, study=type(self)())
        others = task.handlers_at(Stage.PREPARE, Stage.TRAINING)
        if task.disparity is None:
            if not task.handlers_at(Stage.REPAIR):
                return plain
            return replace(plain, handlers=(HANDLERS.get(task.design.reference), *others))
        if self.control == "equal_rates" and isinstance(task.disparity, Missing):
            return replace(plain, disparity=replace(task.disparity, equal_rates=True))
        return replace(plain, disparity=None, handlers=others)
