"""Running the trials: thresholds here, and all that must be trained as stored tasks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from fairbench.audit import thresholds
from fairbench.audit.attributes import Attribute
from fairbench.audit.counting import Partition, changes
from fairbench.audit.estimates import Rates
from fairbench.audit.examination import Examination
from fairbench.audit.pipeline import pipeline_task
from fairbench.audit.request import Request
from fairbench.audit.study import AuditStudy, Sample, changes_of
from fairbench.audit.table import hash_of
from fairbench.audit.training_data import labelled_sample, training_data
from fairbench.audit.trials import Trial, Trials, untried_repairs
from fairbench.audit.words import people
from fairbench.core.errors import InputError
from fairbench.core.results import Record
from fairbench.engine.plan import Plan
from fairbench.engine.session import Command

MOST_ROWS, _MOST_ROWS_IF_WIDE, _WIDE_FROM = 25_000, 12_000, 20
_FEWEST_PEOPLE = 50


@dataclass(frozen=True, eq=False)
class Tried:
    trial: Trial
    uses_group: bool
    problem: str | None = None
    failed: bool = False
    change: Rates | None = None  # in every group's rates, from the audited ones
    induced: Rates | None = None  # the same from the control's, which is a fitted model's clone


def other_thresholds(seen: Examination, attribute: Attribute, seed: int) -> Iterator[Tried]:
    table, now = seen.table, seen.subject.decisions
    if now.score is None:
        return
    for rate in list(thresholds.EQUALIZED)[: 2 if table.outcome else 1]:
        after = thresholds.Thresholded(seen.subject, table, attribute, rate, seed).decisions
        change = changes(
            table.cases, seen.groups.partitions, after.without_scores(), now.without_scores()
        )
        options = {"thresholds": rate, **_adjusting(seen, attribute)}
        trial = Trial("training", thresholds.title(rate), options)
        yield Tried(trial, uses_group=True, change=change, induced=change)


def _adjusting(seen: Examination, attribute: Attribute) -> dict[str, str]:
    return {"adjust_for": attribute.name} if seen.groups.attributes[1:] else {}


def other_pipelines(
    seen: Examination, request: Request, attribute: Attribute, command: Command
) -> tuple[list[Tried], list[str]]:
    """With notes on what was left out."""
    table, is_fitted = seen.table, seen.subject.kind == "fitted"
    if seen.subject.kind == "decisions" or not (table.outcome and table.features):
        return [], []
    is_wide = len(table.features.columns) >= _WIDE_FROM
    rows = labelled_sample(table.cases, _MOST_ROWS_IF_WIDE if is_wide else MOST_ROWS)
    if table.cases.people(rows) < _FEWEST_PEOPLE:
        return [], [
            f"No other pipeline was tried: that needs {_FEWEST_PEOPLE} people with a label."
        ]
    try:
        audited = pipeline_task(request.source, request.pipeline)
    except InputError as error:
        return [], [
            f"No other pipeline was tried, since the model cannot be trained again: {error}"
        ]
    data = training_data(table, rows, attribute, audited.classifier).data
    sample = Sample(
        table.cases.take(rows),
        [Partition(codes[rows], size) for codes, size in seen.groups.partitions],
        seen.subject.decisions.take(rows) if is_fitted else None,
    )
    sizes = [each.size for each in sample.partitions], seen.subject.identity if is_fitted else None
    study = AuditStudy(hash_of(sizes, [each.codes for each in sample.partitions]), sample, audited)

    choices = Trials(audited, request.pipeline.get("handler"), data.rows)
    trials = [Trial("training", "training it again on this table"), *choices.other_choices()]
    if request.stress:
        lower = people(seen.groups[seen.groups.sides[attribute][0]].condition)
        trials += [*choices.other_models(), *choices.stress_tests(lower)]
    tasks = (
        trial.stressed(pipeline_task(request.source, request.pipeline_with(trial.options)))
        for trial in trials
    )
    plan = Plan(study, {}, data={audited.dataset: data})
    runs = plan.add(replace(task, study=study) for task in tasks)
    control, *records = command.measure(plan, runs, optional=True)
    if not control.measured:  # and then every trial has failed with it
        return [_tried(trials[0], control, None)], []

    clone = changes_of(control) if is_fitted else None
    tried = [
        _tried(trial, record, clone) for trial, record in zip(trials[1:], records, strict=True)
    ]
    if clone:
        tried.insert(0, _tried(trials[0], control, None))
    tried = [_as_options(each, seen, request, attribute) for each in tried]
    notes = [f"{name} was not tried: {why}." for name, why in untried_repairs(data.rows).items()]
    notes = notes if data.rows.has_missing else []
    if len(rows) < len(labelled_sample(table.cases)):
        notes.append(
            f"Other pipelines were tried on a sample of {len(rows):,} rows; their rates are the "
            "audited ones plus the change there. All else uses every row."
        )
    return tried, notes


def _tried(trial: Trial, record: Record, clone: Rates | None) -> Tried:
    uses_group = record.uses_group or bool(record.task and record.task.reference.uses_group)
    if problem := record.reason or record.flags.get("collapsed"):
        return Tried(trial, uses_group, problem, failed=record.status == "failed")
    induced = change = changes_of(record)
    if clone:
        change = {rate: induced[rate].plus(clone[rate]) for rate in clone}
    return Tried(trial, uses_group, change=change, induced=induced)


def _as_options(tried: Tried, seen: Examination, request: Request, attribute: Attribute) -> Tried:
    """With all that it takes to audit the same pipeline on the same columns."""
    own = tried.trial.options
    options: Mapping[str, Any] = request.changes_for(own)
    if request.model and "classifier" in own:
        options = {
            **options,
            "features": seen.table.inputs,
            "refit": None,
            "selected": None,
        }
    elif seen.subject.kind == "fitted":
        options = {**options, "refit": True, "selected": None}
    if tried.uses_group:
        options = {**options, **_adjusting(seen, attribute)}
    changed = {n: v for n, v in options.items() if v is not None or n in request.options}
    return replace(tried, trial=replace(tried.trial, options=changed))
