"""Running an audit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from fairbench.audit.attributes import Attribute
from fairbench.audit.examination import Examination, examine
from fairbench.audit.findings import Found, observed
from fairbench.audit.report import assemble
from fairbench.audit.request import Request
from fairbench.audit.result import Audit
from fairbench.audit.trying import other_pipelines, other_thresholds
from fairbench.core.draws import digest
from fairbench.core.options import Axis, given
from fairbench.core.parameters import UNSET
from fairbench.engine.session import Command, Session
from fairbench.tracking.autolog import without_autolog
from fairbench.tracking.runs import Files

_RESULT = "audit.json"


@without_autolog()
def audit(
    dataset: Axis,
    *,
    group: object = UNSET,
    privileged: object = UNSET,
    group_labels: object = UNSET,
    decision: object = UNSET,
    selected: object = UNSET,
    target: object = UNSET,
    favorable: object = UNSET,
    classifier: Axis = UNSET,
    handler: str | None = None,
    refit: bool = False,
    thresholds: str | None = None,
    adjust_for: str | None = None,
    require: str | Sequence[str] | None = None,
    min_size: int | None = None,
    alternatives: bool = True,
    stress: bool = True,
    track: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    keep_predictions: bool = False,
    progress: bool = True,
    **parameters: Any,
) -> Audit:
    """Find which group is harmed by decisions or a model, how surely, why, and what would help.

    >>> import pandas as pd
    >>> from fairbench.audit import audit
    >>> hired = [1] * 20 + [0] * 80 + [1] * 60 + [0] * 40
    >>> hires = pd.DataFrame({"sex": ["f"] * 100 + ["m"] * 100, "hired": hired})
    >>> result = audit(
    ...     hires, group="sex", decision="hired", selected=1, require="impact_ratio>=0.8",
    ...     track=False,
    ... )
    >>> result.findings[0].title, result.gate["verdict"]
    ('People with sex = f are selected less often', 'fails')

    Args:
        dataset: A file, a data frame or a built-in table.
        group: The group columns. Several are audited one by one and as an intersection.
        privileged: Whom the others are compared with; by default the best-off group.
        group_labels: Names for codes, as `{5: "White"}`, or such a dictionary for each column.
        decision, selected: A column of decisions or scores, and its good value, list or
            threshold. `selected` also names a fitted model's good answer, if it is not `favorable`.
        target, favorable: The column of true outcomes, and the good one.
        classifier: A fitted model, or its file, is audited as it is. A name or an unfitted
            estimator is trained on the table. The default is a logistic stand-in.
        handler: The repair of the table's blanks and any further step, as `knn+reweighing`.
        refit: Train a clone of a fitted model, and audit that.
        thresholds: Audit a threshold for each group, that equalizes `selection_rate` or `fnr`.
        adjust_for: The attribute for methods that use the group. By default it is the first or,
            for the alternatives, that of the first finding.
        require: Requirements on every group, as `impact_ratio>=0.8` or `fnr_gap<=0.05`.
        min_size: A group of fewer people passes a requirement that it is too small to decide.
        alternatives: With False, nothing else is tried.
        stress: With False, no stress test or other model is tried.
        track, jobs, scheduler, force, keep_predictions, progress: As for `fairbench.run`.
        parameters: `seed`, `cutoff`, `per_group`, and any of the table or the classifier, as
            `features`, `person` or `weight`.
    """
    options = {
        "group": group, "privileged": privileged, "group_labels": group_labels,
        "decision": decision, "selected": selected, "target": target, "favorable": favorable,
        "classifier": classifier, "handler": handler, "refit": refit or None,
        "thresholds": thresholds, "adjust_for": adjust_for, **parameters,
        "require": require or None, "min_size": min_size,
        "alternatives": None if alternatives else False, "stress": None if stress else False,
    }  # fmt: skip
    request = Request.of(dataset, given(options))
    table, subject = request.read()
    shown = request.shown({}, folders=False)
    key = digest(shown, table.fingerprint, table.sha256, table.notes, subject.identity)
    params = {"study": "audit", "dataset": table.source.label, "seed": request.seed}
    params |= {
        n: type(classifier).__name__ if v is None else v for n, v in shown.items() if n != "file"
    }
    with (
        Session(track, jobs, scheduler, force, keep_predictions, progress) as session,
        session.command("audit", f"audit of {table.source.label}", key, params, _RESULT) as command,
    ):
        if (earlier := command.earlier_result) and not earlier["failed"]:
            result = Audit.from_json(earlier, request)
        else:
            result = _audit(request, examine(table, subject), command)
        run_id = command.publish(partial(_report, result))
        return replace(result, run_id=run_id).with_commands(folders=True)


def _audit(request: Request, seen: Examination, command: Command) -> Audit:
    found = observed(seen)
    attribute = _adjusted_for(request, seen, found)
    options = request.options
    # Thresholds come after the pipeline, so no other pipeline could be compared with them.
    if not (options.get("alternatives", True) and seen.useful) or "thresholds" in options:
        return assemble(request, seen, found, attribute, [], [])
    pipelines, notes = other_pipelines(seen, request, attribute, command)
    tried = [*other_thresholds(seen, attribute, request.seed), *pipelines]
    return assemble(request, seen, found, attribute, tried, notes)


def _adjusted_for(request: Request, seen: Examination, found: Sequence[Found]) -> Attribute:
    """That of the first finding, unless the user or the audited pipeline has settled it."""
    if found and "adjust_for" not in request.options and not seen.subject.uses_group:
        return seen.groups[found[0].harm.group].attribute
    return seen.table.attribute(request.options.get("adjust_for"))


def _report(result: Audit, run_id: str) -> tuple[Mapping[str, float], Files]:
    result = replace(result, run_id=run_id).with_commands(folders=False)
    impacts = [each["impact_ratio"] for each in result.groups if each["impact_ratio"] is not None]
    metrics = {
        "observed_findings": len(result.observed),
        "largest_observed_finding": max((each.size for each in result.observed), default=0),
        **({"lowest_impact_ratio": min(impacts)} if impacts else {}),
    }
    return metrics, {
        _RESULT: result.json(),
        "report.html": result.html(),
        "summary.txt": f"{result!r}\n",
    }
