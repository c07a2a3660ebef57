"""Measures of one repeat of the missing-values study that need the features."""

import numpy as np

from fairbench.core.components import Stage
from fairbench.core.data import Array, Rows
from fairbench.core.encoding import Encoder
from fairbench.core.study import Fitted
from fairbench.datasets.synthetic import SCHEMA, Gaussians
from fairbench.disparities.missing import Missing
from fairbench.theory.missing_values import Moments, kl_gap, learned_model_gaps, learned_moments


def imputation_error(fitted: Fitted) -> dict[str, float]:
    """How far each group's repaired cells are from the values that were hidden."""
    found: dict[str, float] = {}
    if fitted.task.disparity is None or not fitted.task.handlers_at(Stage.REPAIR):
        return found
    for part, prefix in (("train", "imputation/"), ("test", "imputation/test/")):
        # Loaded, not original: a cell that the reference repair filled has no known truth.
        truth, disturbed, handled = (
            getattr(split, part) for split in (fitted.loaded, fitted.disturbed, fitted.handled)
        )
        hidden = np.isnan(disturbed.x)
        if hidden.any() and (repaired := _repaired(disturbed, handled, hidden)) is not None:
            errors = _errors(truth, repaired, hidden, fitted.loaded.train)
            found |= {prefix + name: value for name, value in errors.items()}
    return found


def _repaired(disturbed: Rows, handled: Rows, hidden: Array) -> Array | None:
    """The same cells after the handlers, unless those dropped or transformed some."""
    count, width = disturbed.x.shape
    x = handled.x[:count, :width]
    if x.shape != hidden.shape or not np.array_equal(handled.row[:count], disturbed.row):
        return None
    return x if ((x == disturbed.x) | hidden).all() else None


def _errors(truth: Rows, repaired: Array, hidden: Array, train: Rows) -> dict[str, float]:
    if truth.x.shape != hidden.shape:  # the reference repair dropped rows or added columns
        return {}
    row, column = np.nonzero(hidden & ~np.isnan(repaired - truth.x))
    miss = repaired[row, column] - truth.x[row, column]
    categorical = np.array([each.categorical for each in truth.schema.columns])[column]
    scaled = miss / Encoder(train.x, train.schema.columns).spread[column]
    privileged = truth.privileged[row]
    found = {}
    for side, members in (("privileged", privileged), ("unprivileged", ~privileged)):
        if len(numbers := scaled[members & ~categorical]):
            found[f"{side}/rmse"] = float(np.sqrt(np.mean(numbers**2)))
            found[f"{side}/bias"] = float(numbers.mean())
        if len(categories := miss[members & categorical]):
            found[f"{side}/wrong_category"] = float(np.mean(categories != 0))
    return found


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
    at_random = isinstance(disparity, Missing) and disparity.mechanism == "mcar"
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
