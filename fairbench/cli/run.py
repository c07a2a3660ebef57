"""`fairbench run`."""

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

import click

from fairbench.catalog import AXES, built_in
from fairbench.cli import options
from fairbench.core.errors import InputError
from fairbench.core.naming import task_names
from fairbench.core.parameters import parameters_of
from fairbench.core.parts import describe
from fairbench.core.results import Record
from fairbench.core.wording import counted, first_few, printable, short
from fairbench.engine.grid import expand
from fairbench.engine.plan import Plan
from fairbench.engine.suite import plan_run, read_suite
from fairbench.reports.text import WIDTH, csv_table, json_lines, records_csv
from fairbench.studies import STUDIES


def _run(study: str | None, suite: str | None, dry_run: bool, format: str, **values: Any) -> None:
    settings, given = options.session_settings(values), options.given(values)
    if bool(study) == bool(suite):
        raise InputError(f"Give either a study ({', '.join(STUDIES)}) or --suite FILE.")
    runs = read_suite(suite) if suite else [{"study": study}]
    with redirect_stdout(sys.stderr):
        plans = [plan_run(run | given) for run in runs]
    if dry_run:
        click.echo(_describe(plans, format))
        return

    from fairbench.api import run_plan
    from fairbench.engine.session import Session

    with redirect_stdout(sys.stderr), Session(**settings) as session:
        grids = [run_plan(plan, session) for plan in plans]
    first: dict[str, Record] = {}
    for record in (each for grid in grids for each in grid.records):
        first.setdefault(record.key, record)
    records = list(first.values())
    if format == "json":
        run_ids = {record.key: record.run_id for record in records}
        for piece in json_lines(_as_json(record, run_ids) for record in records):
            click.echo(piece, nl=False)
    elif format == "csv":
        click.echo(records_csv(records), nl=False)
    else:
        click.echo("\n\n".join(map(repr, grids)))
    if settings["track"]:
        new = sum(record.status == "finished" for record in records)
        old = sum(record.status == "cached" for record in records)
        click.echo(
            f"\n{counted(new, 'run')} written to {session.store.name}, and {old:,} "
            f"{'was' if old == 1 else 'were'} there already. `fairbench ui` shows them.",
            err=True,
        )
    if any(grid.failed for grid in grids):
        sys.exit(1)


def _as_json(record: Record, run_ids: Mapping[str, str | None]) -> dict[str, Any]:
    return {
        "run_id": record.run_id,
        "status": record.status,
        "is_control": record.is_control,
        "params": record.params,
        "metrics": dict(record.metrics),
        "control_run_id": run_ids.get(record.control_key or ""),
        "uses_group": record.uses_group,
        **{n: getattr(record, n) for n in ("reason", "undefined", "flags", "labels", "notes")},
    }


def _describe(plans: Sequence[Plan], format: str) -> str:
    """What the plans would run, and how many trainings that takes."""
    runs = list({key: run for plan in plans for key, run in plan.runs.items()}.values())
    records = [run.record("skipped" if run.skip else "finished", run.skip) for run in runs]
    planned: list[dict[str, Any]] = [
        {
            "run_id": None,
            "status": "skipped" if record.reason else "planned",
            "is_control": record.is_control,
            "params": record.params,
            "metrics": {},
            "reason": record.reason,
        }
        for record in records
    ]
    if format == "json":
        return json.dumps(planned)
    if format == "csv":
        return csv_table(
            [
                each["params"] | {k: each[k] for k in ("is_control", "status", "reason")}
                for each in planned
            ]
        )
    names = task_names(records, whole=True)
    lines = [
        printable(names[run.key] + (f": skipped, {run.skip}" if run.skip else "")) for run in runs
    ]
    trainings: dict[str, int] = {}
    for plan in plans:
        for run in plan.runs.values():
            if not run.skip:
                task, groups = run.task, plan.data[run.task.dataset].rows.schema.groups
                fits = task.design.repeats + 2 * task.pairs
                count = fits * (len(groups) if task.design.per_group else 1)
                key = run.stages.fit
                trainings[key] = max(count, trainings.get(key, 0))
    controls, skipped = sum(r.is_control for r in runs), sum(bool(r.skip) for r in runs)
    lines.append(
        f"{counted(len(runs), 'task')} ({counted(controls, 'control')}, {skipped:,} skipped) "
        f"{'needs' if len(runs) == 1 else 'need'} {counted(sum(trainings.values()), 'training')}."
    )
    return "\n".join(lines)


class _Run(options.GridCommand):
    """After a study's name, the help is that study's."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["study"] = built_in("study", args[0].casefold()) if args else None
        return super().parse_args(ctx, args)

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        study = ctx.meta.get("study")
        formatter.width = WIDTH
        formatter.write_paragraph()
        formatter.write_text(
            f"{study.name}: {study.__doc__} Defaults stand in [brackets]. A data set, scale or "
            "protocol may change them; --dry-run --format json shows the values in force."
            if study
            else self.help or ""
        )

    def explained(self, ctx: click.Context) -> dict[str, Any]:
        if not (study := ctx.meta.get("study")):
            return super().explained(ctx)
        tasks = [describe(task)[0] for task in expand(study.name, {})]
        defaults = {}
        for name in (*AXES, *study.main_options, *parameters_of(type(study)), *options.COMMON):
            values = dict.fromkeys(short(params[name]) for params in tasks if name in params)
            defaults[name] = first_few(list(values), 5, ",") or None
        return defaults


command = _Run(
    "run",
    callback=_run,
    help=f"Run STUDY: {', '.join(STUDIES)}. `fairbench run STUDY --help` shows its own options.",
    params=[
        click.Argument(["study"], required=False),
        click.Option(["--suite"], metavar="FILE", help="Run the studies of this YAML file."),
        click.Option(
            ["--metric"],
            metavar="NAMES",
            help="More metrics to give gaps for: module:function, or names from sklearn.metrics.",
        ),
        options.switch("--dry-run", "List the tasks and count the trainings; run nothing."),
        options.format_option("table", "json", "csv"),
        *options.session_options(),
        *options.grid_options(),
    ],
)
