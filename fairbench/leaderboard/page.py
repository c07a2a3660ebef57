"""One offline HTML file that sorts and filters."""

import base64
from collections.abc import Sequence
from importlib import resources
from itertools import islice

from jinja2 import Environment, StrictUndefined

from fairbench.core.wording import printable
from fairbench.leaderboard.display import TableView, shared_legend
from fairbench.leaderboard.figure import figures
from fairbench.leaderboard.tables import Table
from fairbench.reports.style import render

_MOST_FIGURES = 24


def page(views: Sequence[TableView]) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True,
        finalize=lambda value: printable(value) if isinstance(value, str) else value,
    )  # fmt: skip
    template = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    # Each figure stands under its table, so that a filter which keeps the one keeps the other.
    pictures: dict[Table, list[tuple[str, str]]] = {view.table: [] for view in views}
    drawn = ((table, *each) for table in pictures for each in figures([table], narrow=True))
    for table, title, figure in islice(drawn, _MOST_FIGURES):
        pictures[table].append((title, base64.b64encode(render(figure, "svg")).decode()))
    more = next(drawn, None) is not None
    sections = [(view, pictures.pop(view.table, [])) for view in views]
    return (
        environment.from_string(template).render(
            sections=sections, legend=shared_legend(views), more=more
        )
        + "\n"
    )
