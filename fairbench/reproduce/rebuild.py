"""Running a table's suite, and finding each cell's value in the results."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fairbench.api import run_plan
from fairbench.core.errors import InputError
from fairbench.core.extras import MissingExtraError
from fairbench.core.results import Record
from fairbench.datasets.raw import MissingFileError, raw_folder
from fairbench.engine.plan import Plan
from fairbench.engine.session import Session
from fairbench.engine.suite import plan_run
from fairbench.reproduce.tables import Cell, Source, Table
from fairbench.reproduce.verdicts import AGREES, NOT_COMPARABLE, Judged, verdict

log = logging.getLogger(__name__)


@dataclass
class _Outcome:
    """What one run of a suite gave."""

    records: Sequence[Record] = ()
    metrics: Mapping[str, float] = field(default_factory=dict)  # of its conclusion, or its data
    not_run: str | None = None
    not_comparable: list[str] = field(default_factory=list)


def rebuild(table: Table, session: Session, scale: str = "laptop") -> list[Judged]:
    """Every cell of `table`, judged."""
    log.info("Rebuilding table %s.", table.number)
    outcomes = []
    for run in table.runs:
        sources = {cell.source.source for cell in table.cells if _holds(run, cell.source.run)}
        outcomes.append(_outcome(table, run, scale, session if sources - {"data"} else None))
    left_out = f"It needs a scale above {scale}." if scale in table.reduced else None

    def outcomes_of(cell: Cell) -> list[_Outcome]:
        pairs = zip(table.runs, outcomes, strict=True)
        return [outcome for run, outcome in pairs if _holds(run, cell.source.run)]

    return [_judge(table.number, cell, outcomes_of(cell), left_out) for cell in table.cells]


def _holds(values: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
    return all(values.get(name) == value for name, value in wanted.items())


def _outcome(table: Table, run: Mapping[str, Any], scale: str, session: Session | None) -> _Outcome:
    """Run the grid or, with no session, only load its data."""
    reduction = table.reduced.get(scale, {})
    if reduction is None:
        return _Outcome()
    options = {**run, **({"scale": scale} if table.reduced else {}), **reduction}
    reasons = [f"Run at scale={scale}, below the thesis's."] if scale in table.reduced else []
    try:
        plan, other_data = _plan(table, options)
    except (MissingFileError, MissingExtraError) as absent:
        return _Outcome(not_run=str(absent))
    reasons = [*other_data, *reasons]
    if session is None:
        return _Outcome((), {"rows": len(next(iter(plan.data.values())).rows)}, None, reasons)
    results = run_plan(plan, session)
    return _Outcome(results.records, results.conclusion.metrics, None, reasons)


def _plan(table: Table, options: Mapping[str, Any]) -> tuple[Plan, list[str]]:
    """The plan, and why it is not comparable if a stand-in had to take its data's place."""
    try:
        return plan_run(options), []
    except MissingFileError:
        stand_in = table.stand_ins.get(str(options.get("dataset")))
        if stand_in is None or not (path := raw_folder() / stand_in.file).is_file():
            raise
    plan = plan_run({**options, "dataset": str(path), **stand_in.options})
    return plan, [stand_in.why_not_comparable]


def _find(source: Source, outcomes: Sequence[_Outcome]) -> tuple[_Outcome, Record | None] | None:
    """The one run, and the one task, of a cell. A control counts only if no other task fits."""
    found: list[tuple[_Outcome, Record | None]]
    if source.source == "task":
        fitting = {
            record.key: (outcome, record)
            for outcome in outcomes
            for record in outcome.records
            if _holds(record.params, source.task)
        }
        found = [each for each in fitting.values() if not each[1].is_control]
        found = found or list(fitting.values())
    else:
        found = [(outcome, None) for outcome in outcomes if source.metric in outcome.metrics]
    if len(found) > 1:
        raise InputError(f"{len(found)} results fit {_described(source)}; a cell needs just one.")
    return found[0] if found else None


def _described(source: Source) -> str:
    return f"{source.metric} of {dict(source.run) | dict(source.task)}"


def _judge(table: str, cell: Cell, outcomes: Sequence[_Outcome], left_out: str | None) -> Judged:
    source = cell.source

    def absent(reason: str, *, failed: bool = False) -> Judged:
        return Judged(table, cell, NOT_COMPARABLE, cause=f"Not run. {reason}", failed=failed)

    if not (place := _find(source, outcomes)):
        if any(r.status == "failed" for outcome in outcomes for r in outcome.records):
            return absent("A task that it needs failed.", failed=True)
        if reason := next((each.not_run for each in outcomes if each.not_run), left_out):
            return absent(reason)
        raise InputError(f"No run of table {table} gives {_described(source)}.")
    outcome, record = place
    if record and not record.measured:
        return absent(
            f"Its task {record.status}: {record.reason}", failed=record.status == "failed"
        )
    metrics = record.metrics if record else outcome.metrics
    if source.metric not in metrics:
        reason = record.undefined.get(source.metric) if record else None
        return absent(f"{source.metric} is undefined: {reason or 'the run did not give it'}.")

    factor = source.factor * (100 if source.percent else 1)
    ours = factor * metrics[source.metric]
    ours = abs(ours) if source.absolute else ours
    sd = metrics.get(f"{source.metric}_sd")
    reasons = [*outcome.not_comparable, *filter(None, [source.not_comparable])]
    signed = source.signed and not source.absolute
    found = verdict(cell.printed, ours, percent=source.percent, signed=signed)
    found = NOT_COMPARABLE if reasons else found
    if found != AGREES and source.cause:
        reasons.append(source.cause)
    return Judged(
        table, cell, found, ours, _interval(source, factor, metrics, record),
        sd=None if sd is None else abs(factor) * sd,
        cause=" ".join(reasons) or None,
        run_id=record.run_id if record else None,
    )  # fmt: skip


def _interval(
    source: Source, factor: float, metrics: Mapping[str, float], record: Record | None
) -> tuple[float, float] | None:
    name = source.metric
    if f"{name}_low" in metrics:
        ends = metrics[f"{name}_low"], metrics[f"{name}_high"]
    elif not record or not (ends := record.details().get("intervals", {}).get(name)):
        return None
    low, high = sorted(factor * end for end in ends)
    if source.absolute:
        return max(low, -high, 0.0), max(-low, high)
    return low, high
