"""Plain tables, and users' text kept as text in each kind of output."""

import csv
import io
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from fairbench.core.naming import varying
from fairbench.core.parts import AXES
from fairbench.core.results import Record
from fairbench.core.wording import printable

WIDTH = 100


def wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(printable(text), WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def aligned(rows: Sequence[Sequence[str]], left: int) -> list[str]:
    """Rows as lines. The first `left` columns are flush left, the others flush right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if column < left else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    ]


def ruled_table(
    heads: Sequence[Sequence[str]],
    rows: Sequence[Sequence[str]],
    left: int = 1,
    titles: Sequence[Sequence[str]] = (),
    separator: str = ", ",
) -> list[str]:
    """Rows that start with `left` labels, under a rule.

    Labels that do not fit beside the numbers move up, into headings of sections; the last one
    stays. `titles` holds each row's labels as a heading shows them.
    """
    for moved in range(left):
        lines = aligned([row[moved:] for row in (*heads, *rows)], left - moved)
        if (width := max(map(len, lines))) <= WIDTH:
            break
    sections: dict[str, list[str]] = {}
    for line, labels in zip(lines[len(heads) :], titles or rows, strict=True):
        sections.setdefault(separator.join(filter(None, labels[:moved])), []).append(line)
    table = [*lines[: len(heads)], "-" * width]
    for heading, section in sections.items():
        table += [wrap(f"[{heading}]"), *section] if heading else section
    return table


def plain_table(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """Dictionaries as a table under their keys."""

    def cell(value: Any) -> str:
        return "–" if value is None else f"{value:.3g}" if isinstance(value, float) else str(value)

    names = list(dict.fromkeys(name for row in rows for name in row))
    return aligned([names, *([cell(row.get(name)) for name in names] for row in rows)], left=1)


def json_lines(items: Iterable[object]) -> Iterator[str]:
    """A JSON list with one item to a line, in pieces, so that it need never be in memory whole."""
    yield "["
    for position, item in enumerate(items):
        yield (",\n " if position else "") + json.dumps(item, allow_nan=False)
    yield "]\n"


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&~$#!]|(?<!\w)_|_(?!\w))", r"\\\1", printable(text))


def spreadsheet_text(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@")) else text


def records_csv(records: Sequence[Record]) -> str:
    return csv_table([record.row() for record in records], columns_of(records))


def columns_of(records: Sequence[Record]) -> list[str]:
    """Of their rows: what tells them apart, the main results, the other results, the settings."""
    rates = dict.fromkeys(rate for r in records if r.task for rate in r.task.study.headline)
    gaps = [f"{kind}/{rate}" for kind in ("induced", "gap") for rate in rates]
    first = [*AXES, *varying(records), "is_control", "status", "accuracy"]
    first += [gap + end for gap in gaps for end in ("", "_low", "_high")]
    metrics = sorted({name for record in records for name in record.metrics})
    every = dict.fromkeys(name for record in records for name in record.row())
    return [name for name in dict.fromkeys([*first, *metrics, *every]) if name in every]


def csv_table(rows: Sequence[Mapping[str, Any]], names: Sequence[str] = ()) -> str:
    names = names or list(dict.fromkeys(name for row in rows for name in row))
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(spreadsheet_text, names))
    writer.writerows([spreadsheet_text(row.get(name)) for name in names] for row in rows)
    return out.getvalue()
