"""From an examination and its trials to the result."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from fairbench.audit import verdict
from fairbench.audit.alternatives import Judge, choices, with_best
from fairbench.audit.attributes import Attribute
from fairbench.audit.examination import Examination
from fairbench.audit.finding import Finding
from fairbench.audit.findings import MOST_FINDINGS, Found, most_important
from fairbench.audit.gate import judge
from fairbench.audit.group_table import group_table
from fairbench.audit.groups import EVERYONE
from fairbench.audit.harms import Harm
from fairbench.audit.leaks import leak_warnings
from fairbench.audit.pipeline import pipeline_task
from fairbench.audit.profile import data_tables, maybe_codes
from fairbench.audit.request import Request
from fairbench.audit.result import Audit
from fairbench.audit.tables import pipeline_tables
from fairbench.audit.trial_findings import repair_finding, what_ifs
from fairbench.audit.trying import Tried
from fairbench.audit.words import joined
from fairbench.core.wording import counted


def assemble(
    request: Request, seen: Examination, found: Sequence[Found], attribute: Attribute,
    tried: Sequence[Tried], notes: Sequence[str],
) -> Audit:  # fmt: skip
    """`attribute` is the one that the trials adjust for."""
    findings = _findings(request, seen, found, attribute, tried)
    groups, gate = group_table(seen), None
    if request.requirements:
        min_size = int(request.options.get("min_size", 0))
        gate = judge(request.requirements, seen.groups, seen.rates, min_size, seen.useful)
    lower, upper = seen.groups.sides[attribute]
    detectable = seen.harms.detectable(lower, upper)
    sides = Harm("selection_rate", lower, upper, seen.rates["selection_rate"].gap(lower, upper), 0)
    names = [seen.groups[each].condition for each in (upper, lower)]
    return Audit(
        subject=_subject(seen, attribute),
        verdict=verdict.verdict(findings, groups, gate, seen.useful),
        summary=verdict.summary(findings, detectable, names, seen.useful),
        warnings=_warnings(request, seen, tried),
        groups=groups,
        findings=findings,
        alternatives=Judge.of(seen, found[0].harm if found else sides).each(choices(tried)),
        gate=gate,
        detectable=detectable,
        data=data_tables(seen, attribute),
        pipeline=pipeline_tables(seen, tried, attribute),
        notes=[*_notes(seen), *notes],
        conclusive=seen.useful,
        failed=any(each.failed for each in tried),
        request=request,
    )


def _findings(
    request: Request, seen: Examination, found: Sequence[Found], attribute: Attribute,
    tried: Sequence[Tried],
) -> list[Finding]:  # fmt: skip
    if request.kind == "trained" and seen.table.with_blanks:
        repair = pipeline_task(request.source, request.pipeline).design.reference
        found = most_important(seen, [*found, *repair_finding(seen, found, tried, repair)])
    observed = [
        each.finding
        if each.finding.alternative
        else with_best(each.finding, Judge.of(seen, each.harm).each(choices(tried)))
        for each in found
    ]
    return [*observed, *what_ifs(seen, tried, attribute)][:MOST_FINDINGS]


def _subject(seen: Examination, attribute: Attribute) -> dict[str, Any]:
    table, groups = seen.table, seen.groups
    lower, upper = groups.sides[attribute]
    learned = [column.name for column in table.features.columns] if table.features else []
    return {
        "dataset": table.source.label,
        "rows": len(table),
        "people": int(groups.sizes[EVERYONE]),
        "features": table.model_columns or learned,
        "favorable": table.outcome and table.outcome.words,
        "privileged": groups[upper].condition,
        "unprivileged": groups[lower].condition,
        "model": seen.subject.description,
        "kind": seen.subject.kind,
        "attributes": [each.name for each in groups.attributes],
        "date": datetime.now(UTC).date().isoformat(),
        "sha256": table.sha256 or table.fingerprint,
        "hashed": "file" if table.sha256 else "rows as read",
    }


def _warnings(request: Request, seen: Examination, tried: Sequence[Tried]) -> list[str]:
    kind = seen.subject.kind
    warnings = [] if kind == "decisions" else leak_warnings(seen.table)
    if request.model and kind != "fitted" and not request.options.get("refit"):
        options = joined(sorted(request.pipeline.keys() - {"classifier", "seed"}))
        warnings.append(
            f"Your model is fitted, but {options} acts in training, so a clone was audited."
        )
    if not seen.useful:
        warnings.append(
            "The model is of no use here: it gives nearly everyone one answer, and so looks fair. "
            "Try another classifier or cutoff."
        )
    elif seen.rates["balanced_accuracy"].of(EVERYONE).high < 0.5:
        warnings.append(
            "Those selected have the favorable outcome less often than the others. Check that "
            "favorable and selected both name the answer that is good for the person."
        )
    elif kind != "decisions" and seen.rates["balanced_accuracy"].of(EVERYONE).low <= 0.5:
        warnings.append("The model is not shown to do better than chance, so its gaps say little.")
    if failures := [each.problem for each in tried if each.failed]:
        warnings.append(
            f"{counted(len(failures), 'side trial')} failed, the first with: {failures[0]}"
        )
    return warnings


def _notes(seen: Examination) -> list[str]:
    notes = [*seen.table.notes, *seen.subject.notes]
    if coded := [a.name for a in seen.groups.attributes if all(map(str.isdigit, a.labels))]:
        notes.append(f"group_labels can name the codes of {joined(coded)}.")
    if codes := maybe_codes(seen):
        notes.append(
            f"Numbers are read as amounts. If some are codes (perhaps {joined(codes, 'or', 8)}), "
            "name them with categorical."
        )
    if (
        seen.subject.kind == "decisions"
        and not seen.table.features
        and seen.harms.distinct("selection_rate")
    ):
        notes.append(
            "Name the columns behind the decisions as features, to see how much of a gap is left "
            "among people who are alike in them."
        )
    return notes
