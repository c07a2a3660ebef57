"""One ranked table for each setting."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np

from fairbench.core.data import Array
from fairbench.core.parts import KINDS
from fairbench.leaderboard import paired
from fairbench.leaderboard.names import METHODS, Attributes, distinct_names, method_names
from fairbench.leaderboard.question import Measure, Question
from fairbench.leaderboard.runs import Run


@dataclass(eq=False)
class Entry:
    """A method in one table, with a run for each cell. It is ranked, or has a reason not to be."""

    name: str
    runs: Sequence[Run]
    status: str = "ranked"
    reason: str | None = None
    rank: int | None = None
    size: float | None = None  # the mean of the sizes, so that opposite gaps cannot cancel
    reach: float | None = None  # half of the 95% interval, of the size and of the signed mean
    beaten_by: list[str] = field(default_factory=list)
    mean_rank: float | None = None

    @property
    def attributes(self) -> Attributes:
        return self.runs[0].entry

    @property
    def repeats(self) -> int:
        return int(self.runs[0].record.params["repeats"])

    @property
    def uses_group(self) -> bool:
        return all(run.record.uses_group for run in self.runs)

    @property
    def marked_name(self) -> str:
        return f"{self.name}†" if self.uses_group else self.name

    def mean(self, metric: str) -> float | None:
        """Over the cells; absent unless every cell has it."""
        try:
            return sum([run.record.metrics[metric] for run in self.runs]) / len(self.runs)
        except KeyError:
            return None


@dataclass(eq=False)
class Table:
    title: str
    measure: Measure
    runs: Sequence[Run]  # all of this setting
    cell_names: Mapping[Attributes, str]
    entries: list[Entry] = field(default_factory=list)  # best first
    apart: list[Entry] = field(default_factory=list)
    beats: Array = field(default_factory=lambda: np.zeros((0, 0), bool))  # ordered as `entries`
    is_paired: bool = True
    left_out: list[str] = field(default_factory=list)  # cells that only some entries have

    @property
    def by(self) -> tuple[str, ...]:
        return self.runs[0].by

    @property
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
    names = _entry_names(runs)
    cell_names = method_names({run.cell: run.record for run in runs}, METHODS)
    for setting, title in _titles(settings):
        here = list(settings[setting].values())
        rate = question.rate_for(dict(setting)["study"])
        measure = Measure(question.kind or _usual_kind(here), rate, question.prefix)
        usable: dict[Attributes, dict[Attributes, Run]] = defaultdict(dict)
        apart: dict[tuple[Attributes, str, str], list[Run]] = defaultdict(list)
        for run in sorted(here, key=lambda run: (names[run.entry], cell_names[run.cell])):
            if objection := _objection(run, measure, question):
                apart[run.entry, *objection].append(run)
            else:
                usable[run.entry][run.cell] = run
        contests = list(_contests(usable)) or [([], [])]
        for number, (members, cells) in enumerate(contests):
            table = Table(title.strip() or "all data", measure, here, cell_names)
            if len(contests) > 1:
                table.title += f", with {', '.join(cell_names[cell] for cell in cells)}"
            if not number:
                table.apart = [
                    Entry(names[entry], some, status, reason)
                    for (entry, status, reason), some in apart.items()
                ]
            others = {cell for member in members for cell in usable[member]} - set(cells)
            table.left_out = sorted(cell_names[cell] for cell in others)
            _rank(table, [Entry(names[m], [usable[m][cell] for cell in cells]) for m in members])
            yield table


def _titles(settings: Iterable[Attributes]) -> Iterator[tuple[Attributes, str]]:
    for _, alike in groupby(sorted(settings, key=_order), lambda each: dict(each).get("dataset")):
        yield from distinct_names(alike, ["dataset"]).items()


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


def _usual_kind(runs: Sequence[Run]) -> str:
    """The induced gap shows what a disparity did. A method that is to close gaps needs the gap."""
    closes_gaps = any(
        run.record.params["disparity"] == "none"
        or any(part.intervenes and part.kind in run.by for part in run.record.parts)
        for run in runs
    )
    return "gap" if closes_gaps else "induced"


def _objection(run: Run, measure: Measure, question: Question) -> tuple[str, str] | None:
    """The status and the reason of a run that cannot be ranked."""
    record = run.record
    if run.older and not question.older_versions:
        return "older", "it is not the current version"
    if not record.measured:
        return record.status, record.reason or "no cause was stored"
    if reason := record.flags.get(f"{measure.prefix}collapsed"):
        return "collapsed", reason
    if measure.name not in record.metrics:
        if measure.name in record.undefined:
            return "undefined", record.undefined[measure.name]
        if measure.prefix and record.params["attack"] == "none":
            return "undefined", "only an attacked run has clean metrics"
        return "undefined", "it has no control, so no induced gap"
    if measure.kind == "induced" and (
        why := record.flags.get(f"{measure.prefix}control_collapsed")
    ):
        return "undefined", f"its control has collapsed: {why}"
    if record.params["repeats"] == 1:
        return "unranked", "one repeat cannot tell a method from the luck of its training"
    return None


def _contests(
    usable: Mapping[Attributes, Mapping[Attributes, Run]],
) -> Iterator[tuple[list[Attributes], list[Attributes]]]:
    """Entries with the cells that they all have: one contest, unless no cell is common to all."""
    waiting = dict(usable)
    while waiting:
        commonest = Counter(cell for cells in waiting.values() for cell in cells).most_common(1)
        members = [entry for entry, cells in usable.items() if commonest[0][0] in cells]
        yield members, [c for c in usable[members[0]] if all(c in usable[m] for m in members)]
        waiting = {entry: cells for entry, cells in waiting.items() if commonest[0][0] not in cells}


def _rank(table: Table, entries: list[Entry]) -> None:
    if not entries:
        return
    gaps = [
        [paired.Gap.of(run.record, run.control, table.measure) for run in entry.runs]
        for entry in entries
    ]
    beats = paired.beats(gaps)
    for entry, own, rank, beaten in zip(entries, gaps, paired.ranks(beats), beats.T, strict=True):
        entry.rank = rank
        entry.size = sum(abs(gap.value) for gap in own) / len(own)
        entry.reach = sum(gap.reach for gap in own) / len(own)
        entry.beaten_by = [entries[winner].name for winner in beaten.nonzero()[0]]
    order = sorted(range(len(entries)), key=lambda i: (entries[i].rank, entries[i].size))
    table.entries = [entries[i] for i in order]
    table.beats = beats[order][:, order]
    table.is_paired = len(entries) < 2 or paired.can_pair(gaps)
