"""A grid's records as trained models, each with the attacks that it faced."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairbench.core.data import Schema
from fairbench.core.naming import as_typed, task_names
from fairbench.core.results import Predictions, Record
from fairbench.core.task import Task

_UNBOUNDED = float("inf")


def task_of(record: Record) -> Task:
    assert record.task is not None  # a grid's own records all come from its plan
    return record.task


def bound_of(record: Record) -> float:
    bound = getattr(task_of(record).attack, "bound", None)
    return _UNBOUNDED if bound is None else bound


@dataclass(eq=False)
class Trained:
    """One model, or one for each repeat."""

    task: Task  # without an attack
    name: str
    records: list[Record]

    @cached_property
    def attacked(self) -> list[Record]:
        return [record for record in self.records if task_of(record).attack]

    def within(self, bound: float) -> list[Record]:
        """The attacks that stay within `bound`, the strongest first."""
        held = [record for record in self.attacked if bound_of(record) <= bound]
        return sorted(held, key=lambda record: record.metrics["accuracy"])

    def worst_case(self, bound: float, schema: Schema) -> list[Predictions] | None:
        """For each person, the answer under the strongest attack that flips them, if any does.

        None if the rows were not kept.
        """
        frames = [record.predictions() for record in self.within(bound)]
        if not frames or any(frame is None for frame in frames):
            return None
        first: Any = frames[0]
        y_true = first["y_true"].to_numpy()
        answers, scores = (np.stack([frame[c] for frame in frames]) for c in ("y_pred", "score"))
        chosen = (answers != y_true).argmax(axis=0), np.arange(len(first))
        codes = {name: code for code, name in enumerate(schema.groups)}
        group = first["group"].map(codes).to_numpy(np.intp)
        parts = (first["row"].to_numpy(), group, y_true, answers[chosen], scores[chosen])
        person, weight = (first[c].to_numpy() if c in first else None for c in ("person", "weight"))
        every = Predictions(schema, *parts, person=person, case_weight=weight)
        return [every.take(members) for members in first.groupby("repeat").indices.values()]


def trained_models(records: Sequence[Record]) -> list[Trained]:
    """Controls come first."""
    by_task: dict[Task, list[Record]] = {}
    for record in sorted(records, key=lambda record: not record.is_control):
        by_task.setdefault(replace(task_of(record), attack=None), []).append(record)
    unattacked = [_without_attack(each[0]) for each in by_task.values()]
    names = task_names(unattacked)
    return [
        Trained(task, _tidy(names[record.key], record), each)
        for (task, each), record in zip(by_task.items(), unattacked, strict=True)
    ]


def _without_attack(record: Record) -> Record:
    own = [name for part in record.parts_of("attack") for name in part.params]
    params = {name: value for name, value in record.params.items() if name not in own}
    return replace(record, params=params | {"attack": "none"})


def _tidy(name: str, record: Record) -> str:
    """`madry exp` for `reweighting=exp / madry`, and `ordinary` for a control."""
    parts = name.removesuffix(" (control)").split(" / ")
    task, handler = task_of(record), as_typed(record).params["handler"]
    scheme = next((h.reweighting for h in task.handlers if hasattr(h, "reweighting")), "none")
    lead = "ordinary" if handler == "none" else handler
    if scheme != "none" and "reweighting=" not in handler:
        lead += f" {scheme}"
    rest = [part for part in parts if part != handler and not part.startswith("reweighting=")]
    if rest == [task.classifier.label] and len(parts) == 1:
        return f"{lead} {rest[0]}"
    return ", ".join([lead, *rest])
