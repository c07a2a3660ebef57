"""Chapter 4: does repairing unequally missing values move the gap between groups?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fairbench.core.components import Dataset, Stage
from fairbench.core.data import Data
from fairbench.core.parameters import param
from fairbench.core.results import Measures, Predictions, Record
from fairbench.core.study import Conclusion, Fitted, Study
from fairbench.core.task import Task
from fairbench.datasets.synthetic import Gaussians
from fairbench.disparities.missing import Missing
from fairbench.studies.missing_values.probes import theory_and_measurement

THESIS_SEEDS = "11,13,17,19,21,29,31,37,43,47"


@dataclass(frozen=True)
class MissingValues(Study):
    """Hide more of one group's values, repair them, and compare with complete data."""

    name = "missing_values"
    default_dataset = "pima"
    main_options = (
        "control", "rate_privileged", "rate_unprivileged", "mechanism", "strategy", "test_missing",
    )  # fmt: skip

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
        if given.get("seed", 0) == 0:  # the author's seeds would override the user's
            defaults["repeat_seeds"] = THESIS_SEEDS
        if isinstance(dataset, Gaussians):
            defaults |= {"classifier": "nb", "test_share": 0.5}
            defaults |= {"mask_stream": "thesis_synthetic", "missing.test_seed": 41}
            if "strategy" not in given:
                defaults |= {"strategy": "top_feature", "missing_features": "x2"}
        else:
            defaults |= {"mask_stream": "thesis", "mask_seed": 0}
        return defaults

    def control_for(self, task: Task) -> Task | None:
        # With the usual settings, so that tasks which differ in them share a control.
        plain = replace(task, study=replace(self, **MissingValues().settings()))
        others = task.handlers_at(Stage.PREPARE, Stage.TRAINING)
        if task.disparity is None:
            if not task.handlers_at(Stage.REPAIR):
                return plain
            return replace(plain, handlers=(task.reference, *others))
        if self.control == "equal_rates" and isinstance(task.disparity, Missing):
            return replace(plain, disparity=replace(task.disparity, equal_rates=True))
        return replace(plain, disparity=None, handlers=others)

    def skip_reason(self, task: Task, data: Data) -> str | None:
        if self.control == "equal_rates" and not isinstance(task.disparity, Missing):
            return "control=equal_rates needs disparity=missing"
        if task.disparity is None and task.handlers_at(Stage.REPAIR) and not data.rows.has_missing:
            return (
                f"{task.dataset.label} has no missing values of its own, so with disparity=none "
                "there is nothing to repair"
            )
        return None

    def probe(self, fitted: Fitted) -> Mapping[str, float]:
        return theory_and_measurement(fitted)

    def probe_rows(self, fitted: Fitted) -> Mapping[str, Predictions]:
        from fairbench.studies.missing_values.repair_errors import errors_by_row

        return errors_by_row(fitted)

    def measure(
        self, task: Task, repeats: Sequence[Predictions], control: Sequence[Predictions] | None
    ) -> Measures:
        from fairbench.studies.missing_values.repair_errors import imputation_error
        from fairbench.studies.missing_values.shifts import shifts

        found = imputation_error(repeats, private=task.dataset.private)
        if control is not None:
            found.update(shifts(repeats, control, self.top_share, task.design.draws()))
        return found

    def conclude(self, records: Sequence[Record], data: Mapping[Dataset, Data]) -> Conclusion:
        from fairbench.studies.missing_values.conclusion import conclude

        return conclude(records, self.headline)

    def figures(self, records: Sequence[Record], conclusion: Conclusion) -> Mapping[str, Any]:
        from fairbench.studies.missing_values.figures import draw

        return draw(records, conclusion)
