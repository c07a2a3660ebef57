"""Tables as a reader sees them, before they are written in any one format."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from fairbench.core.wording import points
from fairbench.leaderboard import captions, notes
from fairbench.leaderboard.entries import LEVELS_DOWN, Entry, Estimate
from fairbench.leaderboard.measures import GAPS, Measure
from fairbench.leaderboard.pooled import Pool
from fairbench.leaderboard.question import Question
from fairbench.leaderboard.ranking import estimates
from fairbench.leaderboard.results import result
from fairbench.leaderboard.tables import Table

_SIDES = ("privileged", "unprivileged")
_SMALLEST_P = 0.001


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # what a page sorts by
    bold: bool = False


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[Cell]
    kind: str = "number"  # or `name`, `words`, `interval`, or `panel` if it heads runs of rows
    is_minor: bool = False  # a paper's page has no room for it


@dataclass(frozen=True)
class TableView:
    table: Table
    title: str
    result: str
    caption: str
    columns: Sequence[Column]
    legend: Sequence[str]
    notes: Sequence[str] = ()
    apart: Sequence[str] = field(default_factory=list)

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


def slug(title: str) -> str:
    return re.sub("[^A-Za-z0-9]+", "-", title)[:60].strip("-")


def shared_legend(views: Sequence[TableView]) -> str:
    """For formats that are read as a whole, and need it once."""
    legends = sorted((view.legend for view in views), key=len, reverse=True)
    return " ".join(dict.fromkeys(sentence for legend in legends for sentence in legend))


def views(table: Table, question: Question) -> Iterator[TableView]:
    """Its ranking and, if it is pooled, the paper's table of methods by data sets or scenarios."""
    columns = [*_ranks(table), *_comparisons(table), *_means(table)]
    for measure, found in table.other_estimates.items():
        cells = [_plus_minus(each, measure) for each in found]
        columns.append(Column(_metric_name(measure, question), cells))
    accuracy = [entry.mean(table.measure.accuracy) for entry in table.entries]
    columns.append(Column("Accuracy", [_points(each, signed=False) for each in accuracy]))
    if isinstance(table, Pool) and len(table.columns) > 1:
        cells = [Cell(f"{entry.mean_rank:.2f}", entry.mean_rank) for entry in table.entries]
        columns.append(Column("Mean rank", cells, is_minor=True))
    yield TableView(
        table, table.full_title, result(table), captions.caption(table), columns,
        notes.legend(table), notes.of_table(table), [_apart(table, e) for e in table.apart],
    )  # fmt: skip
    if isinstance(table, Pool):
        yield _breakdown(table, question)


def _points(value: float | None, *, signed: bool = True, bold: bool = False) -> Cell:
    """With two decimals: on large data, whole tables of induced gaps lie under 0.1 points."""
    return Cell(points(value, 2, signed=signed), value, bold)


def _interval(estimate: Estimate | None, *, signed: bool) -> Cell:
    if not estimate or estimate.low is None or estimate.high is None:
        return Cell("[–, –]")
    low, high = (points(end, 2, signed=signed) for end in estimate[1:])
    return Cell(f"[{low}, {high}]", estimate.high - estimate.low)


def _plus_minus(estimate: Estimate | None, measure: Measure) -> Cell:
    """With the longer arm of its interval."""
    if estimate is None:
        return Cell("–")
    value, low, high = estimate
    text = points(value, 2, signed=measure.kind == "amplification")
    if low is not None and high is not None:
        text += f" ±{points(max(high - value, value - low), 2, signed=False)}"
    return Cell(text, value)


def _metric_name(measure: Measure, question: Question) -> str:
    words = measure.brief[0].upper() + measure.brief[1:]
    return question.names(measure.name, question.names(measure.prefix + measure.rate, words))


def _leads(table: Table, entry: Entry) -> bool:
    """Rank 1 by itself is no result: it must be clearly ahead of some other."""
    ahead = any(entry.name in other.beaten_by for other in table.entries)
    return entry.rank == 1 and not entry.barred and ahead


def _names(table: Table, times: int = 1) -> Column:
    cells = [Cell(entry.marked_name, bold=_leads(table, entry)) for entry in table.entries]
    return Column(" / ".join(table.by).capitalize(), cells * times, "name")


