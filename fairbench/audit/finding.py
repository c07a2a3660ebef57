"""One finding of an audit. Rates and sizes are fractions."""

from dataclasses import dataclass

from fairbench.audit.words import RATE_WORDS
from fairbench.core.wording import points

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
