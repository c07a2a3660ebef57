"""A leaderboard, and the ways to write it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairbench.core.errors import InputError
from fairbench.core.results import Record
from fairbench.leaderboard import display
from fairbench.leaderboard.across import across
from fairbench.leaderboard.latex import latex
from fairbench.leaderboard.markdown import markdown
from fairbench.leaderboard.outputs import FIGURE_FORMATS, FORMATS, Outputs, format_named
from fairbench.leaderboard.question import Question
from fairbench.leaderboard.rows import rows_of
from fairbench.leaderboard.runs import place
from fairbench.leaderboard.tables import tables_of
from fairbench.reports.text import csv_table, json_lines

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_MOST_FIGURES_ON_PAGE = 6


class Leaderboard:
    """Ranked tables, one for each setting. Printing it gives them in `format`."""

    def __init__(
        self, records: Sequence[Record], question: Question, format: str = "markdown"
    ) -> None:
        self.question = question
        self.format = format
        self.tables = tables_of(place(records, question), question)
        self.summaries = across(self.tables)

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """What JSON and CSV hold. Entries that are listed apart come last, with no rank."""
        return list(rows_of(self.tables))

    @cached_property
    def frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.rows).astype({"rank": "Int64"})

    @cached_property
    def _views(self) -> list[display.TableView]:
        return [*map(display.of_across, self.summaries), *map(display.of_table, self.tables)]

    def render(self, format: str) -> str:
        format = format_named(format)
        if format == "json":
            return "".join(json_lines(self.rows))
        if format == "csv":
            return csv_table([_flat(row) for row in self.rows])
        if format == "html":
            from fairbench.leaderboard.page import page

            figures = self.figures()
            shown = list(islice(figures, _MOST_FIGURES_ON_PAGE))
            return page(self._views, shown, more=next(figures, None) is not None)
        return (latex if format == "latex" else markdown)(self._views)

    def figures(self) -> Iterator[tuple[str, Figure]]:
        """Accuracy against the size of the gap: titles and Matplotlib figures."""
        from fairbench.leaderboard.figure import figures

        return figures(self.tables, self.summaries)

    def bundle_files(self) -> dict[str, bytes | str]:
        from fairbench.leaderboard.bundle import supporting_files
        from fairbench.reports.style import render

        runs = list({run: None for table in self.tables for run in table.runs})
        files: dict[str, bytes | str] = {**supporting_files(runs, self.question)}
        files |= {f"leaderboard{ends[0]}": self.render(name) for name, ends in FORMATS.items()}
        for number, (title, figure) in enumerate(self.figures(), 1):
            name = f"{number}-{display.slug(title)}"
            files |= {f"figures/{name}.{kind}": render(figure, kind) for kind in FIGURE_FORMATS}
        return files

    def write(self, outputs: Outputs) -> dict[Path, bytes | str]:
        """Write the files that were asked for, and return them. All are made before any is."""
        files: dict[Path, bytes | str] = {}
        if outputs.out:
            files[outputs.out] = self.render(outputs.format)
        if path := outputs.figure:
            from fairbench.reports.style import render

            for number, (_, figure) in enumerate(self.figures(), 1):
                numbered = path.with_stem(f"{path.stem}-{number}") if number > 1 else path
                files[numbered] = render(figure, path.suffix[1:].casefold())
            if path not in files:
                raise InputError("There is no figure to draw: no entry could be ranked.")
        if outputs.bundle:
            files |= {outputs.bundle / name: each for name, each in self.bundle_files().items()}
        outputs.write(files)
        return files

    def __repr__(self) -> str:
        return self.render(self.format)

    def _repr_markdown_(self) -> str:
        return self.render("markdown")


def _flat(row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: "; ".join(each) if isinstance(each, list) else each for name, each in row.items()}
