"""`fairbench audit`."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from fairbench.catalog import AXES, declarations
from fairbench.cli import options
from fairbench.core.errors import InputError
from fairbench.core.files import write_files
from fairbench.core.parameters import parameters_of
from fairbench.core.wording import points
from fairbench.datasets.own import OwnTable
from fairbench.reports.text import wrap


def _audit(
    file: str, out: str | None, format: str, fail_above: float | None, **values: Any
) -> None:
    if fail_above is not None and not 0 <= fail_above <= 1:
        raise InputError(f"fail_above is a fraction: 0.05 is 5 points. {fail_above:g} is not one.")
    if out:
        out = os.path.expanduser(out)
        _check_out(Path(out), Path(file))
    from fairbench.audit import audit

    with redirect_stdout(sys.stderr):
        result = audit(file, **options.session_settings(values), **options.given(values))
    click.echo(result.json() if format == "json" else repr(result))
    if out:
        write_files({Path(out): result.html()})
    click.echo(f"\nThe report is in {out}." if out else "\n--out writes the full report.", err=True)
    reasons = []
    if fail_above is not None:
        limit = points(fail_above, signed=False)
        reasons = [
            f"above {limit} points: {f.title}" for f in result.observed if f.size > fail_above
        ]
        if not result.conclusive:
            reasons.append("the model's gaps could not be measured")
    for reason in reasons:
        click.echo(wrap(f"Gate failed, {reason}."), err=True)
    if reasons or result.failed:
        sys.exit(1)


def _check_out(out: Path, file: Path) -> None:
    if out.suffix.casefold() not in (".html", ".htm") or out.resolve() == file.resolve():
        raise InputError(f"out must name an .html file, not {out}.")
    writable = os.path.isdir(out.parent) and os.access(out.parent, os.W_OK)
    if not writable or out.is_dir() or (out.exists() and not os.access(out, os.W_OK)):
        raise InputError(f"Cannot write {out}: it is read-only, or its folder is, or is missing.")


def _unused_parameters() -> list[str]:
    used = {*parameters_of(OwnTable), "seed"} - {"protocol"}
    tabular = {
        name
        for name, declared in declarations().items()
        if any(getattr(owner, "accepts_tables", False) for _, owner, _ in declared)
    }
    return [*AXES, *(name for name in declarations() if name not in used | tabular - {"protocol"})]


command = options.GridCommand(
    "audit",
    callback=_audit,
    help="Find which pipeline choice hurts which group in FILE, by how much, and how surely.\n\n"
    "\b\nfairbench audit loans.csv --target approved --favorable yes \\\n"
    "    --group age --privileged '>25' --out report.html",
    params=[
        click.Argument(["file"]),
        click.Option(["--out"], metavar="FILE", help="Write the report, one offline HTML page."),
        options.format_option("text", "json"),
        click.Option(
            ["--fail-above"], type=float, metavar="FRACTION",
            help="Exit with 1 if an observed finding is larger; 0.05 is 5 points.",
        ),
        click.Option(
            ["--classifier"], metavar="NAME",
            help="A classifier's name, or your own as module:object.  [default: logistic]",
        ),
        click.Option(
            ["--handler"], metavar="NAME",
            help="The repair of blanks.  [default: native if the classifier takes them, else mean]",
        ),
        options.switch("--stress", "With false, no stress test or other model.", default=True),
        *options.session_options(),
        *options.grid_options(without=_unused_parameters()),
    ],
)  # fmt: skip