def _ranks(table: Table) -> list[Column]:
    def plausible(entry: Entry) -> Cell:
        ends = dict.fromkeys(map(str, (entry.rank_low, entry.rank_high)))
        return Cell("–".join(ends), entry.rank_low)

    entries, measure = table.entries, table.measure
    signed = measure.kind == "amplification"
    heading = "Size" if measure.by_size else "Amplification" if signed else "Value"
    sizes = [_points(entry.size, signed=signed, bold=_leads(table, entry)) for entry in entries]
    intervals = [_interval(entry.estimate, signed=signed) for entry in entries]
    is_compared = table.ranking.against is not None
    return [
        Column("Rank", [Cell(str(e.rank), e.rank, _leads(table, e)) for e in entries]),
        Column("Range", list(map(plausible, entries))),
        _names(table),
        Column(heading, sizes),
        Column("95% interval", intervals, "interval", is_minor=is_compared),
    ]


def _comparisons(table: Table) -> list[Column]:
    if not table.ranking.against:
        return []

    def cells(entry: Entry) -> list[Cell]:
        if not (found := entry.comparison):
            return [Cell("–"), Cell("[–, –]"), Cell("–"), Cell("–")]
        return [
            _points(found.difference.value),
            _interval(found.difference, signed=True),
            Cell(f"<{_SMALLEST_P}" if found.p < _SMALLEST_P else f"{found.p:.3f}", found.p),
            Cell(found.verdict),
        ]

    differences, intervals, p, verdicts = zip(*map(cells, table.entries), strict=True)
    return [
        Column("Difference", differences),
        Column("Its interval", intervals, "interval"),
        Column("p", p),
        Column("Verdict", verdicts, "words", is_minor=True),
    ]


def _means(table: Table) -> Iterator[Column]:
    """The signed gaps, where one table's can be averaged, and each group's own rate."""
    measure = table.measure
    kinds = GAPS if measure.kind in GAPS and not isinstance(table, Pool) else ()
    is_crowded = len(table.measures) > 1 or table.ranking.against is not None
    needed = _SIDES if any(LEVELS_DOWN in entry.barred for entry in table.entries) else ()
    shown = needed if is_crowded else (measure.kind, *_SIDES)
    for kind in (*sorted(kinds, key=lambda kind: kind != measure.kind), *_SIDES):
        values = [entry.mean(measure.of(kind)) for entry in table.entries]
        if any(each is not None for each in values) and not kind == measure.kind == "amplification":
            cells = [_points(each, signed=kind in GAPS) for each in values]
            yield Column(kind.capitalize(), cells, is_minor=kind not in shown)


def _apart(table: Table, entry: Entry) -> str:
    cells = [name for name in table.cells(entry) if name != "none"]
    accuracy, gap = map(entry.mean, (table.measure.accuracy, table.measure.of("gap")))
    scores = ""
    if accuracy is not None:
        scores = f" (accuracy {points(accuracy, 2, signed=False)}, gap {points(gap, 2)})"
    status = "" if entry.status == "older" else f"{entry.status}, "
    with_cells = f" with {captions.some_of(cells)}" if cells else ""
    return f"{entry.name}{with_cells}: {status}{str(entry.reason).rstrip('.')}{scores}."


def _breakdown(pool: Pool, question: Question) -> TableView:
    is_by_data = (question.columns or ("dataset" if pool.columns[1:] else "")) == "dataset"
    axis, noun = ("data", "table") if is_by_data else ("scenario", "scenario")
    columns = [_names(pool, len(pool.measures))]
    if len(pool.measures) > 1:
        names = (_metric_name(measure, question) for measure in pool.measures)
        columns.append(Column("Metric", [Cell(n) for n in names for _ in pool.entries], "panel"))
    firsts = []
    for heading, positions in pool.parts(axis).items():
        entries, cells = pool.within(positions), []
        for measure in pool.measures:
            found = estimates(entries, measure)
            cells += [_plus_minus(each, measure) for each in found]
            if measure == pool.measure:
                firsts.append(_best(entries, found, measure))
        columns.append(Column(heading, cells))
    first = pool.entries[0].name
    sentence = (
        f"{first}, first when pooled, has the best estimate of the {pool.measure.words} on "
        f"{sum(first in each for each in firsts)} of these {len(firsts)} {noun}s."
    )
    caption, legend = captions.of_breakdown(pool, noun), notes.legend(pool, ranked=False)
    return TableView(pool, f"{pool.full_title}, by {noun}", sentence, caption, columns, legend)


def _best(entries: Sequence[Entry], found: Sequence[Estimate | None], measure: Measure) -> set[str]:
    values = {e.name: v.value for e, v in zip(entries, found, strict=True) if v and not e.barred}
    best = (max if measure.kind == "highest" else min)(values.values(), default=None)
    return {name for name, value in values.items() if value == best}
