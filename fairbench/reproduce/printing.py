"""Judged cells, for a terminal and for programs."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from fairbench.core.wording import counted, decimal
from fairbench.reports.text import ruled_table, wrap
from fairbench.reproduce.tables import LABELS, Table
from fairbench.reproduce.verdicts import AGREES, DIFFERS, VERDICTS, Judged

_PLURALS = {AGREES: "agree", DIFFERS: "differ"}


def as_object(judged: Judged) -> dict[str, Any]:
    cell = judged.cell
    low, high = judged.interval or (None, None)
    return {
        "table": judged.table,
        **{name: getattr(cell, name) for name in (*LABELS, "metric")},
        "printed": float(cell.printed),
        "ours": judged.ours,
        "verdict": judged.verdict,
        "low": low,
        "high": high,
        "printed_sd": cell.printed_sd,
        "ours_sd": judged.sd,
        "cause": judged.cause,
        "run_id": judged.run_id,
    }


def tally(cells: Sequence[Judged]) -> str:
    counts = Counter(each.verdict for each in cells)
    verdicts = ", ".join(
        f"{count} {verdict if count == 1 else _PLURALS.get(verdict, verdict)}"
        for verdict in VERDICTS
        if (count := counts[verdict])
    )
    not_run = sum(each.ours is None for each in cells)
    aside = f" ({not_run} of them not run)" if not_run else ""
    return f"{counted(len(cells), 'cell')}: {verdicts}{aside}."


def as_text(table: Table, cells: Sequence[Judged]) -> str:
    causes = list(dict.fromkeys(each.cause for each in cells if each.cause))
    names = [name for name in LABELS if len({getattr(each.cell, name) for each in cells}) > 1]
    names.append("metric")
    head = [*names, "printed", "ours", "95% interval", "verdict", ""]
    rows = [[getattr(each.cell, name) for name in names] + _numbers(each, causes) for each in cells]
    lines = ruled_table([head], rows, len(names), separator="; ")
    notes = [wrap(f"({number}) {cause}", "    ") for number, cause in enumerate(causes, 1)]
    title = wrap(f"Table {table.number}: {table.title}")
    return "\n".join([title, "", *lines, "", *notes, tally(cells)])


def _numbers(judged: Judged, causes: list[str]) -> list[str]:
    printed = judged.cell.printed
    places = max(-int(printed.as_tuple().exponent), 0)
    places = max(places, 2) if judged.cell.source.percent else places

    def shown(value: float) -> str:
        return decimal(value, places, signed=False)

    return [
        f"{printed:f}",
        "–" if judged.ours is None else shown(judged.ours),
        " to ".join(map(shown, judged.interval)) if judged.interval else "",
        judged.verdict,
        f"({causes.index(judged.cause) + 1})" if judged.cause else "",
    ]
