"""Requirements on every group: whether each holds, surely fails, or cannot be decided."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairbench.audit.estimates import Estimates, Interval, Rates
from fairbench.audit.groups import EVERYONE, Groups
from fairbench.audit.values import number
from fairbench.core.data import Array
from fairbench.core.errors import InputError, unknown
from fairbench.core.options import listed
from fairbench.datasets.reading.values import NUMBER
from fairbench.metrics.multiplicity import ALPHA

_RATES = {
    name: name for name in ("selection_rate", "tpr", "fpr", "fnr", "precision", "accuracy", "auc")
} | {"balanced_accuracy": "balanced_accuracy", "wrongly_refused": "fnr", "wrongly_favored": "fpr"}
_MEASURES = {"impact_ratio": ("selection_rate", "ratio")} | {
    name + ending: (rate, ending[1:])
    for name, rate in _RATES.items()
    for ending in ("_gap", "_ratio", "")
}
_REQUIREMENT = re.compile(rf"([\w/]+?) *([<>]=?) *({NUMBER}) *(%?)")


@dataclass(frozen=True)
class Requirement:
    name: str
    rate: str
    form: str  # gap, ratio, or empty for the rate itself
    sign: str
    bound: float

    def __str__(self) -> str:
        return f"{self.name}{self.sign}{self.bound:g}"

    @property
    def at_least(self) -> bool:
        return self.sign[0] == ">"

    def measured(self, estimates: Estimates, pairs: Array, alpha: float) -> Interval:
        group, other = pairs
        if not self.form:
            return estimates.of(group, alpha)
        if self.form == "ratio":
            return estimates.ratio(group, other, alpha)
        value, low, high = estimates.gap(group, other, alpha)
        return Interval(abs(value), np.maximum(low, -high).clip(min=0), np.maximum(high, -low))


def read_requirements(spec: object) -> list[Requirement]:
    texts = [] if spec is None else [text for each in listed(spec) for text in listed(str(each))]
    return list(dict.fromkeys(_read(str(text)) for text in texts))


def _read(text: str) -> Requirement:
    plain = text.strip().casefold().replace("≥", ">=").replace("≤", "<=").replace("-r", "_r")
    if not (match := _REQUIREMENT.fullmatch(plain.replace("-g", "_g"))):
        raise InputError(
            f"Cannot read the requirement {text!r}. Write it in quotes, as 'impact_ratio>=0.8' or "
            "'fnr_gap<=0.05'."
        )
    name, sign = re.sub(r"^gap[/_](.+)", r"\1_gap", match[1]), match[2]
    if name not in _MEASURES:
        raise unknown("measure to require", name, _MEASURES)
    (rate, form), bound = _MEASURES[name], float(match[3]) / (100 if match[4] else 1)
    if form == "gap" and sign[0] == ">":
        raise InputError(f"A gap is judged by its size, so it takes a limit: '{name}<=0.05'.")
    if bound < 0 or (bound > 1 and (form != "ratio" or sign[0] == ">")):
        raise InputError(f"In {text!r} the bound must be a fraction from 0 to 1: 0.05 is 5%.")
    return Requirement(name, rate, form, sign, bound)


def check_measurable(requirements: Sequence[Requirement], *, labels: bool, scores: bool) -> None:
    for each in requirements:
        if each.rate != "selection_rate" and not labels:
            raise InputError(f"{each} needs the true outcomes. Give target and favorable.")
        if each.rate == "auc" and not scores:
            raise InputError(f"{each} needs scores, and there are only decisions.")


def judge(
    requirements: Sequence[Requirement], groups: Groups, rates: Rates, min_size: int, useful: bool
) -> dict[str, Any]:
    """A failure is corrected for all comparisons made. To hold, each one must, which needs no
    correction: a wrong pass would need a wrong interval in the very comparison that is at fault."""
    alpha = ALPHA / len(requirements) / len(groups.attributes)
    results = [_judge(each, rates[each.rate], groups, alpha, min_size) for each in requirements]
    for result in results:
        # A model that gives everyone one answer meets any requirement on gaps.
        if result["verdict"] == "holds" and not useful:
            result["verdict"] = "undecided"
    verdicts = {each["verdict"] for each in results}
    verdict = next(each for each in ("fails", "undecided", "holds") if each in verdicts)
    return {"verdict": verdict, "min_size": min_size, "requirements": results}


def _judge(
    requirement: Requirement, estimates: Estimates, groups: Groups, alpha: float, min_size: int
) -> dict[str, Any]:
    """`alpha` is each attribute's chance of a wrong failure."""
    by_attribute = [
        groups.comparisons(each) if requirement.form else np.tile(groups.values[each], (2, 1))
        for each in groups.attributes
    ]
    pairs = np.hstack(by_attribute)
    shown = requirement.measured(estimates, pairs, ALPHA)
    strict = Interval(
        *np.hstack([requirement.measured(estimates, p, alpha / p.shape[1]) for p in by_attribute])
    )
    if requirement.at_least:
        spare, excess = shown.low - requirement.bound, requirement.bound - strict.high
    else:
        spare, excess = requirement.bound - shown.high, strict.low - requirement.bound
    fails = excess > 0
    open_ = ~fails & ~(spare >= 0)
    group, other = pairs[0], pairs[1]
    lower = np.where(estimates.value[other] < estimates.value[group], other, group)
    higher = group + other - lower
    is_free = np.array([not groups[each].attribute.privileged for each in group], bool)
    # With no privileged group a gap belongs to both of a pair; it is listed for the worse off.
    worse = higher if requirement.rate == "fnr" else lower
    at_fault = np.where(is_free, worse, group) if requirement.form == "gap" else group
    # A small group leaves open its comparison with a large one, and not the other way round.
    smaller = np.where(is_free & (groups.sizes[other] < groups.sizes[group]), other, group)
    waived = open_ & (groups.sizes[smaller] < min_size)

    def listing(among: Array, owner: Array, badness: Array) -> dict[int, dict[str, Any]]:
        found: dict[int, dict[str, Any]] = {}
        for at in np.flatnonzero(among)[np.argsort(-badness[among], kind="stable")]:
            if owner[at] not in found:
                found[owner[at]] = _entry(groups, owner[at], pairs[:, at], shown, at)
        return found

    failing = listing(fails, at_fault, excess)
    undecided, too_small = (listing(each, smaller, -spare) for each in (open_ & ~waived, waived))
    verdict = "fails" if failing else "undecided" if undecided else "holds"
    if verdict == "holds" and (waived.all() or np.isnan(estimates.value[EVERYONE])):
        verdict = "undecided"  # nothing at all was shown to hold
    return {
        "requirement": str(requirement),
        "verdict": verdict,
        "failing": list(failing.values()),
        "undecided": [each for at, each in undecided.items() if at not in failing],
        "too_small": [each for at, each in too_small.items() if at not in failing],
    }


def _entry(groups: Groups, owner: int, pair: Array, shown: Interval, at: int) -> dict[str, Any]:
    first, second = (groups[each].label for each in pair)
    return {
        **groups[owner].names,
        "size": int(groups.sizes[owner]),
        "of": first,
        "against": second,
        **{name: number(each[at]) for name, each in shown._asdict().items()},
    }
