"""What the audit tries: other pipeline choices, and stress tests."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fairbench.audit.study import estimates_of
from fairbench.classifiers import CLASSIFIERS
from fairbench.core.data import Rows
from fairbench.core.results import Record
from fairbench.core.task import Task
from fairbench.disparities import DISPARITIES
from fairbench.handlers import HANDLERS
from fairbench.metrics.intervals import Estimate

REPAIRS = {
    "mean": "filling blanks with the mean",
    "median": "filling blanks with the median",
    "mode": "filling blanks with the commonest value",
    "hot_deck": "filling blanks from a random other person",
    "group_mean": "filling blanks with the group's own mean",
    "indicator": "filling blanks with the mean and marking them",
    "drop": "dropping incomplete rows from training",
    "native": "leaving blanks to the model",
    "softimpute": "filling blanks by matrix completion",
    "mice": "predicting blanks from the other columns",
    "knn": "filling blanks from the most similar people",
}
MODEL_SIZES = {
    "using a small boosted-tree model": {"boosting_rounds": 30, "boosting_leaves": 4},
    "using a large boosted-tree model": {"boosting_rounds": 60, "boosting_leaves": 63},
}
# These repairs grow faster than the table does: the most rows and columns that each is tried on.
_LIMITS = {"knn": (10_000, 100), "mice": (None, 100), "softimpute": (None, 100)}
_FEWEST_COMPLETE_ROWS = 50
_MOST_CONSTRAINED_GROUPS = 10


@dataclass(frozen=True)
class Trial:
    """One change to the audited pipeline."""

    kind: str  # audited, repair, training, model_size, or the name of a stress test
    title: str
    task: Task
    remedy: str | None = None  # what else is changed, against the stress


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    record: Record
    estimates: Mapping[str, Estimate] = field(default_factory=dict)

    @classmethod
    def of(cls, trial: Trial, record: Record) -> "Outcome":
        return cls(trial, record, estimates_of(record) if record.measured else {})

    @property
    def usable(self) -> bool:
        return self.record.measured and "collapsed" not in self.record.flags

    def rate(self, name: str) -> float:
        return self.record.metrics.get(f"pooled/{name}", np.nan)

    def gap(self, rate: str, group: str | None = None) -> float:
        """Against all the unprivileged, or against the `group` of that name in the metrics."""
        if group is None:
            return self.rate(f"gap/{rate}")
        return self.rate(f"privileged/{rate}") - self.rate(f"group/{group}/{rate}")


def repair_title(name: str) -> str:
    title = REPAIRS.get(name, f"repairing blanks with {name}")
    return title if title.endswith(name) else f"{title} ({name})"


def untried_repairs(rows: Rows) -> dict[str, str]:
    """The repairs that do not suit this table, each with its reason."""
    untried = {}
    for name, (most_rows, most_columns) in _LIMITS.items():
        if most_rows and len(rows) > most_rows:
            untried[name] = f"it is slow on more than {most_rows:,} rows"
        elif rows.x.shape[1] > most_columns:
            untried[name] = f"it is slow on more than {most_columns} columns"
    if (~np.isnan(rows.x).any(axis=1)).sum() < _FEWEST_COMPLETE_ROWS:
        untried["drop"] = f"fewer than {_FEWEST_COMPLETE_ROWS} rows are complete"
    return untried


def other_choices(audited: Task, rows: Rows) -> Iterator[Trial]:
    """Other pipelines on the data as it is."""
    if rows.has_missing:
        left_out = {audited.design.reference, *untried_repairs(rows)}
        if not audited.classifier.accepts_missing:
            left_out.add("native")
        for name in REPAIRS:
            if name not in left_out:
                yield Trial("repair", repair_title(name), _with(audited, name))
    yield Trial("training", "reweighing the training rows", _with(audited, "reweighing"))
    yield Trial("training", "one model for each group", _designed(audited, per_group=True))


def other_models(audited: Task, rows: Rows) -> Iterator[Trial]:
    for title, settings in MODEL_SIZES.items():
        model = replace(CLASSIFIERS.get("boosting"), **settings)
        yield Trial("model_size", title, replace(audited, classifier=model))
    if len(rows.schema.classes) == 2 and len(rows.schema.groups) <= _MOST_CONSTRAINED_GROUPS:
        task = replace(audited, classifier=CLASSIFIERS.get("reduction"))
        if audited.design.reference == "native" and rows.has_missing:
            task = _with(task, "mean")
        yield Trial("training", "a logistic model held to equal selection rates", task)


def stress_tests(audited: Task, rows: Rows, unprivileged: str) -> Iterator[Trial]:
    hidden: dict[str, Any] = {
        "rate_privileged": 0.1,
        "rate_unprivileged": 0.4,
        "test_missing": True,
    }
    stressed = replace(audited, disparity=replace(DISPARITIES.get("missing"), **hidden))
    title = f"40% of {unprivileged} had blanks, against 10% of the others"
    own = audited.design.reference
    yield Trial("more_missing", title, _with(stressed, own))
    for name in ("indicator", "softimpute"):
        if name not in (own, *untried_repairs(rows)):
            yield Trial("more_missing", title, _with(stressed, name), repair_title(name))

    flipped: dict[str, Any] = {"noise": 0.0, "noise_unprivileged": 0.2}
    stressed = replace(audited, disparity=replace(DISPARITIES.get("label_noise"), **flipped))
    title = f"20% of the training labels of {unprivileged} were wrong"
    yield from _also_reweighed("label_noise", title, stressed)

    base_rate = np.average(rows.favorable, weights=rows.case_weight)
    for share in (base_rate / 2, (1 + base_rate) / 2) if len(rows.schema.classes) == 2 else ():
        share = min(max(round(float(share), 2), 0.01), 0.99)
        title = f"exactly the top {share:.0%} by score were selected"
        yield from _also_reweighed("budget", title, _designed(audited, budget=share))


def _also_reweighed(kind: str, title: str, task: Task) -> Iterator[Trial]:
    yield Trial(kind, title, task)
    yield Trial(kind, title, _with(task, "reweighing"), "reweighing the training rows")


def _with(task: Task, handler: str) -> Task:
    return replace(task, handlers=(HANDLERS.get(handler),))


def _designed(task: Task, **changes: Any) -> Task:
    return replace(task, design=replace(task.design, **changes))
