"""Intervals for a gap, or a difference of gaps, over repeats that reuse the same people."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtridf, stdtrit

from fairbench.core.data import Array
from fairbench.metrics.halves import Halves

_MOST_FREEDOM = 1e5
_NORMAL = stdtrit(_MOST_FREEDOM, 0.975)
_TINY = 1e-300


def error_and_freedom(
    between: Any,
    covariance: Any,
    squares: Any,
    *,
    parts: int,
    overlapping: int,
    unseen: Any,
    satterthwaite_term: Any,
    pairs: int = 0,
    training: Any = 0,
    bond: Any = 0,
) -> tuple[Any, Any]:
    """A mean's standard error and degrees of freedom. Takes numbers or arrays.

    `between` is the variance that the spread of `parts` repeats shows. `squares` and `covariance`
    are what test rows add within repeats and across them. `satterthwaite_term` is half the variance
    of that estimate. `overlapping` counts the repeats if they share people, and is 0 otherwise.
    `bond` and `training` are the `Halves.variances` of that many `pairs`.
    """
    shared = np.maximum(covariance, 0)
    testing = squares + shared
    if overlapping > 1:
        within = np.maximum(testing - shared * overlapping / (overlapping - 1), 0)
        models = np.maximum(between - within, 0)  # the spread that test rows do not explain
        if not pairs:  # nothing shows how much of it the repeats share, so none is averaged away
            models = models * overlapping
    elif parts > 1:  # fresh rows add nothing that the spread of the repeats does not show
        testing, within, models, satterthwaite_term = 0, 0, between, 0
    else:
        within, models = 0, 0
    variance = np.maximum(testing + bond + training, within) + models + unseen
    freedom = max(parts - 1, 1)
    of_pairs = training + np.maximum(bond, 0)
    uncertain = models**2 / freedom + of_pairs**2 / max(pairs, 1) + satterthwaite_term
    satterthwaite = variance**2 / (uncertain + _TINY)
    # With so few models Satterthwaite is too sure. Weighting the squared quantiles is not.
    share = np.minimum((of_pairs if pairs else models) / (variance + _TINY), 1)
    quantile = np.sqrt(share * stdtrit(pairs or freedom, 0.975) ** 2 + (1 - share) * _NORMAL**2)
    weighted = stdtridf(0.975, quantile)
    return np.sqrt(variance), np.clip(np.minimum(satterthwaite, weighted), 1, _MOST_FREEDOM)


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float  # standard error
    freedom: float  # degrees of freedom
    repeats: int
    deviation: float | None  # over the repeats

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        reach = float(stdtrit(self.freedom, (1 + confidence) / 2)) * self.error
        return self.value - reach, self.value + reach

    @property
    def p(self) -> float:
        """Two-sided p-value against zero."""
        if not self.error:
            return float(self.value == 0)
        return float(2 * stdtr(self.freedom, -abs(self.value) / self.error))

    def metrics(self, name: str, limit: float = np.inf) -> dict[str, float]:
        """`name`, its 95% interval cut to ±`limit`, its p-value and its deviation over repeats."""
        low, high = self.interval()
        found = {"": self.value, "_low": max(low, -limit), "_high": min(high, limit), "_p": self.p}
        if self.deviation is not None:
            found["_sd"] = self.deviation
        return {name + suffix: float(value) for suffix, value in found.items()}


@dataclass(frozen=True, eq=False)
class Contrast:
    """A gap in each repeat, and what each test row adds to its error.

    Subtracting two contrasts over the same rows pairs them, row by row.
    """

    values: Array  # for each repeat; NaN where undefined
    repeat: Array  # this and the next four: for each test row of each repeat
    person: Array
    unit: Array  # equal for a person's rows within one repeat
    influence: Array  # centered within its repeat and group
    score: Array
    # A small sample may hold no rare case at all, and then shows no variance. These stand in.
    unseen: float  # the variance of one unseen person in each rate
    unseen_change: float  # the same for a difference between two models
    halves: Halves | None = None

    def __sub__(self, other: "Contrast") -> "Contrast":
        if not np.array_equal(self.person, other.person):
            raise ValueError("Only results on the same test rows can be paired.")
        unseen = 0.0 if np.array_equal(self.score, other.score) else self.unseen_change
        halves = self.halves - other.halves if self.halves and other.halves else None
        return Contrast(
            self.values - other.values, self.repeat, self.person, self.unit,
            self.influence - other.influence, self.score - other.score, unseen, unseen, halves,
        )  # fmt: skip

    def __neg__(self) -> "Contrast":
        return replace(
            self, values=-self.values, influence=-self.influence, score=-self.score,
            halves=-self.halves if self.halves else None,
        )  # fmt: skip

    @property
    def influence_on_mean(self) -> Array:
        defined = ~np.isnan(self.values)
        return np.where(defined[self.repeat], self.influence, 0) / max(defined.sum(), 1)

    def estimate(self) -> Estimate | None:
        """The mean over the repeats in which it is defined, or None if there are none."""
        values = self.values[~np.isnan(self.values)]
        repeats = len(values)
        if not repeats:
            return None
        influence = self.influence_on_mean
        # A person's rows are summed within each repeat before squaring.
        squares = np.bincount(self.person, influence * np.bincount(self.unit, influence)[self.unit])
        if repeats == 1:
            deviation, between, by_person = None, 0.0, squares
        else:
            deviation = float(values.std(ddof=1))
            between = deviation**2 / repeats
            # The covariance between repeats that comes from testing the same person again.
            by_person = np.bincount(self.person, influence) ** 2 - squares
        overlapping = repeats if len(squares) < np.count_nonzero(np.bincount(self.unit)) else 0
        bond, training = self.halves.variances() if self.halves else (0, 0)
        error, freedom = error_and_freedom(
            between, by_person.sum() if repeats > 1 else 0, squares.sum(),
            parts=repeats, overlapping=overlapping, unseen=self.unseen,
            satterthwaite_term=(by_person**2).sum() / 2,
            pairs=len(self.halves.means) if self.halves else 0, training=training, bond=bond,
        )  # fmt: skip
        return Estimate(float(values.mean()), float(error), float(freedom), repeats, deviation)
