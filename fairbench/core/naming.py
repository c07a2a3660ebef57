"""Short names for tasks, made of what tells them apart."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from fairbench.core.draws import digest
from fairbench.core.parts import AXES, Part
from fairbench.core.results import Record
from fairbench.core.specs import write_spec
from fairbench.core.wording import short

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


def distinguishing(
    rows: Sequence[Mapping[str, Any]], known: Sequence[Hashable], candidates: Iterable[str]
) -> list[str]:
    """The candidates that each tell more rows apart, beyond what is `known` of every row."""
    found = []
    for name in dict.fromkeys(candidates):
        finer = [(each, row.get(name)) for each, row in zip(known, rows, strict=True)]
        numbers = {each: number for number, each in enumerate(set(finer))}
        if len(numbers) > len(set(known)):
            known = [numbers[each] for each in finer]
            found.append(name)
    return found


def telling_apart(records: Sequence[Record]) -> list[str]:
    """What varies among the tasks, after what else it takes to tell them from their controls."""
    names = varying(records) or ["classifier"]
    rows = [record.params for record in records]
    # Equal rates have a mark of their own wherever they are named.
    known = [(bool(row.get("equal_rates")), *map(row.get, names)) for row in rows]
    others = (name for row in rows for name in row if name != "control")
    return [*distinguishing(rows, known, others), *names]


def axis_spec(record: Record, axis: str, shown: Callable[[Part, str], bool]) -> str:
    """What names the axis's components, with the settings that are `shown` in brackets."""

    def spec(part: Part) -> str:
        settings = {n: v for n, v in part.settings(record.params).items() if shown(part, n)}
        return write_spec(
            part.label, {n: short(v) if "/" in short(v) else v for n, v in settings.items()}
        )

    return "+".join(map(spec, record.parts_of(axis))) or "none"


def as_typed(record: Record) -> Record:
    """With each setting that the user wrote in a component's brackets back in its label."""
    if not (inline := record.task.inline if record.task else None):
        return record
    labels = {
        axis: axis_spec(record, axis, lambda part, name: (part.label, name) in inline)
        for axis in AXES
        if record.params[axis] != "none"
    }
    return replace(record, params={**record.params, **labels})


def task_names(records: Sequence[Record], *, whole: bool = False) -> dict[str, str]:
    """A name for each record, by key. A `whole` one also makes sense outside its grid."""
    records = list(map(as_typed, records))
    names = telling_apart(records)
    if whole:
        # What differs comes first, since a narrow column cuts off the end.
        differing = names if len(records) > 1 else []
        names = list(dict.fromkeys([*differing, "handler", "classifier", "attack", "dataset"]))

    def name_of(record: Record) -> str:
        parts = [
            short(value) if name in AXES else f"{name}={short(value)}"
            for name in names
            if (value := record.params.get(name)) is not None
            and (value != "none" or name not in (*AXES, "control"))
            and not (whole and _is_off(record, name))
        ]
        name = " / ".join(parts or ["none"])
        role = "equal rates" if record.params.get("equal_rates") else "control"
        return f"{name} ({role})" if record.is_control else name

    return {record.key: name_of(record) for record in records}


def _is_off(record: Record, name: str) -> bool:
    """Whether a switch or a choice is at a default that says nothing, as in `per_group=False`."""
    value = record.params[name]
    says_nothing = isinstance(value, bool) or value == "none"
    return says_nothing and not any(name in part.changed for part in record.parts)


def metric_names(groups: Sequence[str]) -> list[str]:
    """The groups' names as they stand in metrics: distinct, and valid as MLflow keys."""
    plain = [re.sub(r"[^\w\- ]", "_", group)[:80].strip() or "_" for group in groups]
    return [
        name if name == group or plain.count(name) == 1 else f"{name}_{digest(group)[:6]}"
        for name, group in zip(plain, groups, strict=True)
    ]
