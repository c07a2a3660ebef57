"""Markdown, padded so that it also reads well in a terminal."""

from collections.abc import Sequence

from fairbench.leaderboard.display import Cell, TableView, shared_legend
from fairbench.reports.text import markdown_text


def markdown(views: Sequence[TableView]) -> str:
    blocks = [*(block for view in views for block in _blocks(view)), shared_legend(views)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _blocks(view: TableView) -> list[str]:
    return [
        f"### {markdown_text(view.title)}",
        markdown_text(view.result),
        _table(view) if view.rows else "",
        markdown_text(" ".join([view.caption, *view.notes])),
        ("Not ranked:" if view.apart else ""),
        "\n".join(f"- {markdown_text(line)}" for line in view.apart),
    ]


def _table(view: TableView) -> str:
    names = [column.kind in ("name", "words", "panel") for column in view.columns]

    def text(cell: Cell, is_name: bool) -> str:
        plain = markdown_text(cell.text) if is_name else cell.text
        return f"**{plain}**" if cell.bold else plain

    head = [markdown_text(column.heading) for column in view.columns]
    body = [list(map(text, row, names)) for row in view.rows]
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
