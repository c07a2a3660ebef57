"""Which gaps can be told from noise, allowing for every comparison that was made."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from fairbench.audit.attributes import Attribute
from fairbench.audit.estimates import Interval, Rates
from fairbench.audit.groups import EVERYONE, Groups
from fairbench.core.data import Array
from fairbench.metrics.multiplicity import ALPHA

LEAST_SIZE = 0.01
# The chance of any false finding is ALPHA, shared among the rates that can be measured.
_SHARES = {"base_rate": 0.46, "auc": 0.24, "selection_rate": 0.18, "tpr": 0.08, "fpr": 0.04}
_POWER = 0.8


@dataclass(frozen=True)
class Harm:
    """A group whose rate is surely below another's."""

    rate: str
    group: int
    other: int
    gap: Interval  # at 95%
    sure: float  # the least that it can be, after the correction


class Harms:
    def __init__(self, groups: Groups, rates: Rates, *, of_labels_only: bool = False) -> None:
        self._groups, self._rates = groups, rates
        self._pairs = {each: self._tested(each) for each in groups.attributes}
        self._shares = {
            rate: share
            for rate, share in _SHARES.items()
            if rate in rates and np.isfinite(rates[rate].value[EVERYONE])
            if rate == "base_rate" or not of_labels_only
        }
        found = [h for rate in self._shares for each in self._pairs for h in self._sure(rate, each)]
        # Fewer wrong favors are a harm only if they come with less selection, and are not noise.
        self.all = sorted(
            (h for h in found if h.rate != "fpr" or self._is_selected_less(h)),
            key=lambda each: -each.sure,
        )
        self._by_group = {(each.rate, each.group): each for each in self.all}

    def _tested(self, attribute: Attribute) -> Array:
        """Where the user named the sides, they are compared as wholes too, in both directions."""
        pairs = self._groups.comparisons(attribute)
        if not attribute.privileged:
            return pairs
        inside = self._groups.values[attribute][list(attribute.privileged)]
        pairs = pairs[:, ~np.isin(pairs[0], inside)]
        upper, lower = self._groups.privileged(attribute), self._groups.sides[attribute][0]
        if pairs.shape[1] == 1:
            return np.hstack([pairs, pairs[::-1]])
        return np.hstack([pairs, [[lower, upper], [upper, lower]]])

    def _alpha(self, rate: str, attribute: Attribute) -> float:
        """Two-sided, for tests that are each one-sided (Bonferroni). Attributes get equal shares,
        so that an intersection's many groups do not drown those of its parts."""
        share = self._shares[rate] / sum(self._shares.values()) / len(self._pairs)
        return float(2 * ALPHA * share / self._pairs[attribute].shape[1])

    def _sure(self, rate: str, attribute: Attribute) -> list[Harm]:
        """For each group one comparison: with the reference if that is sure, or else the surest."""
        groups, estimates, (own, others) = self._groups, self._rates[rate], self._pairs[attribute]
        size, sure, _ = estimates.gap(own, others, self._alpha(rate, attribute))
        passes = (sure > 0) & (size >= LEAST_SIZE)
        lower = groups.sides[attribute][0]
        if rate == "auc" and len(groups[lower].members) > 1:
            passes &= others != lower  # pooling unlike groups raises it, and ranks none better
        passed = np.flatnonzero(passes)
        reference = groups.reference(attribute, self._rates["selection_rate"].value)
        order = np.lexsort((sure[passed], others[passed] == reference))
        best = {int(own[at]): (int(others[at]), float(sure[at])) for at in passed[order]}
        return [
            Harm(rate, group, other, Interval(*map(float, estimates.gap(group, other))), least)
            for group, (other, least) in best.items()
        ]

    def _is_selected_less(self, harm: Harm) -> bool:
        return bool(self._rates["selection_rate"].gap(harm.group, harm.other).low > 0)

    def of(self, rate: str, group: int) -> Harm | None:
        return self._by_group.get((rate, group))

    def distinct(self, rate: str) -> list[Harm]:
        """Without those that only repeat another: a side's, or an intersection's."""
        return [each for each in self.all if each.rate == rate and not self._repeats(each)]

    def _repeats(self, harm: Harm) -> bool:
        groups, group = self._groups, self._groups[harm.group]
        if len(group.members) > 1:
            members = groups.values[group.attribute][list(group.members)]
            return any(self.of(harm.rate, int(each)) for each in members)
        parents, estimates = groups.parents(harm.group), self._rates[harm.rate]
        if not any(self.of(harm.rate, each) for each in parents):
            return False
        own = estimates.of(harm.group, self._alpha(harm.rate, group.attribute))
        return bool(own.high > np.nanmin(estimates.value[parents]) - LEAST_SIZE)

    def detectable(self, group: int, other: int) -> dict[str, float]:
        """The gap between these two that four audits in five would report, in each rate."""
        found = {}
        for rate in self._rates.keys() & {*self._shares, "balanced_accuracy"}:
            tested = "auc" if rate == "balanced_accuracy" else rate
            _, low, high = self._rates[rate].gap(group, other)
            if tested in self._shares and np.isfinite(high - low):
                error = (high - low) / 2 / ndtri(1 - ALPHA / 2)
                gap = error * (
                    ndtri(1 - self._alpha(tested, self._groups[group].attribute) / 2)
                    + ndtri(_POWER)
                )
                found[rate] = float(np.clip(gap, LEAST_SIZE, 1))
        return dict(sorted(found.items()))
