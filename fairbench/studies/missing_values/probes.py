"""Measures of one repeat of the missing-values study that need the features."""

import numpy as np

from fairbench.core.study import Fitted
from fairbench.datasets.synthetic import SCHEMA, Gaussians
from fairbench.disparities.missing import Missing
from fairbench.theory.missing_values import Moments, kl_gap, learned_model_gaps, learned_moments


def theory_and_measurement(fitted: Fitted) -> dict[str, float]:
    """On generated data, each class's moments in the training rows, and their closed forms."""
    task, train = fitted.task, fitted.handled.train
    dataset = task.dataset
    if not isinstance(dataset, Gaussians) or train.weight is not None:
        return {}
    classes = [train.x[train.y == label] for label in (0, 1)]
    if train.schema != SCHEMA or train.has_missing or min(map(len, classes)) < 2:
        return {}
    measured = Moments(*(np.array([f(x, axis=0) for x in classes]) for f in (np.mean, np.var)))
    if not measured.variance.all():
        return {}
    found = _named("measured", dataset, measured)
    predicted = _predicted(fitted, dataset)
    if predicted is None:
        return found
    found |= _named("theory", dataset, predicted)
    design = task.design
    plain = design.budget is None and not (design.cutoff or design.per_group or task.attack)
    complete = not fitted.disturbed.test.has_missing
    if task.classifier.label == "nb" and plain and complete and not dataset.feature_correlation:
        gaps = learned_model_gaps(dataset.means, dataset.sd, predicted, dataset.base_rate)
        found |= {f"theory/gap/{rate}": gap for rate, gap in gaps.items()}
    return found


def _predicted(fitted: Fitted, dataset: Gaussians) -> Moments | None:
    """The closed form, for the tasks that have one."""
    disparity, train = fitted.task.disparity, fitted.disturbed.train
    handler = "+".join(each.label for each in fitted.task.handlers) or "none"
    at_random = isinstance(disparity, Missing) and (
        disparity.mechanism == "mcar" and not disparity.missing_rules
    )
    if handler not in ("none", "drop", "mean") or not (at_random or disparity is None):
        return None
    hidden = np.isnan(train.x)
    if handler == "drop":
        hidden = np.asarray(hidden.any(axis=1))
    privileged = train.privileged
    return learned_moments(
        dataset.means,
        dataset.sd,
        handler,
        rate_privileged=hidden[privileged].mean(axis=0),
        rate_unprivileged=hidden[~privileged].mean(axis=0),
        privileged_share=float(privileged.mean()),
        base_rate=dataset.base_rate,
    )


def _named(source: str, dataset: Gaussians, moments: Moments) -> dict[str, float]:
    found = {}
    for code, gap in enumerate(kl_gap(dataset.means, dataset.sd, moments)):
        label = SCHEMA.classes[code]
        found[f"{source}/kl_gap/{label}"] = float(gap)
        for moment, values in moments._asdict().items():
            for column, value in zip(SCHEMA.columns, values[code], strict=True):
                found[f"{source}/{moment}/{label}/{column.name}"] = float(value)
    return found
