"""LaTeX tables that need no package but booktabs."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fairbench.core.draws import digest
from fairbench.core.wording import printable
from fairbench.leaderboard.display import Cell, Column, TableView, slug

_SYMBOLS = {
    **{each: f"\\{each}" for each in "&%$#_{}"},
    **{each: f"${each}$" for each in "<>|"},
    **{each: f"{{{each}}}" for each in "[]*"},  # after `\\` these would be read as its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': "''",
    "`": "{`}",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
    "§": r"$^\mathsection$",
    "±": r"$\pm$",
    "–": "--",
    "−": "$-$",
    "×": r"$\times$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_SHORT = {
    "Amplification": "Ampl.",
    "Accuracy": "Acc.",
    "Privileged": "Priv.",
    "Unprivileged": "Unpr.",
    "Difference": "Diff.",
}
_TEXT = ("name", "words")
_CHARACTER_WIDTHS = {**dict.fromkeys(".,[] ", 0.55), **dict.fromkeys("+-<±", 1.6)}
_LONGEST_PLAIN_NAME = 16
_LONGEST_PLAIN_HEADING = 15
_HEADING_LINE = 12
_MOST_ROWS = 30  # these two keep a table on the page
_MOST_CHARACTERS = 80
_MOST_WAITING_FLOATS = 10


def latex_text(text: str) -> str:
    """Text as text. A character that pdflatex has no glyph for is shown as its code."""

    def character(each: str) -> str:
        letter, *marks = list(unicodedata.normalize("NFD", each))
        if each in _SYMBOLS or each.isascii():
            return _SYMBOLS.get(each, each)
        if letter.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
            return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
        return f"(U+{ord(each):04X})"

    return "".join(map(character, unicodedata.normalize("NFC", printable(text))))


def latex(views: Sequence[TableView]) -> str:
    floats = [each for view in views for each in _floats(view)]
    for position in range(_MOST_WAITING_FLOATS, len(floats), _MOST_WAITING_FLOATS):
        floats[position] = "\\clearpage\n" + floats[position]
    return "% Needs \\usepackage{booktabs}.\n" + "\n\n".join(floats) + "\n"


def _floats(view: TableView) -> Iterator[str]:
    shown = [column for column in view.columns if not column.is_minor]
    length = len(view.rows)
    # A float ends where a metric's rows do, if they fit in one.
    methods = len(view.table.entries)
    most = _MOST_ROWS // methods * methods if 0 < methods <= _MOST_ROWS else _MOST_ROWS
    parts = [
        [replace(column, cells=column.cells[start : start + most]) for column in columns]
        for start in range(0, length or 1, most)
        for columns in _column_sets(shown)
    ]
    # The caption's hash keeps the labels of several exports apart in one paper.
    label = f"tab:{slug(view.title)}-{digest(view.caption, view.notes)[:4]}"
    for part, columns in enumerate(parts):
        lines = [r"\begin{table}[htbp]", r"\centering"]
        if part:
            lines.append(f"\\caption{{Continued: {_prose(view.title)}.}}")
        else:
            caption = _prose(f"{view.result} {view.caption}")
            lines += [f"\\caption{{{caption}}}", f"\\label{{{label}}}"]
        lines.append(r"\medskip\footnotesize\setlength{\tabcolsep}{3pt}")
        if length:
            lines += _tabular(columns)
        remarks = [*view.notes, *view.legend, *(f"Not ranked: {line}" for line in view.apart)]
        if remarks and part == len(parts) - 1:
            text = _prose(" ".join(remarks))
            lines.append(f"\\par\\smallskip\\parbox{{\\linewidth}}{{\\raggedright {text}}}")
        yield "\n".join([*lines, r"\end{table}"])


def _column_sets(columns: Sequence[Column]) -> list[list[Column]]:
    """A table that is too wide goes on in another float, with the names again."""
    names = [column for column in columns if column.kind in ("name", "panel")]
    room = _MOST_CHARACTERS - sum(map(_width, names))
    sets: list[list[Column]] = [[]]
    used = 0.0
    for column in columns:
        needed = 0 if column.kind in ("name", "panel") else _width(column)
        if used and used + needed > room:
            sets.append([*names])
            used = 0
        sets[-1].append(column)
        used += needed
    return sets


def _width(column: Column) -> float:
    """Roughly, in digits, with the space between columns. Long text is wrapped in a box."""
    if column.kind == "panel":
        return 0
    longest = max(map(len, _heading_lines(column)))
    widths = [1.1 * longest if longest <= _LONGEST_PLAIN_HEADING else 16]
    for text in (cell.text for cell in column.cells):
        if column.kind in _TEXT:
            widths.append(1.15 * len(text) if len(text) <= _LONGEST_PLAIN_NAME else 18)
        else:
            widths.append(sum(_CHARACTER_WIDTHS.get(each, 1) for each in text))
    return 1.4 + max(widths)


def _heading_lines(column: Column) -> list[str]:
    heading = _SHORT.get(column.heading, column.heading)
    return textwrap.wrap(heading, _HEADING_LINE, break_long_words=False) or [""]


def _prose(text: str) -> str:
    """Long names and lists may break after their punctuation, and between CamelCase words."""
    breaks = r"(\\_|[:/=+,]|(?<=[a-z])\.)(?=[A-Za-z0-9]{2})|(?<=[a-z]{3})(?=[A-Z][a-z])"
    return re.sub(breaks, r"\g<0>\\allowbreak{}", latex_text(text))


def _wrapped(text: str, place: str, ragged: str, width: str) -> str:
    return f"\\parbox[{place}]{{{width}}}{{\\ragged{ragged}\\strut {_prose(text)}\\strut}}"


def _tabular(columns: Sequence[Column]) -> list[str]:
    def heading(column: Column) -> str:
        lines, is_text = _heading_lines(column), column.kind in _TEXT
        if max(map(len, lines)) > _LONGEST_PLAIN_HEADING:
            return _wrapped(column.heading, "b", "right" if is_text else "left", "8em")
        text = r"\\".join(map(latex_text, lines))
        if column.kind == "interval":
            return f"\\multicolumn{{2}}{{c}}{{{text}}}"
        return f"\\shortstack[{'l' if is_text else 'r'}]{{{text}}}" if lines[1:] else text

    def cell(each: Cell, column: Column) -> str:
        if column.kind in _TEXT:
            is_long = len(each.text) > _LONGEST_PLAIN_NAME
            text = _wrapped(each.text, "t", "right", "9em") if is_long else latex_text(each.text)
        else:
            text = re.sub("[-+<]", r"$\g<0>$", each.text).replace("–", "--").replace(", ", " & ")
            text = text.replace(" ±", r"\,$\pm$")
        # Bold that is not extended has digits of the usual width, so the decimals stay aligned.
        bold = r"\fontseries{b}\selectfont " if each.bold else ""
        return f"{{{bold}{text}}}" if bold else text

    layouts = {"number": "r", "name": "l", "words": "l", "interval": r"r@{,\,}r"}
    panels = [cell.text for column in columns if column.kind == "panel" for cell in column.cells]
    columns = [column for column in columns if column.kind != "panel"]
    body = []
    for at, row in enumerate(zip(*(column.cells for column in columns), strict=True)):
        if panels and panels[at] not in panels[:at]:
            title = f"\\multicolumn{{{len(row)}}}{{@{{}}l}}{{\\emph{{{latex_text(panels[at])}}}}}"
            body.append(f"\\addlinespace {title} \\\\")
        body.append(" & ".join(map(cell, row, columns)) + r" \\")
    return [
        f"\\begin{{tabular}}{{@{{}}{''.join(layouts[column.kind] for column in columns)}@{{}}}}",
        r"\toprule",
        " & ".join(map(heading, columns)) + r" \\",
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
    ]
