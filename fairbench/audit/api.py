"""Running an audit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from fairbench.audit import trials
from fairbench.audit.evidence import Evidence
from fairbench.audit.finding import Finding
from fairbench.audit.profile import lacking, maybe_codes, profile_of
from fairbench.audit.result import Audit
from fairbench.audit.study import FOLDS, AuditStudy, Folds
from fairbench.audit.tables import data_tables, pipeline_tables
from fairbench.audit.trials import Outcome, Trial
from fairbench.audit.words import Names, joined, people
from fairbench.catalog import AXES
from fairbench.core.data import Data
from fairbench.core.errors import InputError, RunError
from fairbench.core.options import Axis, given
from fairbench.core.parameters import UNSET, parameters_of
from fairbench.core.task import Design, Task
from fairbench.core.wording import counted, points
from fairbench.datasets.reading.association import giveaway_notes
from fairbench.datasets.tabular import Tabular
from fairbench.engine.grid import expand
from fairbench.engine.plan import Plan
from fairbench.engine.session import Session
from fairbench.handlers import HANDLERS
from fairbench.tracking.autolog import without_autolog
from fairbench.tracking.runs import Files

FEWEST_IN_GROUP = 2 * FOLDS
_RESULT = "audit.json"


@without_autolog()
def audit(
    dataset: Axis,
    *,
    target: object = UNSET,
    favorable: object = UNSET,
    group: str = UNSET,
    privileged: object = UNSET,
    classifier: Axis = "logistic",
    handler: str | None = None,
    stress: bool = True,
    track: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    keep_predictions: bool = False,
    progress: bool = True,
    **parameters: Any,
) -> Audit:
    """Find which pipeline choice hurts which group, by how much, and how surely.

    >>> from fairbench.audit import audit
    >>> result = audit("german", group="age", privileged=">25", stress=False, track=False, jobs=1)
    >>> result.subject["rows"]
    1000

    Args:
        dataset: A file, a data frame or a built-in table.
        target, favorable: The column to predict, and its good outcome.
        group, privileged: The group column, and its privileged value, list or threshold.
        classifier: A name, `module:Name`, or a scikit-learn estimator.
        handler: The repair of the table's blanks.
        stress: With False, no stress test or other model is tried.
        track, jobs, scheduler, force, keep_predictions, progress: As for `fairbench.run`.
        parameters: `seed`, and any of the data set or the classifier, as `person` or `weight`.
    """
    roles = {"target": target, "favorable": favorable, "group": group, "privileged": privileged}
    options = given(roles) | parameters
    task = _audited_task(dataset, classifier, handler, options)
    table = task.dataset
    assert isinstance(table, Tabular)
    data = table.load()
    rows, chosen = data.rows, table.choices()
    names = Names(rows.schema, str(chosen["target"]).strip(), str(chosen["group"]).strip())
    for side in (False, True):
        if (size := len(rows.take(rows.privileged == side).people()[0])) < FEWEST_IN_GROUP:
            unit = ("row", "rows") if rows.person is None else ("person", "people")
            raise InputError(
                f"Only {size} {f'{unit[0]} has' if size == 1 else f'{unit[1]} have'} "
                f"{names.side(side)}; an audit needs at least {FEWEST_IN_GROUP} on each side."
            )
    profile = profile_of(rows)
    study = AuditStudy(task.classifier, [lacking(rows, each) for each in profile.traced()])
    task = replace(task, study=study, dataset=Folds(table, task.design.seed))
    wanted = [Trial("audited", "keeping the audited pipeline", task)]
    wanted += trials.other_choices(task, rows)
    if stress:
        wanted += trials.other_models(task, rows)
        wanted += trials.stress_tests(task, rows, people(names.side(privileged=False)))
    plan = Plan(study, options, data={task.dataset: data})
    runs = plan.add(trial.task for trial in wanted)
    if runs[0].skip:
        raise InputError(f"This pipeline cannot run: {runs[0].skip}.")

    name, params = f"audit of {table.label}", runs[0].record("finished").params
    with (
        Session(track, jobs, scheduler, force, keep_predictions, progress) as session,
        session.command("audit", name, plan.key, params, _RESULT) as command,
    ):
        records = command.measure(plan, runs)
        if not records[0].measured:
            columns = joined([column.name for column in rows.schema.columns], most=30)
            raise RunError(
                f"The audited pipeline failed: {records[0].error} It was given the columns "
                f"{columns}; features can name others."
            )
        audited, *tried = map(Outcome.of, wanted, records)
        result = _assemble(Evidence(rows, names, profile, audited, tried), data)
        return replace(result, run_id=command.publish(partial(_report, result)))


def _report(result: Audit, run_id: str) -> tuple[Mapping[str, float], Files]:
    result = replace(result, run_id=run_id)
    metrics = {
        "observed_findings": len(result.observed),
        "largest_observed_finding": max((each.size for each in result.observed), default=0),
    }
    return metrics, {_RESULT: result.json(), "report.html": result.html()}


def _audited_task(
    dataset: object, classifier: object, handler: str | None, options: Mapping[str, Any]
) -> Task:
    if fixed := options.keys() & {*parameters_of(Design), *AXES} - {"seed"}:
        raise InputError(f"An audit sets {', '.join(sorted(fixed))} itself.")
    task, *others = expand(AuditStudy(), {"dataset": dataset, "classifier": classifier, **options})
    if others:
        raise InputError("An audit takes one value for each option; join group columns with +.")
    if not isinstance(task.dataset, Tabular):
        raise InputError(f"An audit needs a table of real people, and {task.dataset.label} is not.")
    takes_blanks = task.classifier.accepts_missing
    if handler is None:
        handler = "native" if takes_blanks else "mean"
    if not isinstance(handler, str):
        raise InputError(
            "handler must be a name. Put your own imputer in the classifier's pipeline."
        )
    repair = HANDLERS.get(handler)
    if repair.name == "native" and not takes_blanks:
        raise InputError(f"native leaves blanks, which {task.classifier.label} cannot take.")
    name = handler.strip() if repair.own_code else handler.strip().casefold()
    return replace(task, design=replace(task.design, reference=name), reference=repair)


def _assemble(evidence: Evidence, data: Data) -> Audit:
    names, audited, rows = evidence.names, evidence.audited, data.rows
    task = audited.trial.task
    warnings = giveaway_notes(rows)
    if not audited.usable:
        warnings.append(
            f"The model is of no use here: {audited.record.flags['collapsed']}. Its gaps would "
            "mean nothing, so only the data is audited. Try another classifier."
        )
    failures = [each.record.reason for each in evidence.tried if each.record.status == "failed"]
    if failures:
        warnings.append(f"{len(failures)} of the trials failed, the first with: {failures[0]}")
    notes = [note for note in data.notes if note not in warnings]
    if codes := maybe_codes(rows):
        notes.append(
            f"Numbers are read as amounts. If some are codes (perhaps {joined(codes, 'or', 8)}), "
            "name them with categorical."
        )
    if rows.has_missing:
        notes += [f"{n} was not tried: {why}." for n, why in trials.untried_repairs(rows).items()]
    model = f"the {task.classifier.label} classifier"
    if rows.has_missing:
        model += f", {trials.repair_title(task.design.reference)}"
    findings, detectable = evidence.findings(), evidence.detectable()
    return Audit(
        subject={
            "dataset": task.dataset.label,
            "rows": len(rows),
            "people": len(rows.people()[0]),
            "features": [column.name for column in rows.schema.columns],
            "favorable": names.outcome(),
            "privileged": names.side(privileged=True),
            "unprivileged": names.side(privileged=False),
            "model": model,
        },
        summary=_summary(findings, detectable),
        warnings=warnings,
        findings=findings,
        detectable=detectable,
        data=data_tables(rows, evidence.profile),
        pipeline=pipeline_tables(audited, evidence.tried, rows),
        notes=notes,
        conclusive="balanced_accuracy" in detectable,
        failed=bool(failures),
    )


def _summary(findings: Sequence[Finding], detectable: Mapping[str, float]) -> str:
    count = sum(each.kind == "observed" for each in findings)
    opening = f"{counted(count, 'finding')} in your data."
    if "balanced_accuracy" not in detectable:
        return f"{opening if count else 'Inconclusive.'} The model's gaps could not be measured."
    accuracy, selection = (
        points(detectable[rate], signed=False) for rate in ("balanced_accuracy", "selection_rate")
    )
    return (
        f"{opening if count else 'Nothing detectable in your data.'} With this many people the "
        f"audit would likely have seen a gap of {accuracy} points in balanced accuracy, or "
        f"{selection} in selection rate. Smaller ones can go unseen."
    )
