"""`fairbench run`."""

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

import click

from fairbench.cli import options
from fairbench.core.errors import InputError
from fairbench.core.naming import task_names
from fairbench.core.results import Record
from fairbench.core.wording import counted
from fairbench.engine.plan import Plan
from fairbench.engine.suite import plan_run, read_suite
from fairbench.reports.text import csv_table, json_lines, printable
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
        click.echo(csv_table([record.row() for record in records]), nl=False)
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
    lines = [printable(names[run.key] + f": skipped, {run.skip}" * bool(run.skip)) for run in runs]
    trainings: dict[str, int] = {}
    for plan in plans:
        for run in plan.runs.values():
            if not run.skip:
                task, groups = run.task, plan.data[run.task.dataset].rows.schema.groups
                count = task.design.repeats * (len(groups) if task.design.per_group else 1)
                key = task.fit_key(run.data_hash)
                trainings[key] = max(count, trainings.get(key, 0))
    controls, skipped = sum(r.is_control for r in runs), sum(bool(r.skip) for r in runs)
    lines.append(
        f"{counted(len(runs), 'task')} ({counted(controls, 'control')}, {skipped:,} skipped) "
        f"need{'s' * (len(runs) == 1)} {counted(sum(trainings.values()), 'training')}."
    )
    return "\n".join(lines)


command = options.SectionedCommand(
    "run",
    callback=_run,
    help=f"Run STUDY: {', '.join(STUDIES)}.\n\n"
    "Any parameter below can be a comma list too. A study, a data set or a scale may change its "
    "default; --dry-run --format json shows the values in force.",
    params=[
        click.Argument(["study"], required=False),
        click.Option(["--suite"], metavar="FILE", help="Run the studies of this YAML file."),
        options.switch("--dry-run", "List the tasks and count the trainings; run nothing."),
        options.format_option("table", "json", "csv"),
        *options.session_options(),
        *options.grid_options(),
    ],
)
