"""One offline HTML file that sorts and filters."""

import base64
from collections.abc import Iterable, Sequence
from importlib import resources

from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure

from fairbench.core.wording import printable
from fairbench.leaderboard.display import TableView, shared_legend
from fairbench.reports.style import render


def page(views: Sequence[TableView], figures: Iterable[tuple[str, Figure]], *, more: bool) -> str:
    """`more` says that there are figures beyond these."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True,
        finalize=lambda value: printable(value) if isinstance(value, str) else value,
    )  # fmt: skip
    template = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    pictures = [(title, base64.b64encode(render(each)).decode()) for title, each in figures]
    return (
        environment.from_string(template).render(
            views=views, legend=shared_legend(views), pictures=pictures, more=more
        )
        + "\n"
    )
