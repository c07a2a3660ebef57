"""Chapter 3: what happens when the features predict one group better than the other?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from fairbench.core.components import Dataset, Stage
from fairbench.core.data import Data
from fairbench.core.options import all_none
from fairbench.core.parameters import param
from fairbench.core.results import Measures, Predictions, Record
from fairbench.core.study import Conclusion, Fitted, Study
from fairbench.core.task import Task
from fairbench.datasets.compas import INDICATORS, Compas
from fairbench.datasets.compas_balanced import CompasBalanced
from fairbench.datasets.sfbd import Sfbd
from fairbench.disparities.feature import Feature
from fairbench.studies.custom import Custom

_CLASSIFIERS = ["nb", "svm", "tree", "prejudice_remover", "reduction"]
_INTERVENTIONS = ["smote", "reweighing", "disparate_impact_remover"]
_NOISE_OPTIONS = {"feature_noise", "noisy_group", "noisy_features"}
# Where the author's classifiers of this chapter differ from those of chapter 4.
_THESIS_MODELS = {"svm_max_iter": 0, "reduction_constrained": True}
_THESIS_TEN_FEATURES = {"n_predictive": 3, "sigma_privileged": 4, "sigma_unprivileged": 7}


@dataclass(frozen=True)
class FeatureDisparity(Study):
    """Make the features predict one group better, and compare with equally good features."""

    name = "feature_disparity"
    default_dataset = "sfbd"
    main_options = ("alpha", "sigma_unprivileged", "feature_noise", "noisy_features", "budget")
    columns: ClassVar = {
        "own models' acc. gap": "own_model/gap/accuracy",
        "theory: acc. gap": "theory/gap/accuracy",
        "selection gap": "theory/gap/selection_rate",
        "fpr gap": "theory/gap/fpr",
    }

    own_models: bool = param(True, "Also fit the classifier to each group alone.")
    diagnose: bool = param(
        True, "On real data, measure how well the features predict each group.", only_reporting=True
    )

    def defaults(self, dataset: Dataset, given: Mapping[str, Any]) -> Mapping[str, Any]:
        thesis = given.get("protocol") == "thesis"
        defaults: dict[str, Any] = {
            "classifier": _CLASSIFIERS,
            **(_THESIS_MODELS if thesis else {}),
        }
        if isinstance(dataset, Sfbd):
            # The disparity is in the sigmas, so no noise comes on top unless it is asked for.
            defaults |= {"disparity": "feature", "alpha": [0.2, 0.4, 0.5, 0.6, 0.8]}
            defaults["feature_noise"] = 1 if _NOISE_OPTIONS & given.keys() else 0
            return defaults | (_thesis_synthetic(given) if thesis else {})
        defaults |= {"feature_noise": [0.5, 1, 2]}
        if thesis and isinstance(dataset, Compas):
            defaults |= _thesis_compas(dataset)
        handled = not all_none(given.get("handler"))
        balanced = isinstance(dataset, CompasBalanced)
        noisy = _NOISE_OPTIONS & given.keys() or not (handled or thesis or balanced)
        defaults["disparity"] = "feature" if noisy else "none"
        if balanced:
            defaults["alpha"] = [0.25, 0.5, 0.75]
        elif all_none(given.get("disparity", defaults["disparity"])):
            defaults["handler"] = "smote" if thesis else _INTERVENTIONS
        return defaults

    def control_for(self, task: Task) -> Task:
        control, dataset = Custom().control_for(task), task.dataset
        if not isinstance(dataset, Sfbd):
            return control
        equal = replace(dataset, sigma_unprivileged=dataset.sigma_privileged)
        if task.disparity is None and equal != dataset:
            control = task
        return replace(control, dataset=equal)

    def skip_reason(self, task: Task, data: Data) -> str | None:
        return "feature disparity is studied on tables, not images" if data.rows.is_images else None

    def side_tasks(self, tasks: Sequence[Task], data: Mapping[Dataset, Data]) -> Sequence[Task]:
        from fairbench.studies.feature_disparity.conclusion import diagnosed
        from fairbench.studies.feature_disparity.diagnosis import obstacle
        from fairbench.studies.feature_disparity.own_group_tasks import own_group_tasks

        return [
            fit
            for task in diagnosed(tasks, data)
            if not obstacle(rows := data[task.dataset].rows)
            for fit in own_group_tasks(task.dataset, rows, task.design.seed)
        ]

    def probe(self, fitted: Fitted) -> Mapping[str, float]:
        from fairbench.studies.feature_disparity.own_models import own_model_accuracy

        return own_model_accuracy(fitted) if self.own_models else {}

    def measure(
        self, task: Task, repeats: Sequence[Predictions], control: Sequence[Predictions] | None
    ) -> Measures:
        from fairbench.studies.feature_disparity.measures import on_test_threshold, theory
        from fairbench.studies.feature_disparity.own_models import own_model_interval

        found = own_model_interval(repeats)
        found.metrics |= theory(task)
        if task.design.protocol == "thesis" and type(task.dataset) is Compas:
            found.update(on_test_threshold(repeats), "test_tuned/")
        if isinstance(task.disparity, Feature) and task.handlers_at(Stage.REPAIR):
            found.notes.append(
                "Noise hides no values, so the handler had none to repair. "
                "The parameter reference repairs the data's own."
            )
        return found

    def conclude(self, records: Sequence[Record], data: Mapping[Dataset, Data]) -> Conclusion:
        from fairbench.studies.feature_disparity.conclusion import conclude

        return conclude(records, data)

    def figures(self, records: Sequence[Record], conclusion: Conclusion) -> Mapping[str, Any]:
        from fairbench.studies.feature_disparity.figures import draw

        return draw(records, conclusion)


def _thesis_synthetic(given: Mapping[str, Any]) -> dict[str, Any]:
    defaults: dict[str, Any] = {"repeats": 1}
    if given.get("repeats", 1) == 1 and given.get("seed", 0) == 0:
        defaults["repeat_seeds"] = "47"
    return defaults | (_THESIS_TEN_FEATURES if given.get("n_features") == 10 else {})


def _thesis_compas(dataset: Compas) -> dict[str, Any]:
    if isinstance(dataset, CompasBalanced):
        return {"classifier": "nb", "nb_kind": "bernoulli", "test_share": 0.3}
    features = ("female", "caucasian", *INDICATORS)
    return {"classifier": "nb", "features": features, "smote_method": "adasyn"}
