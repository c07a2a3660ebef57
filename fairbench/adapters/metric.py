"""A user's function of labels, decisions and scores, as a metric."""

import inspect
import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairbench.adapters.estimators import Wrapper
from fairbench.adapters.functions import described, is_function, open_arguments, wrap_function
from fairbench.adapters.lookup import find
from fairbench.core.data import Array, Data
from fairbench.core.errors import InputError, unknown
from fairbench.core.naming import RATE_NAMES
from fairbench.core.options import is_none, listed
from fairbench.core.specs import read_spec
from fairbench.core.study import Metric
from fairbench.core.task import Task

_OURS = {*RATE_NAMES, "auc", "consistency", "size", "calibration_bias", "calibration_error"}
_OURS |= {"statistical_parity", "equal_opportunity", "equalized_accuracy", "equalized_odds"}
_OURS |= {"disparate_impact", "f1", "label_stability"}
_SCORES = re.compile("score|prob")


def metrics_named(option: Any) -> tuple[Metric, ...]:
    metrics = tuple(dict.fromkeys(_metric(spec) for spec in listed(option) if not is_none(spec)))
    if len({metric.key for metric in metrics}) < len(metrics):
        raise InputError("Two of the metrics have the same name; rename one.")
    return metrics


def metric_key(label: str) -> str:
    """As MLflow allows it, and never the name of one of our metrics."""
    key = re.sub(r"[^\w.-]+", "_", label).strip("_")
    return f"own_{key}" if key.casefold() in _OURS else key


def _metric(spec: Any) -> "OwnMetric":
    name, settings = read_spec(spec) if isinstance(spec, str) else (spec, {})
    found = find(name, settings, "metric", ())
    if isinstance(found.value, str):
        if name in _OURS:
            raise InputError(f"{name} is always measured; metric is for functions of your own.")
        raise InputError(
            f"{unknown('metric', name, RATE_NAMES)} Or give module:function, or a name from "
            "sklearn.metrics."
        )
    if not is_function(found.value):
        raise InputError(f"A metric must be a function, not {described(found.value)}.")
    metric = OwnMetric(*wrap_function(found))
    for needed in (each.name for each in metric.inputs if each.kind is each.KEYWORD_ONLY):
        raise InputError(f"{metric.label} needs {needed}; write {metric.label}({needed}=…).")
    if len(metric.inputs) not in (2, 3):
        raise InputError(
            f"{metric.label} must take (y_true, y_pred), (y_true, score) or (y_true, y_pred, "
            "score), and may take sample_weight."
        )
    return metric


@dataclass(frozen=True)
class OwnMetric(Wrapper, Metric):
    name = "own_metric"

    @property
    def key(self) -> str:
        return metric_key(self.label)

    @cached_property
    def inputs(self) -> list[inspect.Parameter]:
        """The first two, any that names scores, and any other that has no default."""
        arguments = [a for a in open_arguments(self.code.value) if a.name != "sample_weight"]
        return [
            each
            for at, each in enumerate(arguments)
            if each.default is each.empty
            or (each.kind is not each.KEYWORD_ONLY and (at < 2 or _SCORES.search(each.name)))
        ]

    @cached_property
    def takes_weights(self) -> bool:
        return any(each.name == "sample_weight" for each in open_arguments(self.code.value))

    @property
    def reads_scores(self) -> bool:
        # scikit-learn 1.7 calls the scores of `log_loss` y_pred.
        is_named_so = _SCORES.search(self.inputs[1].name) or "log_loss" in self.label
        return len(self.inputs) == 3 or bool(is_named_so)

    def value(self, y_true: Array, y_pred: Array, score: Array, weight: Array | None) -> float:
        from sklearn.exceptions import UndefinedMetricWarning

        given = [y_true, y_pred, score]
        if len(self.inputs) == 2:
            given = [y_true, score if self.reads_scores else y_pred]
        weights = {}
        if self.takes_weights:
            weights["sample_weight"] = np.ones(len(y_true)) if weight is None else weight
        with warnings.catch_warnings(action="ignore"):
            # scikit-learn would answer 0, and that could pass for a gap of 0.
            warnings.simplefilter("error", UndefinedMetricWarning)
            try:
                found = self.code.value(*given, **weights)
            except (UndefinedMetricWarning, ZeroDivisionError):
                return np.nan
            except ValueError:
                if np.ptp(y_true):
                    raise
                return np.nan
        if np.ndim(found) or np.asarray(found).dtype.kind not in "biuf":
            raise InputError(f"{self.label} must return one number, not {described(found)}.")
        return float(found) if np.isfinite(found) else np.nan

    def skip_reason(self, task: Task, data: Data) -> str | None:
        if data.rows.case_weight is not None and not self.takes_weights:
            raise InputError(f"The rows have weights, so {self.label} must take sample_weight.")
        return None
