"""The one sentence that states a table's result."""

from collections.abc import Sequence

from fairbench.core.wording import first_few
from fairbench.leaderboard.entries import LESS_ACCURATE, LEVELS_DOWN, Entry
from fairbench.leaderboard.pooled import Pool
from fairbench.leaderboard.tables import Table

_MOST_NAMED = 4
_WHY = {LEVELS_DOWN: "levelling down", LESS_ACCURATE: "lower accuracy"}


def result(table: Table) -> str:
    entries, measure = table.entries, table.measure
    if not entries:
        return "No method could be ranked."
    where = "Here"
    if isinstance(table, Pool):
        where = "On these tables" if len(table.columns) > 1 else "In these scenarios"
    if table.ranking.against and len(entries) > 1:
        return f"{where}, {_against(table, table.ranking.against)}."
    first, *others = entries
    value = measure.shown(first.size)
    if not others:
        return f"{first.name} is the only entry, with {value} for the {measure.words}."
    best = "smallest" if measure.by_size else "highest" if measure.kind == "highest" else "lowest"
    if first.barred:
        return f"{where}, no method can lead: each levels down or is clearly less accurate."
    ahead = [entry for entry in others if entry.barred and _is_ahead(entry, first, table)]
    barred = ""
    if ahead:
        why = " or ".join(dict.fromkeys(_WHY[each] for entry in ahead for each in entry.barred))
        barred = f", leaving aside {_names(ahead)} for {why}"
    if not table.told_apart:
        return (
            f"{where}, no two methods can be told apart; {first.name} has the {best} estimate of "
            f"the {measure.words} ({value}){barred}."
        )
    lead = f"{where}, {first.name} has the {best} {measure.words} ({value}){barred}"
    beaten = [entry for entry in others if first.name in entry.beaten_by]
    close = [entry for entry in others if entry not in beaten and not entry.barred]
    if not beaten:
        return f"{lead}, but is not clearly better than any other method."
    if not close:
        rest = "every other method" + (" that can lead" if len(beaten) < len(others) else "")
        return f"{lead}, and is clearly better than {rest if len(beaten) > 1 else beaten[0].name}."
    return (
        f"{lead}; it is clearly better than {len(beaten)} of the {len(others)} others, and cannot "
        f"be told apart from {_names(close)}."
    )


def _is_ahead(entry: Entry, first: Entry, table: Table) -> bool:
    lead = (first.size or 0) - (entry.size or 0)
    return lead < 0 if table.measure.kind == "highest" else lead > 0


def _against(table: Table, one: Entry) -> str:
    def those(verdict: str) -> list[Entry]:
        return [e for e in table.entries if e.comparison and e.comparison.verdict == verdict]

    clauses = [
        f"{words} {_names(some)}"
        for verdict, words in (
            ("worse", "is clearly better than"),
            ("better", "is clearly worse than"),
            ("not told apart", "cannot be told apart from"),
        )
        if (some := those(verdict))
    ]
    why = " and ".join(_WHY[each] for each in one.barred)
    return (
        f"{one.name} ranks {one.rank} of {len(table.entries)}"
        f" by the {table.measure.words} ({table.measure.shown(one.size)})"
        + (f", and cannot lead for {why}" if why else "")
        + f": it {'; it '.join(clauses)}"
    )


def _names(entries: Sequence[Entry]) -> str:
    *names, last = (entry.name for entry in entries)
    if len(entries) > _MOST_NAMED:
        return first_few([*names, last], _MOST_NAMED - 1)
    return f"{', '.join(names)} and {last}" if names else last
