"""`fairbench tune`."""

import json
import sys
from contextlib import redirect_stdout
from typing import Any

import click

from fairbench.cli import options
from fairbench.core.options import flag
from fairbench.core.parameters import parameters_of
from fairbench.tuning import tune
from fairbench.tuning.problem import TUNERS
from fairbench.tuning.settings import Settings


def _tune(tuner: str, search: tuple[str, ...], format: str, **values: Any) -> None:
    session = options.session_settings(values)
    with redirect_stdout(sys.stderr):
        tuning = tune(tuner, search=";".join(search), **session, **options.given(values))
    if format == "json":
        click.echo(json.dumps(tuning.as_json(), allow_nan=False))
    elif format == "csv":
        click.echo(tuning.as_csv(), nl=False)
    else:
        click.echo(repr(tuning))
    if tuning.run_id:
        click.echo(f"\nRun {tuning.run_id} holds the figures. `fairbench ui` shows it.", err=True)
    if tuning.failed:
        sys.exit(1)


def _settings() -> list[click.Parameter]:
    return [
        click.Option(
            [flag(name)],
            metavar=options.metavar(each),
            help=each.help if each.default is None else f"{each.help}  [default: {each.default}]",
        )
        for name, each in parameters_of(Settings).items()
    ]


command = options.GridCommand(
    "tune",
    callback=_tune,
    help=f"Find the setting with the smallest gap for the accuracy you need. TUNER is "
    f"{' or '.join(TUNERS)}.\n\n"
    "Each handler and classifier brings its own search space. One value fixes a parameter, and a "
    "comma list gives its choices. The same command resumes an interrupted search.",
    params=[
        click.Argument(["tuner"]),
        *_settings(),
        click.Option(
            ["--search"],
            multiple=True,
            metavar="NAME=VALUES",
            help="Search LOW:HIGH, LOW:HIGH:log or A,B,C. Repeat it, or join several with ';'.",
        ),
        options.format_option("table", "json", "csv"),
        *options.session_options(),
        *options.grid_options(),
    ],
)
