"""One finding of an audit, and one alternative. Rates and sizes are fractions."""

from dataclasses import dataclass, field
from typing import Any

from fairbench.audit.words import RATE_WORDS, as_spoken, joined, percent, size_of
from fairbench.core.wording import points

HEADINGS = {"observed": "Observed in your data", "what_if": "What if (tried, not observed)"}


@dataclass(frozen=True)
class Alternative:
    """Another choice, judged on one gap. Gaps are privileged minus unprivileged."""

    name: str
    rate: str
    gap_before: float
    gap_after: float
    accuracy_before: float | None  # balanced, over everyone; None without true outcomes
    accuracy_after: float | None
    helps: bool
    levelling_down: bool  # the gap closes because one group loses, while the other gains nothing
    uses_group: bool
    compared: list[dict[str, Any]]  # the two groups of that gap: `label`, `before` and `after`
    widens: list[dict[str, Any]]  # gaps that surely grow: `label`, `rate`, `before` and `after`
    groups: list[dict[str, Any]]  # each group's own rates under this choice
    options: dict[str, Any]  # to add to the audit's own; None takes one away
    command: str = field(default="", compare=False)  # audits this choice

    @property
    def outcome(self) -> str:
        before, after = size_of(self.gap_before), size_of(self.gap_after)
        turned = " the other way" if self.gap_before * self.gap_after < 0 and after != "0.0" else ""
        if not self.helps:
            return (
                f"{self.name}, which does not clearly help (gap of {before}, then {after}{turned})."
            )
        own = " and ".join(
            f"{each['label']} from {percent(as_spoken(self.rate, each['before']))} to "
            f"{percent(as_spoken(self.rate, each['after']))}"
            for each in self.compared
        )
        said = [
            f"{self.name}. The gap in {RATE_WORDS[self.rate]} goes from {before} to {after} "
            f"points{turned}: {own}."
        ]
        if self.levelling_down:
            said.append("This is levelling down: the harmed group gains nothing.")
        if self.accuracy_before is not None:
            before, after = percent(self.accuracy_before), percent(self.accuracy_after)
            said.append(f"Balanced accuracy goes from {before} to {after}.")
        if self.widens:
            said.append(f"It widens other gaps: {self.widened}.")
        return " ".join(said)

    @property
    def widened(self) -> str:
        return joined(
            [
                f"{RATE_WORDS[each['rate']]} for {each['label']} ({size_of(each['before'])} to "
                f"{size_of(each['after'])})"
                for each in self.widens
            ]
        )


@dataclass(frozen=True)
class Finding:
    kind: str  # observed or what_if
    cause: str
    title: str
    evidence: str
    columns: tuple[str, ...]
    harmed: str
    harmed_side: str  # privileged or unprivileged
    compared_with: str
    rate: str
    size: float  # against the harmed group, as are the ends of its 95% interval
    low: float
    high: float
    explained: float | None = None  # how much of the gap an experiment on `columns` closes
    also: dict[str, float] = field(default_factory=dict)  # other groups with such a gap
    alternative: Alternative | None = None  # the best that keeps the accuracy
    costlier: Alternative | None = None  # one that closes much more, at a cost in accuracy

    @property
    def unit(self) -> str:
        return f"points of {RATE_WORDS[self.rate]}"

    @property
    def interval(self) -> str:
        low, high = (points(end, signed=False) for end in (self.low, self.high))
        return f"95% interval {low} to {high}"

    @property
    def advice(self) -> str:
        return self.alternative.outcome if self.alternative else "none that kept the accuracy."

    @property
    def remedy(self) -> Alternative | None:
        """The alternative that helps, if one does."""
        return self.alternative if self.alternative and self.alternative.helps else self.costlier

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Finding":
        chosen = {n: fields[n] and Alternative(**fields[n]) for n in ("alternative", "costlier")}
        return cls(**{**fields, **chosen, "columns": tuple(fields["columns"])})
