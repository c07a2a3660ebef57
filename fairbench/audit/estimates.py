"""One measure for many groups, with intervals that hold for small counts.

A share gets Clopper and Pearson's interval, on an effective count if rows have weights or belong
to one person (Korn and Graubard). A gap or ratio combines two such intervals (MOVER). For a model
that we train, pairs of fits on disjoint halves add the luck of its training rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from fairbench.core.data import Array
from fairbench.metrics.multiplicity import ALPHA
from fairbench.metrics.rates import ratio

Index: TypeAlias = int | Array
_MOST_FREEDOM = 1e6


class Interval(NamedTuple):
    """Numbers or arrays, as the index that asked for it; NaN where undefined."""

    value: Any
    low: Any
    high: Any


@dataclass(frozen=True, eq=False)
class Estimates:
    value: Array  # for each group
    variance: Array  # from who was tested
    count: Array  # of independent people that a share is worth; NaN for a change, which is none
    halves: Array  # (pairs, groups): half the difference between the two models of each pair

    @classmethod
    def joined(cls, parts: Sequence["Estimates"]) -> "Estimates":
        fields = zip(*(vars(each).values() for each in parts), strict=True)
        return cls(*(np.concatenate(each, axis=-1) for each in fields))

    def plus(self, change: "Estimates", sign: int = 1) -> "Estimates":
        """Two changes in a row. Their variances are added, as if they were unrelated."""
        halves = self.halves
        if halves.shape == change.halves.shape:
            halves = halves + sign * change.halves
        variance = self.variance + change.variance
        return Estimates(self.value + sign * change.value, variance, self.count, halves)

    def _arms(self, group: Index, alpha: float) -> tuple[Array, Array]:
        """How far each value's interval reaches down and up, from who was tested alone."""
        value, count = self.value, self.count
        hits = value.clip(0, 1) * count
        low = np.where(hits > 0, betaincinv(hits, count - hits + 1, alpha / 2), 0)
        high = np.where(hits < count, betaincinv(hits + 1, count - hits, 1 - alpha / 2), 1)
        reach = ndtri(1 - alpha / 2) * np.sqrt(self.variance)
        down, up = (np.where(np.isnan(count), reach, arm) for arm in (value - low, high - value))
        return down[group], up[group]

    def _widening(self, arms: Sequence[Array], halves: Array, alpha: float) -> Array | float:
        """By how much the luck of the training rows lengthens these arms."""
        if not len(halves):
            return 1.0
        normal = ndtri(1 - alpha / 2)
        testing = sum(arm**2 for arm in arms) / 2 / normal**2
        training = (halves**2).mean(axis=0)
        share = training / (testing + training)
        # So few pairs leave their part unsure, which thickens the tails in proportion to it.
        freedom = len(halves) / np.maximum(share, len(halves) / _MOST_FREEDOM)
        return np.asarray(stdtrit(freedom, 1 - alpha / 2) / normal / np.sqrt(1 - share))

    def _pair(self, group: Index, other: Index, alpha: float) -> list[Array]:
        arms = [*self._arms(group, alpha), *self._arms(other, alpha)]
        factor = self._widening(arms, self.halves[:, other] - self.halves[:, group], alpha)
        return [factor * arm for arm in arms]

    def of(self, group: Index, alpha: float = ALPHA) -> Interval:
        down, up = arms = self._arms(group, alpha)
        value, factor = self.value[group], self._widening(arms, self.halves[:, group], alpha)
        least = np.where(np.isnan(self.count[group]), -1, 0)
        return Interval(
            value, np.maximum(value - factor * down, least), np.minimum(value + factor * up, 1)
        )

    def gap(self, group: Index, other: Index, alpha: float = ALPHA) -> Interval:
        """The other's value minus the group's."""
        down, up, other_down, other_up = self._pair(group, other, alpha)
        value = self.value[other] - self.value[group]
        low, high = value - np.hypot(other_down, up), value + np.hypot(other_up, down)
        most = np.where(np.isnan(self.count[group]), 2, 1)
        return Interval(value, np.maximum(low, -most), np.minimum(high, most))

    def ratio(self, group: Index, other: Index, alpha: float = ALPHA) -> Interval:
        """The group's value over the other's. Its interval is open above if that may be 0."""
        down, up, other_down, other_up = self._pair(group, other, alpha)
        own, theirs = self.value[group], self.value[other]
        low = _lowest_ratio(own, down, theirs, other_up)
        inverse = _lowest_ratio(theirs, other_down, own, up)
        high = np.where(inverse == 0, np.inf, ratio(np.ones_like(inverse), inverse))
        return Interval(ratio(own, theirs), low, high)


Rates: TypeAlias = Mapping[str, Estimates]  # by the rate's name


def _lowest_ratio(top: Array, down: Array, bottom: Array, up: Array) -> Array:
    """The r at which the interval of top − r × bottom ends at 0 (Donner and Zou)."""
    spare = np.maximum(top**2 - down**2, 0)
    root = top * bottom + np.sqrt(np.maximum((top * bottom) ** 2 - spare * (bottom**2 - up**2), 0))
    return np.where(spare == 0, 0 * bottom, ratio(spare, root))
