"""What a run of the feature-disparity study logs beside its rates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairbench.classifiers.standard import NaiveBayes
from fairbench.core.results import Measures, Predictions
from fairbench.core.task import Task
from fairbench.datasets.sfbd import DELTA, Sfbd
from fairbench.disparities.feature import Feature
from fairbench.metrics.measure import rates_by_group
from fairbench.metrics.rates import Tally
from fairbench.theory.feature_disparity import feature_disparity_rates, own_model_rates

_THESIS_THRESHOLDS = np.linspace(0.01, 0.5, 50)


def follows_theory(task: Task) -> bool:
    """Whether the closed forms describe naive Bayes in this task's place."""
    disparity = task.disparity
    return (
        isinstance(task.dataset, Sfbd)
        and (disparity is None or (isinstance(disparity, Feature) and not disparity.feature_noise))
        and not (task.handlers or task.attack or task.design.per_group or task.design.cutoff)
    )


def closed_forms(dataset: Sfbd, budget: float | None) -> dict[str, float]:
    """Naive Bayes's metrics with endless rows, under the names of the measured ones."""
    setting = (dataset.sigma_privileged, dataset.sigma_unprivileged, dataset.alpha)
    joint, own = (
        rates(*setting, n_predictive=dataset.n_predictive, budget=budget, delta=DELTA)
        for rates in (feature_disparity_rates, own_model_rates)
    )
    return joint | {f"own_model/{k}": v for k, v in own.items() if k.endswith("/accuracy")}


def theory(task: Task) -> dict[str, float]:
    gaussian = isinstance(task.classifier, NaiveBayes) and task.classifier.nb_kind != "bernoulli"
    if not (gaussian and follows_theory(task) and isinstance(task.dataset, Sfbd)):
        return {}
    forms = closed_forms(task.dataset, task.design.budget)
    return {f"theory/{name}": value for name, value in forms.items()}


def on_test_threshold(repeats: Sequence[Predictions]) -> Measures:
    """Table 3.5's rates: at the threshold with the best balanced accuracy on the test rows."""

    def tuned(each: Predictions) -> Predictions:
        selected = each.score > _THESIS_THRESHOLDS[:, None]
        positive = each.y_true == 1
        merit = selected @ (
            positive / max(positive.sum(), 1) - ~positive / max((~positive).sum(), 1)
        )
        return replace(each, y_pred=selected[merit.argmax()].astype(np.intp))

    found = Measures()
    if len(repeats[0].schema.classes) == 2:
        found.metrics = rates_by_group(Tally([tuned(each) for each in repeats])).metrics
    return found
