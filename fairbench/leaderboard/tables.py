"""One ranked table for each setting."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from fairbench.core.parts import KINDS
from fairbench.leaderboard.entries import Entry, Estimate, contests
from fairbench.leaderboard.measures import Measure
from fairbench.leaderboard.names import METHODS, Attributes, Names, distinct_names, method_names
from fairbench.leaderboard.question import Question
from fairbench.leaderboard.ranking import Ranking, estimates, rank
from fairbench.leaderboard.runs import Run


@dataclass(eq=False)
class Table:
    title: str
    measures: Sequence[Measure]  # the first is ranked
    runs: Sequence[Run]  # all of this setting
    entry_names: Mapping[Attributes, str]
    cell_names: Mapping[Attributes, str]
    ranking: Ranking
    apart: list[Entry] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # cells that only some entries have
    incomplete: list[str] = field(default_factory=list)  # entries that lack one of its cells
    # All usable runs by entry and cell, in the first table of a setting.
    usable: Mapping[Attributes, Mapping[Attributes, Run]] = field(default_factory=dict)

    @property
    def entries(self) -> list[Entry]:
        return self.ranking.entries

    @property
    def measure(self) -> Measure:
        return self.measures[0]

    @property
    def told_apart(self) -> int:
        return self.ranking.told_apart

    @property
    def pairs(self) -> int:
        return len(self.entries) * (len(self.entries) - 1) // 2

    @cached_property
    def other_estimates(self) -> dict[Measure, list[Estimate | None]]:
        return {measure: estimates(self.entries, measure) for measure in self.measures[1:]}

    @property
    def by(self) -> tuple[str, ...]:
        return self.runs[0].by

    @cached_property
    def setting(self) -> dict[str, Any]:
        return dict(self.runs[0].setting)

    @property
    def full_title(self) -> str:
        return f"{self.setting['study']}: {self.title}"

    def cells(self, entry: Entry) -> list[str]:
        return [self.cell_names[run.cell] for run in entry.runs if run.cell]


def tables_of(runs: Sequence[Run], question: Question) -> list[Table]:
    studies: dict[tuple[str, tuple[str, ...]], list[Run]] = defaultdict(list)
    for run in runs:
        studies[run.record.params["study"], run.by].append(run)
    return [table for name in sorted(studies) for table in _of_study(studies[name], question)]


def _of_study(runs: Sequence[Run], question: Question) -> Iterator[Table]:
    # The same point may be stored twice, as a task and as a control, or with another control.
    settings: dict[Attributes, dict[tuple[Attributes, Attributes], Run]] = defaultdict(dict)
    for run in sorted(runs, key=_preference):
        settings[run.setting][run.entry, run.cell] = run
    names = question.names.of_entries(_entry_names(runs))
    cell_names = method_names({run.cell: run.record for run in runs}, METHODS)
    cell_names = question.names.of_entries(cell_names)
    measures = question.measures_for(runs[0].record.params["study"])
    for setting, title in _titles(settings, question.names):
        here = sorted(
            settings[setting].values(), key=lambda r: (names[r.entry], cell_names[r.cell])
        )
        for kind, some, suffix in _usual_kinds(here, is_open=not measures[0].kind):
            chosen = [replace(measure, kind=measure.kind or kind) for measure in measures]
            yield from _of_setting(title + suffix, some, chosen, names, cell_names, question)


def _of_setting(
    title: str,
    runs: Sequence[Run],
    measures: Sequence[Measure],
    names: Mapping[Attributes, str],
    cell_names: Mapping[Attributes, str],
    question: Question,
) -> Iterator[Table]:
    usable: dict[Attributes, dict[Attributes, Run]] = defaultdict(dict)
    apart: dict[tuple[Attributes, str, str], list[Run]] = defaultdict(list)
    for run in runs:
        if objection := _objection(run, measures[0], question):
            apart[run.entry, *objection].append(run)
        else:
            usable[run.entry][run.cell] = run
    for number, (members, cells) in enumerate(list(contests(usable)) or [([], [])]):
        entries = [Entry(names[m], [usable[m][cell] for cell in cells]) for m in members]
        ranking = rank(entries, measures[0], question)
        table = Table(title, measures, runs, names, cell_names, ranking)
        others = {cell for member in members for cell in usable[member]} - set(cells)
        table.left_out = sorted(cell_names[cell] for cell in others)
        if number:
            table.title += f", with {', '.join(cell_names[cell] for cell in cells)}"
        else:
            table.usable = usable
            table.incomplete = [names[entry] for entry in usable if entry not in members]
            table.apart = [
                Entry(names[entry], some, status=status, reason=reason)
                for (entry, status, reason), some in apart.items()
            ]
        yield table


def _titles(
    settings: Mapping[Attributes, Mapping[Any, Run]], names: Names
) -> Iterator[tuple[Attributes, str]]:
    headings = defaultdict(list)
    for setting in sorted(settings, key=_order):
        parts = dict(setting).get("dataset"), scenario_label(settings[setting].values())
        headings[", ".join(names(str(part)) for part in parts if part is not None)].append(setting)
    for head, alike in headings.items():
        for setting, rest in distinct_names(alike, []).items():
            yield setting, (head + rest).strip() or "all data"


def scenario_label(runs: Iterable[Run]) -> str | None:
    """The name that a benchmark has given to their disparity."""
    return next(filter(None, (run.record.labels.get("scenario") for run in runs)), None)


def _preference(run: Run) -> tuple[bool, bool, int]:
    return run.record.measured, not run.record.is_control, run.record.finished_at


def _order(setting: Attributes) -> list[tuple[str, bool, Any]]:
    """By data set, then by each parameter; numbers as numbers."""
    first = sorted(setting, key=lambda pair: (pair[0] != "dataset", pair[0] == "data_hash"))
    return [(name, isinstance(value, str), value) for name, value in first]


def _entry_names(runs: Sequence[Run]) -> dict[Attributes, str]:
    by = runs[0].by
    current = method_names({run.entry: run.record for run in runs if not run.older}, by)
    versions = [f"{name}_version" if name in KINDS else name for name in by]
    older = distinct_names({run.entry: None for run in runs if run.older}, versions)
    return current | {entry: f"{name} (older version)" for entry, name in older.items()}


def _usual_kinds(runs: list[Run], *, is_open: bool) -> Iterable[tuple[str, list[Run], str]]:
    """The induced gap shows what a disparity did. A method that is to close gaps needs the gap.

    Such a method adds a table, so that its arrival does not change how the repairs are ranked.
    """
    if any(run.record.params["disparity"] == "none" for run in runs):
        return [("gap", runs, "")]
    repairs = [
        run
        for run in runs
        if not any(part.intervenes and part.kind in run.by for part in run.record.parts)
    ]
    if len(repairs) == len(runs):
        return [("induced", runs, "")]
    if is_open and len({run.entry for run in repairs if not run.is_baseline}) > 1:
        return [("induced", repairs, ""), ("gap", runs, ", with interventions")]
    return [("gap", runs, "")]


def _objection(run: Run, measure: Measure, question: Question) -> tuple[str, str] | None:
    """The status and the reason of a run that cannot be ranked."""
    record = run.record
    needs_control = measure.kind in ("induced", "amplification")
    if run.older and not question.older_versions:
        return "older", "it is not the current version"
    if not record.measured:
        return record.status, record.reason or "no cause was stored"
    if reason := record.flags.get(f"{measure.clean}collapsed"):
        return "collapsed", reason
    if measure.name not in record.metrics:
        if measure.name in record.undefined:
            return "undefined", record.undefined[measure.name]
        if measure.clean and record.params["attack"] == "none":
            return "undefined", "only an attacked run has clean metrics"
        if needs_control and not record.control_key:
            return "undefined", "it has no control, so no induced gap"
        return "undefined", f"it has no {measure.name}"
    if needs_control and (why := record.flags.get(f"{measure.clean}control_collapsed")):
        return "undefined", f"its control has collapsed: {why}"
    if record.params["repeats"] == 1:
        return "unranked", "one repeat cannot tell a method from the luck of its training"
    return None
