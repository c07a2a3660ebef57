"""`fairbench leaderboard`."""

import os
from typing import Any

import click

from fairbench.catalog import declarations
from fairbench.cli import options
from fairbench.core.draws import digest
from fairbench.core.options import flag
from fairbench.core.parts import KINDS
from fairbench.leaderboard import Leaderboard, stored_records
from fairbench.leaderboard.measures import RANKS
from fairbench.leaderboard.outputs import FORMATS, Outputs
from fairbench.leaderboard.question import ACCURACY_MARGIN, COLUMNS, ask
from fairbench.metrics.rates import RATES


def _leaderboard(
    format: str | None, out: str, figure: str, bundle: str, experiment: str | None, **values: Any
) -> None:
    outputs = Outputs.checked(format, out, figure, bundle)
    question = ask(**options.given(values))

    from fairbench.engine.session import Session
    from fairbench.tracking.store import Store

    records = stored_records(Store(write=False), question, experiment)
    board = Leaderboard(records, question, outputs.format)
    files = board.write(outputs)
    text = files[outputs.out] if outputs.out else board.render(outputs.format)
    if not outputs.out:
        click.echo(text, nl=False)
    for path in filter(None, (outputs.out, outputs.figure, outputs.bundle)):
        click.echo(f"Wrote {os.path.abspath(path)}", err=True)
    if os.environ.get("MLFLOW_RUN_ID"):
        logged = outputs.artifacts(text, files) | {"summary.txt": board.summary}
        asked = question.options()
        key = digest("leaderboard", asked)
        with Session() as session, session.command("leaderboard", "leaderboard", key, asked) as run:
            run.publish(lambda _: ({}, logged))


command = click.Command(
    "leaderboard",
    callback=_leaderboard,
    help="Rank the methods in the store; nothing is trained.\n\n"
    "Each setting (data, disparity, attack, protocol, control, seed, …) has a table of its own, "
    "and those that differ in data or disparity alone are pooled. Any parameter of `fairbench run` "
    "is a filter too, as in --rate-unprivileged 0.4 or --protocol thesis.",
    params=[
        *(
            click.Option([f"--{kind}"], metavar="NAMES", help=f"Only runs with this {kind}.")
            for kind in KINDS
        ),
        click.Option(
            ["--by"],
            metavar="NAMES",
            help="What to rank: handler, classifier, both (handler,classifier), another axis or a "
            "parameter.  [default: handler, or classifier if no run has a handler]",
        ),
        click.Option(
            ["--metric"],
            metavar="NAMES",
            help=f"Whose gap: {', '.join(RATES)}; clean/RATE is without the attack. Or any logged "
            "metric, as equalized_odds, auc, f1 or imputation/rmse. Of several, the first is "
            "ranked and the others are shown.  [default: the study's first rate]",
        ),
        click.Option(
            ["--rank"],
            metavar="|".join(RANKS),
            help="Rank by the size of the induced gap or of the gap that is left, by how much the "
            "gap grew, or by the metric itself.  "
            "[default: induced for repairs, gap for interventions and defenses]",
        ),
        click.Option(
            ["--against"],
            metavar="NAME",
            help="Test this method against each other one, correcting for those tests only.",
        ),
        click.Option(
            ["--accuracy-margin"],
            type=float,
            metavar="FRACTION",
            help="A method that is clearly this much less accurate than the best cannot lead.  "
            f"[default: {ACCURACY_MARGIN}]",
        ),
        options.switch("--pooled", "Show a table only pooled, where it is pooled."),
        click.Option(
            ["--columns"],
            metavar="|".join(COLUMNS),
            help="How to break a pooled ranking down.  [default: dataset, if there are several]",
        ),
        click.Option(
            ["--names"],
            metavar="OLD=NEW,…",
            help="Your own names for methods, data sets, scenarios and metrics.",
        ),
        click.Option(
            ["--experiment"], metavar="NAME", help="Only runs of this MLflow experiment, or ID."
        ),
        options.switch("--older-versions", "Rank earlier versions of a component too."),
        click.Option(
            ["--format"],
            metavar="|".join(FORMATS),
            help="[default: by the ending of --out, or else markdown]",
        ),
        click.Option(["--out"], metavar="FILE", help="Write the tables here, not to stdout."),
        click.Option(["--figure"], metavar="FILE", help="Write the figures, as .pdf or .png."),
        click.Option(
            ["--bundle"],
            metavar="DIR",
            help="Write every format, the figures, per-repeat results, versions, citations and "
            "a suite that runs it all again.",
        ),
        *(click.Option([flag(name)], hidden=True) for name in declarations()),
    ],
)
