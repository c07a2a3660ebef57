"""Thesis 5.1: what adversarial training does to the gap, and what re-weighting wins back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from fairbench.core.components import Dataset, Stage
from fairbench.core.data import Data
from fairbench.core.parameters import param
from fairbench.core.results import Measures, Predictions, Record
from fairbench.core.study import Conclusion, Study
from fairbench.core.task import Task


@dataclass(frozen=True)
class Adversarial(Study):
    """Adversarial training and fair re-weighting, against ordinary training (thesis 5.1)."""

    name = "adversarial"
    default_dataset = "digits"
    main_options = ("scale", "eps", "train_eps", "reweighting", "epochs", "device", "log_images")
    headline = ("accuracy", "balanced_accuracy")
    columns: ClassVar = {
        "clean acc.": "clean/accuracy",
        "clean gap": "clean/gap/accuracy",
        "clean induced": "clean/induced/accuracy",
        "majority acc.": "majority/accuracy",
        "its gap": "majority/gap/accuracy",
    }

    log_images: bool = param(
        False, "Log a few images of each group as a figure.", only_reporting=True
    )

    def defaults(self, dataset: Dataset, given: Mapping[str, Any]) -> Mapping[str, Any]:
        attacks = {"attack": ["fgsm", "pgd", "cw"]}
        if not dataset.images:
            return {**attacks, "classifier": "logistic", "eps": 0.1, "train_eps": 0.1}
        compare_weights = "handler" not in given or "strength" in given
        return {
            **attacks,
            "classifier": "resnet18",
            "handler": ["madry", "trades"],
            "reweighting": ["none", "exp"] if compare_weights else "none",
        }

    def control_for(self, task: Task) -> Task:
        return replace(task, handlers=task.handlers_at(Stage.REPAIR, Stage.PREPARE))

    def measure(
        self, task: Task, repeats: Sequence[Predictions], control: Sequence[Predictions] | None
    ) -> Measures:
        from fairbench.studies.adversarial.measures import task_measures

        return task_measures(repeats, control)

    def conclude(self, records: Sequence[Record], data: Mapping[Dataset, Data]) -> Conclusion:
        from fairbench.studies.adversarial.conclusion import conclude

        return conclude(records, data)

    def figures(self, records: Sequence[Record], conclusion: Conclusion) -> Mapping[str, Any]:
        from fairbench.studies.adversarial.figures import draw

        return draw(records, conclusion)
