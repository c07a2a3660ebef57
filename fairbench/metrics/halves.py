"""The luck of the training rows, from pairs of models fitted on disjoint halves of them.

Both models of a pair answer for the same people. Half the difference of their gaps varies as the
gap of a model on all the rows does. Seeds, masks and single answers move the pair's mean just as
much, and repeats average those away, so only the rest counts.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from fairbench.core.data import Array


def training_variance(differences: Any, means: Any, noise: Any) -> Any:
    """From the variances of the pairs' half differences, of their means, and of single answers."""
    return np.maximum(differences - np.maximum(means, noise), 0)


@dataclass(frozen=True, eq=False)
class Halves:
    """Every array is linear in the answers, so two tasks are paired by subtracting."""

    differences: Array  # for each pair: half the difference of its two gaps
    means: Array  # for each pair: the mean of its two gaps
    influence: Array  # (pairs, people): what each person's answers add to `differences`
    side: Array  # (pairs, people): 1 if the first model trained on them, -1 if the second, or 0
    tested: Array  # for each person: what their test answers add to the estimate itself

    @classmethod
    def without_luck(cls) -> "Halves":
        """For a measure that the training rows move only by being the rows that it is taken on."""
        pairs, people = 2, 1
        by_pair, by_person = np.zeros(pairs), np.zeros((pairs, people))
        return cls(by_pair, by_pair, by_person, by_person, np.zeros(people))

    def __sub__(self, other: "Halves") -> "Halves":
        return Halves(
            self.differences - other.differences, self.means - other.means,
            self.influence - other.influence, self.side, self.tested - other.tested,
        )  # fmt: skip

    def __neg__(self) -> "Halves":
        return Halves(-self.differences, -self.means, -self.influence, self.side, -self.tested)

    def variances(self) -> tuple[float, float]:
        """What training adds to the variance: by its bond with the test rows' luck, and alone.

        The same people are tested in one repeat and trained on in the next. A model that is made
        to close the gap in its training rows thus cancels much of the luck of its test rows.
        """
        pairs = len(self.means)
        differences, noise = self.differences, float((self.influence**2).sum()) / pairs
        luck = self.side @ self.tested  # how much better the first half tests than the second
        luck_variance = float(np.abs(self.side).mean(axis=0) @ self.tested**2)
        slope = kept = 0.0
        if pairs > 2 and luck.any():
            # A model does better on the rows that it has seen, which says nothing of new ones.
            seen = float((self.influence * self.side).mean(axis=0) @ self.tested) / luck_variance
            differences, noise = differences - seen * luck, noise - seen**2 * luck_variance
            if slope := float(differences @ luck / (luck @ luck)):
                # A slope that a test at 5% cannot tell from zero is taken as zero. The scatter
                # rests on few pairs, and the noise of single answers on many people.
                scatter = ((differences - slope * luck) ** 2).sum() / (pairs - 1)
                chance = max(stdtrit(pairs - 1, 0.975) ** 2 * scatter, ndtri(0.975) ** 2 * noise)
                kept = max(1 - chance / (luck @ luck) / slope**2, 0)
        slope *= kept
        rest = ((differences - slope * luck) ** 2).sum() / (pairs - kept)
        alone = training_variance(rest, self.means.var(ddof=1), noise)
        return slope * (slope + 2) * luck_variance, float(alone)
