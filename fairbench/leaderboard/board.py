"""A leaderboard, and the ways to write it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairbench.core.errors import InputError, unknown
from fairbench.core.results import Record
from fairbench.leaderboard import display
from fairbench.leaderboard.latex import latex
from fairbench.leaderboard.markdown import markdown
from fairbench.leaderboard.outputs import FIGURE_FORMATS, FORMATS, Outputs, format_named
from fairbench.leaderboard.pooled import pools
from fairbench.leaderboard.question import Question, with_metrics_of
from fairbench.leaderboard.rows import rows_of
from fairbench.leaderboard.runs import place
from fairbench.leaderboard.tables import tables_of
from fairbench.reports.text import csv_table, json_lines, wrap

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_MOST_IN_SUMMARY = 12


class Leaderboard:
    """Ranked `tables`, one for each setting, and `summaries` that pool them.

    Printing it gives them in `format`.
    """

    def __init__(
        self, records: Sequence[Record], question: Question, format: str = "markdown"
    ) -> None:
        self.question = question = with_metrics_of(records, question)
        self.format = format
        self.tables = tables_of(place(records, question), question)
        self.summaries = pools(self.tables, question)
        pooled = {table for pool in self.summaries for table in pool.tables}
        self._unpooled = [table for table in self.tables if table not in pooled]
        self._shown = [*self.summaries, *(self._unpooled if question.pooled else self.tables)]
        metrics = (m for table in self.tables for m in table.measures)
        question.names.check({name for m in metrics for name in (m.name, m.prefix + m.rate)})
        if question.against and not any(table.ranking.against for table in self.tables):
            names = {entry.name: None for table in self.tables for entry in table.entries}
            raise unknown("ranked method", question.against, names)

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """What JSON and CSV hold. Entries that are listed apart come last, with no rank."""
        return list(rows_of(self._shown if self.question.pooled else self.tables))

    @cached_property
    def frame(self) -> pd.DataFrame:
        import pandas as pd

        ranks = ("rank", "rank_low", "rank_high", "pooled_rank")
        return pd.DataFrame(self.rows).astype(dict.fromkeys(ranks, "Int64"))

    @cached_property
    def _views(self) -> list[display.TableView]:
        return [view for table in self._shown for view in display.views(table, self.question)]

    @property
    def summary(self) -> str:
        """The result of each of the first tables, in a sentence."""
        shown = self._views[:_MOST_IN_SUMMARY]
        return "".join(f"{wrap(view.title)}\n{wrap(view.result)}\n\n" for view in shown)

    def render(self, format: str) -> str:
        format = format_named(format)
        if format == "json":
            return "".join(json_lines(self.rows))
        if format == "csv":
            return csv_table([_flat(row) for row in self.rows])
        if format == "html":
            from fairbench.leaderboard.page import page

            return page(self._views)
        return (latex if format == "latex" else markdown)(self._views)

    def figures(self) -> Iterator[tuple[str, Figure]]:
        """Titles and Matplotlib figures. The first shows accuracy against the ranked score."""
        from fairbench.leaderboard.figure import figures

        return figures([*self.summaries, *self._unpooled])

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

    def _repr_html_(self) -> str:
        from fairbench.reports.notebook import Block, as_html

        blocks: list[Block] = []
        for view in self._views:
            rows = [
                {column.heading: cell.text for column, cell in zip(view.columns, row, strict=True)}
                for row in view.rows
            ]
            blocks += [f"{view.title}. {view.result}", rows, " ".join([view.caption, *view.notes])]
            blocks += [f"Not ranked: {line}" for line in view.apart]
        blocks.append(display.shared_legend(self._views))
        return as_html([*blocks, *(figure for _, figure in islice(self.figures(), 1))])

    def _repr_markdown_(self) -> str:
        return self.render("markdown")


def _flat(row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: "; ".join(each) if isinstance(each, list) else each for name, each in row.items()}
