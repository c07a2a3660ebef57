"""What each choice does to one gap, to every group's own rates, and to the other gaps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairbench.audit.estimates import Rates
from fairbench.audit.examination import Examination
from fairbench.audit.finding import Alternative, Finding
from fairbench.audit.groups import EVERYONE
from fairbench.audit.harms import LEAST_SIZE, Harm
from fairbench.audit.trials import CHOICES
from fairbench.audit.trying import Tried
from fairbench.audit.values import number
from fairbench.core.data import Array
from fairbench.metrics.multiplicity import ALPHA

MOST_ACCURACY_LOST = 0.02
_LEAST_GAIN = 0.005
_LEAST_SHARE_GAINED = 0.1  # of the closing of a gap; with less, it is levelling down
_ACCURACY = "balanced_accuracy"
_WATCHED = ("selection_rate", "tpr", "fpr", "precision")


@dataclass(frozen=True)
class Judge:
    """Of choices, on the gap of one rate between two groups."""

    seen: Examination
    before: Mapping[str, Array]  # each rate in every group
    rate: str
    group: int
    other: int

    @classmethod
    def of(cls, seen: Examination, harm: Harm) -> "Judge":
        rate = "selection_rate" if harm.rate == "base_rate" else harm.rate
        return cls(
            seen, {n: each.value for n, each in seen.rates.items()}, rate, harm.group, harm.other
        )

    def each(self, tried: Sequence[Tried]) -> list[Alternative]:
        usable = [
            (each, each.change)
            for each in tried
            if each.change and self.rate in each.change
            if np.isfinite(each.change[self.rate].value[[self.group, self.other]]).all()
        ]
        return [self._alternative(*each, ALPHA / len(usable)) for each in usable]

    def _alternative(self, tried: Tried, change: Rates, alpha: float) -> Alternative:
        before, groups, pair = self.before, self.seen.groups, [self.group, self.other]
        after = {rate: (before[rate] + each.value).clip(0, 1) for rate, each in change.items()}
        old, new = (float(np.diff(each[self.rate][pair])[0]) for each in (before, after))
        moved = change[self.rate].gap(self.group, self.other, alpha)
        helps = bool(abs(old) - abs(new) > max((moved.high - moved.low) / 2, _LEAST_GAIN))
        gain = change[self.rate].of(pair[old < 0])  # of whichever is worse off
        gains_nothing = gain.value < max(_LEAST_GAIN, abs(moved.value) * _LEAST_SHARE_GAINED)
        harmed = groups[self.group]
        sign = -1 if harmed.members[0] in harmed.attribute.privileged else 1
        name = tried.trial.remedy or tried.trial.title
        own = zip(pair, before[self.rate][pair], after[self.rate][pair], strict=True)
        return Alternative(
            name=name + (" (uses the group)" if tried.uses_group else ""),
            rate=self.rate,
            gap_before=sign * old,
            gap_after=sign * new,
            accuracy_before=number(before[_ACCURACY][EVERYONE]),
            accuracy_after=number(after[_ACCURACY][EVERYONE]),
            helps=helps,
            levelling_down=bool(helps and gains_nothing),
            uses_group=tried.uses_group,
            compared=[
                {"label": groups[at].label, "before": float(a), "after": float(b)}
                for at, a, b in own
            ],
            widens=self._widened(change, after),
            groups=self._own_rates(after),
            options=dict(tried.trial.options),
        )

    def _widened(self, change: Rates, after: Mapping[str, Array]) -> list[dict[str, Any]]:
        """Of every group against its reference, the largest growth first."""
        groups, found = self.seen.groups, []
        references = {
            place: self.other
            if each is groups[self.other].attribute
            else groups.reference(each, self.before["selection_rate"])
            for each in groups.attributes
            for place in groups.values[each]
        }
        group, other = np.array([pair for pair in references.items() if pair[0] != pair[1]]).T
        for rate in _WATCHED:
            old, new = (abs(each[rate][other] - each[rate][group]) for each in (self.before, after))
            _, low, high = change[rate].gap(group, other, ALPHA / len(group) / len(_WATCHED))
            found += [
                {
                    "attribute": groups[group[at]].attribute.name, "label": groups[group[at]].label,
                    "against": groups[other[at]].label, "rate": rate,
                    "before": float(old[at]), "after": float(new[at]),
                }
                for at in np.flatnonzero(new - old > np.maximum((high - low) / 2, LEAST_SIZE))
            ]  # fmt: skip
        return sorted(found, key=lambda each: each["before"] - each["after"])

    def _own_rates(self, after: Mapping[str, Array]) -> list[dict[str, Any]]:
        groups, rates = self.seen.groups, {"selection_rate": after["selection_rate"]}
        if self.seen.table.outcome:
            rates = {rate: after[rate] for rate in _WATCHED} | {"fnr": 1 - after["tpr"]}
        return [
            groups[place].names | {rate: number(values[place]) for rate, values in rates.items()}
            for each in groups.attributes
            for place in groups.values[each]
        ]


def choices(tried: Sequence[Tried]) -> list[Tried]:
    return [each for each in tried if each.trial.kind in CHOICES]


def keeps_accuracy(alternative: Alternative) -> bool:
    """A gap that is closed by failing everyone is no remedy."""
    before, after = alternative.accuracy_before, alternative.accuracy_after
    return before is None or after is None or after >= before - MOST_ACCURACY_LOST


def with_best(finding: Finding, alternatives: Sequence[Alternative]) -> Finding:
    """What helps the harmed group goes ahead of levelling down."""

    def order(each: Alternative) -> tuple[bool, bool, float]:
        return not each.helps, each.levelling_down, abs(each.gap_after)

    best = min(filter(keeps_accuracy, alternatives), key=order, default=None)
    left = abs(best.gap_after) if best and best.helps else np.inf
    closing = [
        each
        for each in alternatives
        if each.helps and not keeps_accuracy(each)
        if abs(each.gap_after) < min(left, abs(each.gap_before)) / 2
    ]
    costlier = max(
        closing, key=lambda a: (not a.levelling_down, a.accuracy_after or 0), default=None
    )
    return replace(finding, alternative=best, costlier=costlier)
