"""`fairbench reproduce`."""

import sys
from contextlib import redirect_stdout
from typing import Any

import click

from fairbench.cli import options
from fairbench.core.errors import InputError
from fairbench.core.parameters import parameters_of
from fairbench.core.task import Design
from fairbench.reports.text import csv_table, json_lines, wrap
from fairbench.reproduce import printing
from fairbench.reproduce.tables import choose_tables, suite_files
from fairbench.reproduce.verdicts import RULE

_SCALE = parameters_of(Design)["scale"]


def _reproduce(tables: tuple[str, ...], scale: str, format: str, **values: Any) -> None:
    if not tables:
        raise InputError(f"Name a table ({', '.join(suite_files())}), a chapter, or all.")
    chosen = choose_tables(tables)

    from fairbench.engine.session import Session
    from fairbench.reproduce.rebuild import rebuild

    cells = []
    with Session(**options.session_settings(values)) as session:
        for table in chosen:
            with redirect_stdout(sys.stderr):
                judged = rebuild(table, session, scale)
            cells += judged
            if format == "table":
                click.echo(printing.as_text(table, judged) + "\n")
    objects = [printing.as_object(cell) for cell in cells]
    if format == "json":
        click.echo("".join(json_lines(objects)), nl=False)
    elif format == "csv":
        click.echo(csv_table(objects), nl=False)
    else:
        if len(chosen) > 1:
            click.echo(wrap(f"In all, {printing.tally(cells)}"))
        click.echo(wrap(RULE))
    if any(cell.failed for cell in cells):
        sys.exit(1)


command = click.Command(
    "reproduce",
    callback=_reproduce,
    help="Rebuild TABLES of the thesis with the author's choices, and judge each printed cell.\n\n"
    "Give numbers (4.2), chapters (4), all, or the path of a suite. A table that lacks its data "
    f"or an extra names what it needs, and the rest go on.\n\n{RULE}",
    params=[
        click.Argument(["tables"], nargs=-1),
        click.Option(
            ["--scale"],
            type=click.Choice(_SCALE.choices),
            default=_SCALE.default,
            show_default=True,
            help="Size of the tables that are too slow for a laptop; paper is the thesis's.",
        ),
        options.format_option("table", "json", "csv"),
        *options.session_options(),
    ],
)
