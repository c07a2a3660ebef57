"""What an audit returns. Rates and sizes are fractions."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from fairbench.audit.words import RATE_WORDS
from fairbench.core.wording import points
from fairbench.reports.text import wrap

HEADINGS = {"observed": "Observed in your data", "what_if": "What if (tried, not observed)"}


@dataclass(frozen=True)
class Alternative:
    """The choice that left the smallest gap. Gaps are privileged minus unprivileged."""

    name: str
    rate: str
    gap_before: float
    gap_after: float
    accuracy_before: float
    accuracy_after: float
    helps: bool


@dataclass(frozen=True)
class Finding:
    kind: str  # observed or what_if
    cause: str
    title: str
    evidence: str
    columns: tuple[str, ...]
    harmed: str
    harmed_side: str  # privileged or unprivileged
    rate: str
    size: float  # against the harmed group, as are the ends of its 95% interval
    low: float
    high: float
    alternative: Alternative | None

    @property
    def unit(self) -> str:
        return f"points of {RATE_WORDS[self.rate]}"

    @property
    def interval(self) -> str:
        low, high = (points(end, signed=False) for end in (self.low, self.high))
        return f"95% interval {low} to {high}"

    @property
    def advice(self) -> str:
        best = self.alternative
        if best is None:
            return "none that kept the model's accuracy."
        before, after = (points(abs(g), signed=False) for g in (best.gap_before, best.gap_after))
        turned = " the other way" if best.gap_before * best.gap_after < 0 else ""
        if not best.helps:
            return (
                f"{best.name}, which does not clearly help (gap of {before}, then {after}{turned})."
            )
        return (
            f"{best.name}. "
            f"The model's gap in {RATE_WORDS[best.rate]} goes from {before} to {after} points"
            f"{turned}, and its overall balanced accuracy from "
            f"{best.accuracy_before:.1%} to {best.accuracy_after:.1%}."
        )


@dataclass(frozen=True, repr=False)
class Audit:
    """Printing it gives the findings; `html()` gives the whole report."""

    subject: dict[str, Any]  # the table, the outcome, the groups and the pipeline
    summary: str
    warnings: list[str]
    findings: list[Finding]  # at most five, the observed ones first
    detectable: dict[str, float]  # the smallest gap in each rate that would likely be found
    data: dict[str, Any]
    pipeline: dict[str, Any]
    notes: list[str]
    conclusive: bool  # the audited model is of some use
    failed: bool  # some task failed
    run_id: str | None = None

    @property
    def observed(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind == "observed"]

    def json(self) -> str:
        return json.dumps(asdict(self), indent=1, allow_nan=False)

    def html(self) -> str:
        from fairbench.audit.page import page

        return page(self)

    def __repr__(self) -> str:
        subject = self.subject
        lines = [
            wrap(f"Audit of {subject['dataset']}: {subject['rows']:,} people, {subject['model']}."),
            *(wrap(f"Warning: {warning}") for warning in self.warnings),
            "",
            wrap(self.summary),
        ]
        kind = None
        for number, finding in enumerate(self.findings, 1):
            if finding.kind != kind:
                kind = finding.kind
                lines += ["", HEADINGS[kind]]
            size = f"{points(finding.size, signed=False)} {finding.unit} ({finding.interval})"
            lines += [
                wrap(f"{number}. {finding.title}: {size}.", "   "),
                wrap(f"   {finding.evidence}", "   "),
                wrap(f"   Best alternative tried: {finding.advice}", "   "),
            ]
        notes = [wrap(f"Note: {note}", "  ") for note in self.notes]
        return "\n".join([*lines, *([""] if notes else []), *notes])
