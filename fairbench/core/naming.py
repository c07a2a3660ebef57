"""Short names for tasks, made of what tells them apart."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from fairbench.core.draws import digest
from fairbench.core.results import Record

AXES = ("dataset", "disparity", "handler", "classifier", "attack")
RATE_NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "selection_rate": "selection rate",
    "tpr": "true positive rate",
    "fpr": "false positive rate",
    "fnr": "false negative rate",
}


def varying(records: Sequence[Record]) -> list[str]:
    """The parameters, then the axes, whose values differ among the tasks."""
    tasks = [record for record in records if not record.is_control] or records
    names: dict[str, None] = {}
    first: dict[tuple[Any, ...], Record] = {}
    for record in tasks:
        # Two components may have different defaults for one name; that is no axis of the grid.
        other = first.setdefault(tuple(record.params[axis] for axis in AXES), record).params
        names |= {
            name: None
            for name in {**other, **record.params}
            if other.get(name) != record.params.get(name)
        }
    axes = [
        axis
        for axis in AXES
        if len({each.params[axis] for each in (records if axis == "handler" else tasks)}) > 1
    ]
    outer = [axis for axis in axes if axis in ("dataset", "disparity")]
    return [*outer, *names, *(axis for axis in axes if axis not in outer)]


def telling_apart(records: Sequence[Record]) -> list[str]:
    """What varies among the tasks, after what else it takes to tell them from their controls."""
    names = varying(records) or ["classifier"]

    def label(record: Record, by: Sequence[str]) -> tuple[Any, ...]:
        # Equal rates have a mark of their own wherever they are named.
        return bool(record.params.get("equal_rates")), *map(record.params.get, by)

    counts = Counter(label(record, names) for record in records)
    alike = [record for record in records if counts[label(record, names)] > 1]
    more: list[str] = []
    distinct = len({label(record, names) for record in alike})
    for name in dict.fromkeys(name for record in alike for name in record.params):
        finer = len({label(record, [*names, *more, name]) for record in alike})
        if finer > distinct and name != "control":
            more, distinct = [*more, name], finer
    return [*more, *names]


def short(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def task_names(records: Sequence[Record], *, whole: bool = False) -> dict[str, str]:
    """A name for each record, by key. A `whole` one also makes sense outside its grid."""
    names = telling_apart(records)
    if whole:
        axes = ("dataset", "handler", "classifier", "attack")
        names = [*axes, *(name for name in names if name not in axes)]

    def name_of(record: Record) -> str:
        parts = [
            short(value) if name in AXES else f"{name}={short(value)}"
            for name in names
            if (value := record.params.get(name)) is not None
            and (value != "none" or name not in (*AXES, "control"))
        ]
        role = "equal rates" if record.params.get("equal_rates") else "control"
        return " / ".join(parts or ["none"]) + f" ({role})" * record.is_control

    return {record.key: name_of(record) for record in records}


def metric_names(groups: Sequence[str]) -> list[str]:
    """The groups' names as they stand in metrics: distinct, and valid as MLflow keys."""
    plain = [re.sub(r"[^\w\- ]", "_", group)[:80].strip() or "_" for group in groups]
    return [
        name if name == group or plain.count(name) == 1 else f"{name}_{digest(group)[:6]}"
        for name, group in zip(plain, groups, strict=True)
    ]
