"""Intervals for a gap, or a difference of gaps, over repeats that reuse the same people."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from fairbench.core.data import Array

# Nadeau and Bengio's weight for an 80/20 split, applied only to what testing does not explain.
_SHARED_TRAINING = 0.25


def variances(between: Any, covariance: Any, squares: Any, reusing: int, unseen: Any) -> Any:
    """The variance of a mean that its repeats show, and the whole. Takes numbers or arrays.

    `reusing` counts the repeats if people come again, for then training rows do too; else it is 0.
    """
    between = between + _SHARED_TRAINING * reusing * np.maximum(between - squares, 0)
    return between, between + np.maximum(covariance, 0) + unseen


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


@dataclass(frozen=True, eq=False)
class Contrast:
    """A gap in each repeat, and what each test row adds to its error.

    Subtracting two contrasts over the same rows pairs them, row by row.
    """

    values: Array  # for each repeat; NaN where undefined
    repeat: Array  # this and the next three: for each test row of each repeat
    person: Array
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
            self.values - other.values, self.repeat, self.person,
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
        squares = np.bincount(self.person, influence**2)
        if repeats == 1:
            deviation, between, by_person = None, 0.0, squares
        else:
            deviation = float(values.std(ddof=1))
            between = deviation**2 / repeats
            # The covariance between repeats that comes from testing the same person again.
            by_person = np.bincount(self.person, influence) ** 2 - squares
        reusing = repeats if len(squares) < len(self.person) else 0
        between, variance = variances(between, by_person.sum(), squares.sum(), reusing, self.unseen)
        doubt = between**2 / max(repeats - 1, 1) + (by_person**2).sum() / 2
        freedom = max(variance**2 / doubt, 1.0) if doubt > 0 else np.inf
        return Estimate(
            float(values.mean()), float(np.sqrt(variance)), float(freedom), repeats, deviation
        )
