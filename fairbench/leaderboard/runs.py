"""Each run's place: the entry that it stands for, and the setting in which it competes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from fairbench.core.errors import InputError
from fairbench.core.results import Record
from fairbench.leaderboard.facts import (
    KINDS,
    MARKS,
    METHODS,
    Facts,
    facts_of,
    links,
    owners,
    shape_of,
)
from fairbench.leaderboard.question import Question, matcher, select
from fairbench.leaderboard.versions import older_versions, without_doubles


@dataclass(frozen=True, eq=False, slots=True)
class Run:
    record: Record
    control: Record | None
    by: tuple[str, ...]
    entry: Facts  # what is ranked
    cell: Facts  # what an entry is averaged over: the other of handler and classifier
    setting: Facts  # all the rest, which must be equal within a table
    older: bool  # the entry is not the current version of its component

    @property
    def owners(self) -> Mapping[str, frozenset[str]]:
        return owners(*shape_of(facts_of(self.record)))


def place(records: Sequence[Record], question: Question) -> list[Run]:
    """The chosen tasks, and those controls that are a method in their own right."""
    by_key = {record.key: record for record in records}
    controls = {record.control_key for record in records}
    older = older_versions(records)
    tasks = [
        record
        for record in select(records, question)
        if not (record.is_control and record.key in controls)
    ]
    if not question.older_versions:
        tasks = without_doubles(tasks, older)

    def placed(record: Record, by: tuple[str, ...]) -> Run:
        return _placed(record, by_key.get(record.control_key or ""), by, older)

    by = question.by or ("handler",)
    runs = [placed(task, by) for task in tasks if all(name in task.params for name in by)]
    if not runs:
        cause = f"has {' and '.join(by)}" if tasks else "is more than a control"
        raise InputError(f"None of the chosen runs {cause}.")
    if not question.by:
        handled = {run.setting for run in runs if run.record.params["handler"] != "none"}
        runs = [r if r.setting in handled else placed(r.record, ("classifier",)) for r in runs]

    axes = [matcher(name, wanted) for name, wanted in question.filters.items() if name in KINDS]
    baselines = [
        replace(placed(control, run.by), setting=run.setting)
        for run in {(run.record.control_key, run.setting): run for run in runs}.values()
        if (control := run.control)
        and _same_conditions(run.record, control)
        and all(name in control.params for name in run.by)
        and all(matches(control) for matches in axes)
    ]
    return runs + baselines


def _same_conditions(task: Record, control: Record) -> bool:
    """Whether the control is the same task with another handler, as ordinary training is."""
    if task.params["disparity"] != control.params["disparity"]:
        return False
    kinds = owners(*shape_of(task.params))
    return task.data_hash == control.data_hash and all(
        control.params.get(name) == value
        for name, value in task.params.items()
        if not kinds[name] & {"handler", "study"}
    )


def _placed(
    record: Record, control: Record | None, by: tuple[str, ...], older: set[tuple[str, str]]
) -> Run:
    facts = facts_of(record)
    entry, cell, setting = (
        tuple((name, facts[name]) for name in names) for names in _roles(*shape_of(facts), by)
    )
    is_older = False
    if older:
        for kind, version in record.versions.items():
            if any((kind, link) in older for link in links(kind, version)):
                if kind in by:
                    is_older = True
                else:  # so that two versions of a classifier are never averaged
                    setting += ((f"older_{kind}", version),)
    return Run(record, control, by, entry, cell, setting, is_older)


@cache
def _roles(
    labels: tuple[str, ...], names: tuple[str, ...], by: tuple[str, ...]
) -> tuple[list[str], list[str], list[str]]:
    """The facts of the entry, the cell and the setting. A parameter goes with its component."""
    kinds = owners(labels, names)
    ranked = {kind for name in by for kind in kinds[name]} - {"design", "study"}
    entry = list(by)
    cell: list[str] = []
    setting: list[str] = []
    for name in sorted(set(names) - set(by)):
        is_label = name in KINDS or (name in MARKS and name != "data_hash")
        own = kinds[name] & (set(by) if is_label else ranked)
        if own:
            entry.append(name)
        if rest := kinds[name] - own:
            (cell if rest.issubset(METHODS) else setting).append(name)
    return entry, cell, setting
