"""What an audit returns. Rates and sizes are fractions."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from fairbench.audit.finding import Alternative, Finding
from fairbench.audit.page import page
from fairbench.audit.request import Request
from fairbench.audit.text import text

if TYPE_CHECKING:
    from fairbench.audit.estimator import AuditedModel


@dataclass(frozen=True, repr=False)
class Audit:
    """Printing it gives the verdict, the groups and the findings; `html()` the whole report."""

    subject: dict[str, Any]  # what was audited, on which table, and when
    verdict: str
    summary: str
    warnings: list[str]
    groups: list[dict[str, Any]]  # each value of each attribute, with its counts and rates
    findings: list[Finding]  # at most five, the observed ones first
    alternatives: list[Alternative]  # all that were tried, judged on the first finding's gap
    gate: dict[str, Any] | None  # its `verdict` is holds, fails or undecided
    detectable: dict[str, float]  # the smallest gap in each rate that would likely be found
    data: dict[str, Any]
    pipeline: dict[str, Any]
    notes: list[str]
    conclusive: bool  # the audited model is of some use
    failed: bool  # some side trial failed
    request: Request = field(compare=False)
    run_id: str | None = None

    @property
    def observed(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind == "observed"]

    def estimator(self, alternative: Alternative | None = None) -> AuditedModel:
        """An alternative, or else what was audited, fitted on all rows of the table."""
        from fairbench.audit.estimator import AuditedModel

        options = {**self.request.options, **(alternative.options if alternative else {})}
        _, subject = Request.of(self.request.source, options).read()
        return AuditedModel(subject.rule(), subject.description)

    def with_commands(self, *, folders: bool) -> Audit:
        """What is stored or handed on names a file without its folder."""

        def typed(each: Alternative) -> Alternative:
            return replace(each, command=self.request.command(each.options, folders=folders))

        findings = [
            replace(
                f,
                alternative=f.alternative and typed(f.alternative),
                costlier=f.costlier and typed(f.costlier),
            )
            for f in self.findings
        ]
        return replace(self, findings=findings, alternatives=list(map(typed, self.alternatives)))

    def json(self) -> str:
        fields = {name: value for name, value in vars(self).items() if name != "request"}
        return json.dumps(fields, indent=1, allow_nan=False, default=asdict)

    @classmethod
    def from_json(cls, fields: dict[str, Any], request: Request) -> Audit:
        objects: dict[str, Any] = {
            "findings": list(map(Finding.from_json, fields["findings"])),
            "alternatives": [Alternative(**each) for each in fields["alternatives"]],
        }
        return cls(**fields | objects, request=request)

    def html(self) -> str:
        return page(vars(self.with_commands(folders=False)))

    def _repr_html_(self) -> str:
        from fairbench.audit.notebook import for_notebook

        return for_notebook(vars(self))

    def __repr__(self) -> str:
        return text(vars(self))
