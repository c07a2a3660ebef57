"""A plan: tasks with their data, controls, keys and reasons to skip."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fairbench.core.cache import cache_limit
from fairbench.core.components import Dataset, Stage
from fairbench.core.data import Data
from fairbench.core.draws import digest
from fairbench.core.errors import InputError, patience
from fairbench.core.keys import Keys, stage_keys
from fairbench.core.parts import describe
from fairbench.core.results import Record, Status
from fairbench.core.source import seen_by_users_code
from fairbench.core.study import Study
from fairbench.core.task import Task
from fairbench.core.wording import counted
from fairbench.engine.grid import expand
from fairbench.tracking.autolog import without_autolog

# Small tables need many repeats for a steady interval, and are quick. Up to so many rows: repeats.
_REPEATS = {2000: 20, 100_000: 10}
_FEWEST_REPEATS = 5


@dataclass(frozen=True, eq=False, slots=True)
class Planned:
    """A task as one run of the store."""

    task: Task
    key: str
    data_hash: str
    is_control: bool
    control: "Planned | None"
    skip: str | None

    @property
    def stages(self) -> Keys:
        return stage_keys(self.task, self.data_hash)

    def lineage(self) -> list["Planned"]:
        """This run, after the controls that it needs."""
        return [*(self.control.lineage() if self.control and not self.skip else ()), self]

    def record(self, status: Status, reason: str | None = None) -> Record:
        task = self.task
        params, parts = describe(task)
        if self.control is None and "control" in params:
            params["control"] = "none"
        return Record(
            self.key, status, self.is_control, params, parts=parts,
            control_key=self.control.key if self.control else None,
            reason=reason, uses_group=task.uses_group, data_hash=self.data_hash, task=task,
        )  # fmt: skip


@dataclass
class Plan:
    """Runs by key, each control before the tasks that it serves."""

    study: Study
    options: Mapping[str, Any]
    runs: dict[str, Planned] = field(default_factory=dict)
    data: dict[Dataset, Data] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Otherwise a bad value would show only after a model has been trained.
        patience()
        cache_limit()

    @property
    def key(self) -> str:
        """Names the grid's report, which also depends on what no task's key holds."""
        tasks = [run.task for run in self.runs.values()]
        reported = {(task.dataset.label, str(task.study.settings())) for task in tasks}
        return digest(sorted(self.runs), sorted(reported))

    def add(self, tasks: Iterable[Task]) -> list[Planned]:
        """Plan `tasks` and their controls. Bad input raises here."""
        added = []
        for task in map(self._with_repeats, tasks):
            added.append(self._with_controls(task, is_control=False))
            self.runs |= {run.key: run for run in added[-1].lineage()}
        return added

    def _loaded(self, dataset: Dataset) -> Data:
        if dataset not in self.data:
            self.data[dataset] = _load(dataset)
        return self.data[dataset]

    def _with_repeats(self, task: Task) -> Task:
        if task.design.repeats:
            return task
        rows = len(self._loaded(task.dataset).rows)
        repeats = next((n for most, n in _REPEATS.items() if rows <= most), _FEWEST_REPEATS)
        if task.design.repeat_seeds:
            repeats = len(task.design.repeat_seeds.replace(",", " ").split())
        return replace(task, design=replace(task.design, repeats=repeats))

    def _with_controls(self, task: Task, *, is_control: bool) -> Planned:
        """A control may have one of its own, as equal rates have complete data."""
        other = task.study.control_for(task)
        if other is None or other == task:
            return self._planned(task, None, is_control=is_control or other == task)
        control = self._with_controls(other, is_control=True)
        return self._planned(task, control, is_control=is_control)

    def _planned(self, task: Task, control: Planned | None, *, is_control: bool) -> Planned:
        data = self._loaded(task.dataset)
        measures = stage_keys(task, data.fingerprint).measures
        key = digest(measures, is_control, control and control.key, *seen_by_users_code(task, data))
        if key in self.runs:
            return self.runs[key]
        if task.design.repeat_seeds is not None:
            task.design.draws()
        if task.reference.stage is not Stage.REPAIR:
            raise InputError(
                f"reference must repair missing values; {task.design.reference} cannot."
            )
        skip = _skip_reason(task, data)
        if not skip and control and control.skip:
            skip = f"its control cannot run: {control.skip}"
        return Planned(task, key, data.fingerprint, is_control, control, skip)


def make_plan(study: str | Study, options: Mapping[str, Any]) -> Plan:
    asked = expand(study, options)
    plan = Plan(asked[0].study, options)
    tasks = [run.task for run in plan.add(asked) if not run.skip]
    plan.add(plan.study.side_tasks(tasks, plan.data))
    return plan


def _load(dataset: Dataset) -> Data:
    with without_autolog():
        data = dataset.load()
    sizes = np.bincount(data.rows.privileged, minlength=2)
    for side, size in zip(("unprivileged", "privileged"), sizes, strict=True):
        if size < 2:
            raise InputError(
                f"The {side} group of {dataset.label} has {counted(size, 'row')}; "
                "it needs some to train on and some to test."
            )
    return data


def _skip_reason(task: Task, data: Data) -> str | None:
    classifier, design, name = task.classifier, task.design, task.classifier.label
    stages = [handler.stage for handler in task.handlers]
    many_classes = len(data.rows.schema.classes) > 2
    images = data.rows.is_images
    conflicts = {
        "a chain goes: repair, then resample or weight, then the way of training": (
            stages != sorted(stages)
        ),
        "a chain has one way of training": stages.count(Stage.TRAINING) > 1,
        f"{name} needs a table, not images": images and not classifier.accepts_images,
        f"{name} needs images, not a table": not images and not classifier.accepts_tables,
        f"{name} needs two classes": many_classes and not classifier.accepts_many_classes,
        f"{name} cannot be trained adversarially": (
            Stage.TRAINING in stages and not classifier.accepts_training
        ),
        "a budget needs two classes": many_classes and design.budget is not None,
        "a cutoff needs a table with two classes": (many_classes or images) and design.cutoff,
        "a budget sets its own cutoff": design.budget is not None and design.cutoff,
        "an attack aims at the model's own boundary, which a cutoff moves": (
            design.cutoff and task.attack
        ),
        "an attack needs one model, not one for each group": design.per_group and task.attack,
    }
    for reason, holds in conflicts.items():
        if holds:
            return reason
    asked = (*task.study.own_metrics, *task.components)
    return next(filter(None, (each.skip_reason(task, data) for each in asked)), None)
