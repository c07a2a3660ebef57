"""LaTeX tables that need no package but booktabs."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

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
    "–": "--",
    "−": "$-$",
    "×": r"$\times$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_SHORT = {"Amplification": "Ampl.", "Accuracy": "Acc.", "Repeats": "Rep."}
_LONGEST_PLAIN_NAME = 14
_MOST_ROWS = 24  # these two keep a table on the page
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
    parts = [
        (columns, view.rows[start : start + _MOST_ROWS])
        for columns in _column_sets(view)
        for start in range(0, len(view.rows) or 1, _MOST_ROWS)
    ]
    # The caption's hash keeps the labels of several exports apart in one paper.
    label = f"tab:{slug(view.title)}-{digest(view.caption, view.notes)[:4]}"
    has_long_name = any(
        len(cell.text) > _LONGEST_PLAIN_NAME
        for row in view.rows
        for cell, column in zip(row, view.columns, strict=True)
        if column.kind == "name"
    )
    for part, (columns, rows) in enumerate(parts):
        lines = [r"\begin{table}[htbp]", r"\centering"]
        if part:
            lines.append(f"\\caption{{Continued: {_prose(view.title)}.}}")
        else:
            lines += [f"\\caption{{{_prose(view.caption)}}}", f"\\label{{{label}}}"]
        lines.append(
            f"\\medskip\\footnotesize\\setlength{{\\tabcolsep}}{{{3 if has_long_name else 4}pt}}"
        )
        if rows:
            lines += _tabular(
                [view.columns[i] for i in columns], [[r[i] for i in columns] for r in rows]
            )
        remarks = [*view.notes, *view.legend, *(f"Not ranked: {line}" for line in view.apart)]
        if remarks and part == len(parts) - 1:
            text = _prose(" ".join(remarks))
            lines.append(f"\\par\\smallskip\\parbox{{\\linewidth}}{{\\raggedright {text}}}")
        yield "\n".join([*lines, r"\end{table}"])


def _column_sets(view: TableView) -> list[list[int]]:
    """A table of many data sets goes on in another float, with the names again."""
    if view.columns[0].kind != "name":
        return [list(range(len(view.columns)))]
    room = _MOST_CHARACTERS - max(_width(row[0].text) for row in view.rows)
    sets, used = [[0]], 0
    for position, column in enumerate(view.columns[1:], 1):
        needed = _width(_SHORT.get(column.heading, column.heading))
        if used + needed > room:
            sets.append([0])
            used = 0
        sets[-1].append(position)
        used += needed
    return sets


def _width(text: str) -> int:
    """Roughly, in characters, with the space between columns. Long text is wrapped in a box."""
    return 2 + (len(text) if len(text) <= _LONGEST_PLAIN_NAME else 17)


def _prose(text: str) -> str:
    """Long names and lists may break after their punctuation, and between CamelCase words."""
    breaks = r"(\\_|[:/=+,]|(?<=[a-z])\.)(?=[A-Za-z0-9]{2})|(?<=[a-z]{3})(?=[A-Z][a-z])"
    return re.sub(breaks, r"\g<0>\\allowbreak{}", latex_text(text))


def _wrapped(text: str, place: str, ragged: str, width: str) -> str:
    return f"\\parbox[{place}]{{{width}}}{{\\ragged{ragged}\\strut {_prose(text)}\\strut}}"


def _tabular(columns: Sequence[Column], rows: Sequence[Sequence[Cell]]) -> list[str]:
    def heading(column: Column) -> str:
        text = _SHORT.get(column.heading, column.heading)
        if column.kind == "interval":
            return f"\\multicolumn{{2}}{{c}}{{{latex_text(text)}}}"
        if len(text) > _LONGEST_PLAIN_NAME:
            return _wrapped(text, "b", "right" if column.kind == "name" else "left", "8em")
        return latex_text(text)

    def cell(each: Cell, column: Column) -> str:
        if column.kind == "name":
            is_long = len(each.text) > _LONGEST_PLAIN_NAME
            text = _wrapped(each.text, "t", "right", "9em") if is_long else latex_text(each.text)
        else:
            text = re.sub("[-+]", r"$\g<0>$", each.text).replace("–", "--").replace(", ", " & ")
        # Bold that is not extended has digits of the usual width, so the decimals stay aligned.
        bold = r"\fontseries{b}\selectfont " if each.bold else ""
        return f"{{{bold}{text}}}" if bold else text

    layouts = {"number": "r", "name": "l", "interval": r"r@{,\,}r"}
    return [
        f"\\begin{{tabular}}{{@{{}}{''.join(layouts[column.kind] for column in columns)}@{{}}}}",
        r"\toprule",
        " & ".join(map(heading, columns)) + r" \\",
        r"\midrule",
        *(" & ".join(map(cell, row, columns)) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
