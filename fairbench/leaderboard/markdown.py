"""Markdown, padded so that it also reads well in a terminal."""

from collections.abc import Sequence

from fairbench.leaderboard.display import Cell, Sheet, shared_legend
from fairbench.reports.text import markdown_text


def markdown(sheets: Sequence[Sheet]) -> str:
    blocks = [*(block for sheet in sheets for block in _blocks(sheet)), shared_legend(sheets)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _blocks(sheet: Sheet) -> list[str]:
    return [
        f"### {markdown_text(sheet.title)}",
        _table(sheet) if sheet.rows else "",
        markdown_text(" ".join([sheet.caption, *sheet.notes])),
        "Not ranked:" * bool(sheet.apart),
        "\n".join(f"- {markdown_text(line)}" for line in sheet.apart),
    ]


def _table(sheet: Sheet) -> str:
    names = [column.kind == "name" for column in sheet.columns]

    def text(cell: Cell, is_name: bool) -> str:
        plain = markdown_text(cell.text) if is_name else cell.text
        return f"**{plain}**" if cell.bold else plain

    head = [markdown_text(column.heading) for column in sheet.columns]
    body = [list(map(text, row, names)) for row in sheet.rows]
    widths = [max(3, *map(len, column)) for column in zip(head, *body, strict=True)]
    rule = [
        ":".ljust(width, "-") if is_name else ":".rjust(width, "-")
        for width, is_name in zip(widths, names, strict=True)
    ]

    def padded(cell: str, width: int, is_name: bool) -> str:
        return cell.ljust(width) if is_name else cell.rjust(width)

    return "\n".join(
        f"| {' | '.join(map(padded, row, widths, names))} |" for row in [head, rule, *body]
    )
