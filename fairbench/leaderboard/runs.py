"""Each run's place: the entry that it stands for, and the setting in which it competes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from fairbench.catalog import built_in
from fairbench.core.errors import InputError
from fairbench.core.parameters import Parameter, parameters_of
from fairbench.core.parts import KINDS, Part, qualified
from fairbench.core.results import Record
from fairbench.leaderboard.measures import Measure, Reading, reading
from fairbench.leaderboard.names import METHODS, Attributes
from fairbench.leaderboard.question import Question, matcher, select
from fairbench.leaderboard.versions import older_parts, versions_of, without_doubles


@dataclass(frozen=True, eq=False, slots=True)
class Run:
    record: Record
    control: Record | None
    by: tuple[str, ...]
    entry: Attributes  # what is ranked
    cell: Attributes  # what an entry is averaged over: the other of handler and classifier
    setting: Attributes  # all the rest, which must be equal within a table
    older_parts: frozenset[Part]  # those that are not the current version
    is_baseline: bool = False  # it is the control of the others, as ordinary training is
    _readings: dict[Measure, Reading] = field(default_factory=dict)

    def reading(self, measure: Measure) -> Reading:
        """Kept, since a run counts in its own table, a pooled one, and their figures."""
        if measure not in self._readings:
            self._readings[measure] = reading(self.record, self.control, measure)
        return self._readings[measure]

    @property
    def older(self) -> bool:
        """Whether the entry itself is one of those."""
        return any(part.kind in self.by for part in self.older_parts)


def place(records: Sequence[Record], question: Question) -> list[Run]:
    """The chosen tasks, and those controls that are a method in their own right."""
    by_key = {record.key: record for record in records}
    controls = {record.control_key for record in records}
    older = older_parts(records)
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
        runs = _by_handler_or_classifier(runs, lambda record: placed(record, ("classifier",)))

    axes = [matcher(name, wanted) for name, wanted in question.filters.items() if name in KINDS]
    baselines = [
        replace(placed(control, run.by), setting=run.setting, is_baseline=True)
        for run in {(run.record.control_key, run.setting): run for run in runs}.values()
        if (control := run.control)
        and _same_conditions(run.record, control)
        and all(name in control.params for name in run.by)
        and all(matches(control) for matches in axes)
    ]
    return runs + baselines


def _by_handler_or_classifier(runs: list[Run], by_classifier: Callable[[Record], Run]) -> list[Run]:
    """Classifiers are ranked where no handler ran, and go on being so while some lack one."""
    handled = {(run.setting, run.cell) for run in runs if run.record.params["handler"] != "none"}
    settings = {setting for setting, _ in handled}
    lacking = {run.setting for run in runs if (run.setting, run.cell) not in handled}
    plain: dict[Attributes, dict[Attributes, Record]] = defaultdict(dict)
    for run in (run for run in runs if run.setting in lacking):
        if run.record.params["handler"] == "none":
            plain[run.setting][run.cell] = run.record
        elif run.control and _same_conditions(run.record, run.control):
            plain[run.setting].setdefault(run.cell, run.control)
    found = [run for run in runs if run.setting in settings]
    found += [by_classifier(run.record) for run in runs if run.setting not in settings]
    for setting in settings & plain.keys():
        if len(plain[setting]) > 1:
            found += map(by_classifier, plain[setting].values())
    return found


def _same_conditions(task: Record, control: Record) -> bool:
    """Whether the control is the same task with another handler, as ordinary training is."""

    def conditions(record: Record) -> list[Any]:
        parts = [part for part in record.parts if part.kind not in ("handler", "study")]
        return [record.data_hash, *((p.revision, p.settings(record.params)) for p in parts)]

    return conditions(task) == conditions(control)


def _placed(record: Record, control: Record | None, by: tuple[str, ...], older: set[Part]) -> Run:
    """A parameter goes with its component."""
    params, versions = record.params, versions_of(record)
    entry: dict[str, Any] = {}
    cell: dict[str, Any] = {}
    setting: dict[str, Any] = {}

    def role(kind: str, is_ranked: bool) -> dict[str, Any]:
        return entry if is_ranked else cell if kind in METHODS else setting

    owners = {part.kind for part in record.parts if not set(by).isdisjoint(part.params)}
    ranked = {*by, *owners} - {"design", "study"}
    role("dataset", "dataset" in ranked)["data_hash"] = record.data_hash
    for kind in KINDS:
        role(kind, kind in by).update({kind: params[kind], f"{kind}_version": versions[kind]})
    for part in record.parts:
        held = role(part.kind, part.kind in ranked)
        for name, value in _settings(record, part).items():
            if name not in by:
                # A method's setting must not be named after what the other method has.
                name = name.rpartition(".")[2] if part.kind in METHODS else name
                held[name if held.get(name, value) == value else qualified(part.label, name)] = (
                    value
                )
        if part in older and part.kind not in by:  # so that two versions are never averaged
            setting[f"older_{part.kind}"] = versions.get(part.kind, part.version)
        if part.kind == "design":
            setting.update(library.partition(" ")[::2] for library in part.libraries)
            setting["reference_version" if part.family else "design_version"] = part.revision
    of_entry, *others = (
        tuple(sorted(pair for pair in each.items() if pair[0] not in by))
        for each in (entry, cell, setting)
    )
    of_entry = (*((name, params[name]) for name in by), *of_entry)
    return Run(
        record, control, by, of_entry, others[0], others[1], frozenset(older) & set(record.parts)
    )


def _settings(record: Record, part: Part) -> dict[str, Any]:
    """Those that shape its results. A parameter that is newer than the run had its default."""
    declared = _declared(part)
    values = {name: record.params.get(name) for name in part.params}
    values |= {name: declared[name].default for name in declared.keys() - part.settings({}).keys()}
    reporting = [name for name, parameter in declared.items() if parameter.only_reporting]
    return {n: value for n, value in values.items() if value is not None and n not in reporting}


@cache
def _declared(part: Part) -> dict[str, Parameter]:
    component = None if part.family else built_in(part.kind, part.label)
    return parameters_of(type(component)) if component else {}
