"""`fairbench benchmark`."""

import os
import sys
from contextlib import redirect_stdout
from typing import Any

import click

from fairbench.benchmark import benchmark
from fairbench.benchmark.suites import METRIC, SUITES
from fairbench.cli import leaderboard, options

_AS_FOR_A_LEADERBOARD = (
    "rank", "against", "accuracy_margin", "columns", "names", "format", "out", "figure", "bundle",
)  # fmt: skip


def _benchmark(track: bool, **values: Any) -> None:
    given = options.given(values)
    if not track or os.environ.get("MLFLOW_RUN_ID"):
        given["track"] = track
    with redirect_stdout(sys.stderr):
        board = benchmark(**given)
    if "out" not in given:
        click.echo(repr(board), nl=False)
    for name in sorted(given.keys() & {"out", "figure", "bundle"}):
        click.echo(f"Wrote {os.path.abspath(given[name])}", err=True)
    if board.failed:
        sys.exit(1)


command = click.Command(
    "benchmark",
    callback=_benchmark,
    help="Run your repair of missing values on a fixed suite, and rank it among the published "
    "results.\n\nWithout --handler, nothing is run and the published table is printed.",
    params=[
        click.Option(
            ["--handler"],
            metavar="NAMES",
            help="Your method as module:Name, or a built-in one; a comma list gives several.",
        ),
        click.Option(["--size"], metavar="|".join(SUITES), help="The suite.  [default: lite]"),
        click.Option(["--dataset"], metavar="NAMES", help="Only these of the suite's tables."),
        click.Option(
            ["--scenario"],
            metavar="NAMES",
            help=f"Only these of the suite's scenarios: {', '.join(SUITES['full'].scenarios)}. "
            "[default: all but own]",
        ),
        options.switch("--recompute", "Run the reference methods here too."),
        click.Option(
            ["--metric"],
            metavar="NAMES",
            help=f"What is ranked and shown, as for a leaderboard.  [default: {METRIC}]",
        ),
        *(each for each in leaderboard.command.params if each.name in _AS_FOR_A_LEADERBOARD),
        *(each for each in options.session_options() if each.name != "keep_predictions"),
    ],
)
