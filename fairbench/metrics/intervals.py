"""Intervals for a gap, or a difference of gaps, over repeats that reuse the same people."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtridf, stdtrit

from fairbench.core.data import Array

# Nadeau and Bengio's weight for an 80/20 split, applied only to what testing does not explain.
_SHARED_TRAINING = 0.25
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
) -> tuple[Any, Any]:
    """A mean's standard error and degrees of freedom. Takes numbers or arrays.

    `between` is the variance that the spread of `parts` repeats shows. `squares` and `covariance`
    are what test rows add within repeats and across them. `satterthwaite_term` is half the variance
    of that estimate. `overlapping` counts the repeats if they share people, and is 0 otherwise.
    """
    shared = np.maximum(covariance, 0)
    if overlapping > 1:
        between = between + _SHARED_TRAINING * overlapping * np.maximum(between - squares, 0)
        # The spread of repeats misses what they share, and may be small by chance.
        shared = np.maximum(shared * overlapping / (overlapping - 1), squares + shared - between)
    variance = between + shared + unseen
    freedom = max(parts - 1, 1)
    satterthwaite = variance**2 / (between**2 / freedom + satterthwaite_term + _TINY)
    # With few repeats Satterthwaite is too sure. Weighting the squared quantiles is not.
    share = between / (variance + _TINY)
    quantile = np.sqrt(share * stdtrit(freedom, 0.975) ** 2 + (1 - share) * _NORMAL**2)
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

    def __sub__(self, other: "Contrast") -> "Contrast":
        if not np.array_equal(self.person, other.person):
            raise ValueError("Only results on the same test rows can be paired.")
        unseen = 0.0 if np.array_equal(self.score, other.score) else self.unseen_change
        return Contrast(
            self.values - other.values, self.repeat, self.person, self.unit,
            self.influence - other.influence, self.score - other.score, unseen, unseen,
        )  # fmt: skip

    def estimate(self) -> Estimate | None:
        """The mean over the repeats in which it is defined, or None if there are none."""
        defined = ~np.isnan(self.values)
        values = self.values[defined]
        repeats = len(values)
        if not repeats:
            return None
        influence = np.where(defined[self.repeat], self.influence, 0) / repeats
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
        error, freedom = error_and_freedom(
            between, by_person.sum(), squares.sum(),
            parts=repeats, overlapping=overlapping, unseen=self.unseen,
            satterthwaite_term=(by_person**2).sum() / 2,
        )  # fmt: skip
        return Estimate(float(values.mean()), float(error), float(freedom), repeats, deviation)
