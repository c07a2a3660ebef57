"""Tables as a reader sees them, before they are written in any one format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from fairbench.core.wording import points
from fairbench.leaderboard import captions, notes
from fairbench.leaderboard.across import Across
from fairbench.leaderboard.question import RANKS
from fairbench.leaderboard.tables import Entry, Table

_HEADINGS = {"induced": "Induced", "gap": "Gap", "amplification": "Amplification"}


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # what a page sorts by
    bold: bool = False


@dataclass(frozen=True)
class Column:
    heading: str
    kind: str = "number"  # or `name`, or `interval`


@dataclass(frozen=True)
class TableView:
    title: str
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    legend: Sequence[str]
    notes: Sequence[str]
    apart: Sequence[str] = field(default_factory=list)


def slug(title: str) -> str:
    return re.sub("[^A-Za-z0-9]+", "-", title)[:60].strip("-")


def shared_legend(views: Sequence[TableView]) -> str:
    """For formats that are read as a whole, and need it once."""
    legends = sorted((view.legend for view in views), key=len, reverse=True)
    return " ".join(dict.fromkeys(sentence for legend in legends for sentence in legend))


def _points(value: float | None, *, signed: bool = True, bold: bool = False) -> Cell:
    """With two decimals: on large data, whole tables of induced gaps lie under 0.1 points."""
    if value is None:
        return Cell("–")
    return Cell(points(value, 2, signed=signed), value, bold)


def _name_column(table: Table) -> Column:
    return Column(" / ".join(table.by).capitalize(), "name")


def of_table(table: Table) -> TableView:
    measure = table.measure
    others = [*(kind for kind in RANKS if kind != measure.kind), "amplification"]
    # Where no entry has a control, there is nothing to show but the gap.
    others = [k for k in others if any(e.mean(measure.of(k)) is not None for e in table.entries)]
    columns = [
        Column("Rank"),
        _name_column(table),
        Column("Size"),
        Column(_HEADINGS[measure.kind]),
        Column("95% interval", "interval"),
        *(Column(_HEADINGS[kind]) for kind in others),
        Column("Accuracy"),
        Column("Repeats"),
    ]

    def row(entry: Entry) -> list[Cell]:
        best = entry.rank == 1 and len(table.entries) > 1
        low, high = (_points(entry.mean(measure.name + end)) for end in ("_low", "_high"))
        return [
            Cell(str(entry.rank), entry.rank, best),
            Cell(entry.marked_name, bold=best),
            _points(entry.size, signed=False, bold=best),
            _points(entry.mean(measure.name)),
            Cell(f"[{low.text}, {high.text}]", entry.reach),
            *(_points(entry.mean(measure.of(kind))) for kind in others),
            _points(entry.mean(measure.accuracy), signed=False),
            Cell(str(entry.repeats), entry.repeats),
        ]

    return TableView(
        table.full_title,
        captions.of_table(table),
        columns,
        [row(entry) for entry in table.entries],
        notes.legend([table], amplification="amplification" in others),
        notes.of_table(table),
        [_apart(table, entry) for entry in table.apart],
    )


def _apart(table: Table, entry: Entry) -> str:
    cells = [name for name in table.cells(entry) if name != "none"]
    accuracy = entry.mean(table.measure.accuracy)
    scores = ""
    if accuracy is not None:
        gap = _points(entry.mean(table.measure.of("gap"))).text
        scores = f" (accuracy {_points(accuracy, signed=False).text}, gap {gap})"
    status = "" if entry.status == "older" else f"{entry.status}, "
    with_cells = f" with {captions.some_of(cells)}" * bool(cells)
    return f"{entry.name}{with_cells}: {status}{str(entry.reason).rstrip('.')}{scores}."


def of_across(summary: Across) -> TableView:
    table = summary.tables[0]
    best = summary.standings[0].mean_rank
    rows = [
        [
            Cell(each.marked_name, bold=each.mean_rank == best),
            Cell(f"{each.mean_rank:.2f}", each.mean_rank, each.mean_rank == best),
            _points(each.size, signed=False),
            _points(each.mean(table.measure.accuracy), signed=False),
            *(Cell(str(rank), rank, rank == 1) for rank in each.ranks),
        ]
        for each in summary.standings
    ]
    headings = ["Mean rank", "Size", "Accuracy", *summary.columns]
    return TableView(
        f"{summary.title}: across data sets",
        captions.of_across(summary),
        [_name_column(table), *map(Column, headings)],
        rows,
        notes.legend(summary.tables),
        notes.of_across(summary),
    )
