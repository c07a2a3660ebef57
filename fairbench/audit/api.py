"""Running an audit."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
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
from fairbench.core.data import Data
from fairbench.core.errors import InputError, RunError
from fairbench.core.parameters import parameters_of
from fairbench.core.results import nothing_new
from fairbench.core.task import Design, Task
from fairbench.core.wording import counted, points
from fairbench.datasets.reading.association import giveaway_notes
from fairbench.datasets.tabular import Tabular
from fairbench.engine.catalog import AXES
from fairbench.engine.grid import expand
from fairbench.engine.plan import Plan
from fairbench.engine.session import Session
from fairbench.handlers import HANDLERS

FEWEST_IN_GROUP = 2 * FOLDS


def audit(
    dataset: object,
    *,
    classifier: object = "logistic",
    handler: str | None = None,
    stress: bool = True,
    track: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    keep_predictions: bool = False,
    progress: bool = True,
    **options: Any,
) -> Audit:
    """Audit `classifier` on a file, a data frame or a built-in table.

    `handler` names the repair of the table's blanks, and `options` are `target`, `favorable`,
    `group`, `privileged`, `seed`, and any other parameter of the data set or the classifier.
    """
    task = _audited_task(dataset, classifier, handler, options)
    table = task.dataset
    assert isinstance(table, Tabular)
    data = table.load()
    rows, chosen = data.rows, table.choices()
    names = Names(rows.schema, str(chosen["target"]).strip(), str(chosen["group"]).strip())
    for privileged in (False, True):
        if (size := (rows.privileged == privileged).sum()) < FEWEST_IN_GROUP:
            raise InputError(
                f"Only {counted(size, 'row')} {'has' if size == 1 else 'have'} "
                f"{names.side(privileged)}; an audit needs at least {FEWEST_IN_GROUP} on each side."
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

    with (
        Session(track, jobs, scheduler, force, keep_predictions, progress) as session,
        session.parent(
            "audit", f"audit of {table.label}", plan.key, runs[0].record("finished").params
        ) as parent,
    ):
        records = session.measure(plan, parent, runs)
        if not records[0].measured:
            given = joined([column.name for column in rows.schema.columns], most=30)
            raise RunError(
                f"The audited pipeline failed: {records[0].reason} It was given the columns "
                f"{given}; features can name others."
            )
        audited, *tried = map(Outcome.of, wanted, records)
        result = _assemble(Evidence(rows, names, profile, audited, tried), data)
        if parent is None:
            return result
        if nothing_new(records) and _says_the_same(parent.reuse("audit.json"), result):
            return replace(result, run_id=parent.run_id)
        result = replace(result, run_id=parent.start())
        metrics = {
            "observed_findings": len(result.observed),
            "largest_observed_finding": max((each.size for each in result.observed), default=0),
        }
        parent.log(metrics, {"audit.json": result.json(), "report.html": result.html()})
        return result


def _says_the_same(stored: Mapping[str, Any] | None, result: Audit) -> bool:
    """An earlier release may have drawn other findings from the same tasks."""
    now = json.loads(result.json())
    return stored is not None and all(stored.get(n) == now[n] for n in ("findings", "data"))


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
    if HANDLERS.get(handler).label == "native" and not takes_blanks:
        raise InputError(f"native leaves blanks, which {task.classifier.label} cannot take.")
    reference = handler.strip().casefold() if ":" not in handler else handler
    return replace(task, design=replace(task.design, reference=reference))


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
