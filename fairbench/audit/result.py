"""What an audit returns. Rates and sizes are fractions."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from fairbench.audit.finding import HEADINGS, Finding
from fairbench.audit.page import page
from fairbench.core.wording import points
from fairbench.reports.text import wrap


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
        return page(vars(self), self.findings)

    def __repr__(self) -> str:
        subject = self.subject
        people = f"{subject['people']:,} people"
        if subject["rows"] > subject["people"]:
            people += f" in {subject['rows']:,} rows"
        lines = [
            wrap(f"Audit of {subject['dataset']}: {people}, {subject['model']}."),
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
