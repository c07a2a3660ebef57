"""Counting rates by group, for all repeats in one pass."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from fairbench.core.data import Array
from fairbench.core.results import Predictions
from fairbench.metrics.halves import Halves
from fairbench.metrics.intervals import Contrast

GROUP_RATES = ("accuracy", "selection_rate", "tpr", "fpr", "fnr")
RATES = (*GROUP_RATES, "balanced_accuracy")
SIDES = ("unprivileged", "privileged")
COUNTS = ("tn", "fp", "fn", "tp", "correct")
# Whom a group must hold for a rate to be defined.
NEEDS = {
    "accuracy": "rows",
    "selection_rate": "rows",
    "tpr": "rows with a favorable label",
    "fnr": "rows with a favorable label",
    "fpr": "rows with an unfavorable label",
    "balanced_accuracy": "rows in two classes that the other group has too",
}


def ratio(count: Array, total: Array) -> Array:
    """`count / total`, and NaN where the total is 0."""
    return np.divide(count, total, out=np.full(np.shape(count), np.nan), where=total > 0)


def mean_defined(values: Array) -> Array:
    """The mean over repeats (the first axis), of those in which it is defined."""
    return ratio(np.nansum(values, axis=0), (~np.isnan(values)).sum(axis=0))


def _pairs(first: Array, second: Array) -> Array:
    """Numbers the distinct pairs densely."""
    return np.unique(first * (second.max(initial=0) + 1) + second, return_inverse=True)[1]


class Tally:
    """The test rows of all repeats, end to end."""

    def __init__(self, repeats: Sequence[Predictions]) -> None:
        every = Predictions.joined(repeats)
        self.schema = every.schema
        self.repeats = len(repeats)
        self.repeat = np.repeat(np.arange(len(repeats)), [len(each.row) for each in repeats])
        self.row, self.group, self.score = every.row, every.group, every.score
        self.y_true, self.y_pred = every.y_true, every.y_pred
        self.weight, self._person = every.case_weight, every.person
        favorable = np.isin(np.arange(len(self.schema.classes)), self.schema.favorable)
        privileged = np.isin(np.arange(len(self.schema.groups)), self.schema.privileged)
        self.side = privileged[self.group].astype(np.intp)
        self.positive = favorable[self.y_true]
        self.selected = favorable[self.y_pred]
        self.correct = self.y_true == self.y_pred
        self._halves, self._trained = every.halves, every.trained
        self._contrasts: dict[str, Contrast] = {}

    def size(self, part: Array | int, parts: int, values: Array | None = None) -> Array:
        """Rows, or sums of `values`, as a (repeats, parts) table."""
        cells = self.repeat * parts + part
        return np.bincount(cells, values, self.repeats * parts).reshape(self.repeats, parts)

    def count(self, part: Array | int, parts: int, values: Array | None = None) -> Array:
        """As `size`, with each row counted by its case weight."""
        if self.weight is not None:
            values = self.weight if values is None else self.weight * values
        return self.size(part, parts, values)

    def _definition(self, rate: str) -> tuple[Array, Array | None]:
        """The outcome that a rate averages, and over which rows."""
        if rate == "fnr":
            return ~self.selected, self.positive
        if rate in ("tpr", "fpr"):
            return self.selected, self.positive == (rate == "tpr")
        outcomes = {"selection_rate": self.selected, "base_rate": self.positive}
        return outcomes.get(rate, self.correct), None

    def fraction(self, rate: str, part: Array | int, parts: int) -> tuple[Array, Array]:
        """The numerators and denominators of a plain rate or `base_rate`."""
        outcome, among = self._definition(rate)
        hits = outcome if among is None else outcome & among
        return self.count(part, parts, hits), self.count(part, parts, among)

    def rate(self, rate: str, part: Array | int = 0, parts: int = 1) -> Array:
        """A (repeats, parts) table; NaN where undefined."""
        return ratio(*self.fraction(rate, part, parts))

    @cached_property
    def _people(self) -> tuple[Array, Array]:
        who = self.row if self._person is None else self._person
        who = np.where(self.row < 0, -1 - np.arange(len(who)), who)
        return np.unique(who, return_inverse=True)

    @property
    def person(self) -> Array:
        """People, numbered densely. A synthetic row is a person of its own."""
        return self._people[1]

    @cached_property
    def record(self) -> Array:
        """As `person`, but each row of a person has a number of its own."""
        if self._person is None:
            return self.person
        rows = np.where(self.row < 0, -1 - np.arange(len(self.row)), self.row)
        return np.unique(rows, return_inverse=True)[1]

    @cached_property
    def halves(self) -> "Tally | None":
        """The answers of the models on half the training rows, each model as a repeat."""
        return Tally(self._halves) if len(self._halves) > 2 else None

    def with_training(self, contrast: Contrast, of_halves: Contrast) -> Contrast:
        """`contrast` with the luck of the training rows, from the same measure of `halves`."""
        assert self.halves
        if np.isnan(of_halves.values).any():
            return contrast
        (ours, _), (theirs, person) = self._people, self.halves._people

        def half_minus_half(model: Array, person: Array, values: Array | None) -> Array:
            shape = len(of_halves.values), len(theirs)
            table = np.bincount(model * shape[1] + person, values, np.prod(shape)).reshape(shape)
            return np.asarray(table[::2] - table[1::2])

        tested = np.zeros(len(theirs))
        _, here, there = np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)
        tested[there] = np.bincount(contrast.person, contrast.influence_on_mean, len(ours))[here]
        first, second = of_halves.values[::2], of_halves.values[1::2]
        halves = Halves(
            (first - second) / 2, (first + second) / 2,
            half_minus_half(of_halves.repeat, of_halves.person, of_halves.influence) / 2,
            np.sign(half_minus_half(self.halves.repeat, person, self.halves._trained)), tested,
        )  # fmt: skip
        # Those models answered for everyone, so fewer changes can have gone unseen.
        return replace(contrast, halves=halves, unseen_change=of_halves.unseen_change)

    @cached_property
    def unit(self) -> Array:
        """Numbers each (repeat, person) densely: the rows that count once within a repeat."""
        if self._person is None:
            return np.arange(len(self.row))
        return _pairs(self.repeat, self.person)

    def leverage(self, cell: Array) -> Array:
        """Each row's weight over that of the other people in its `cell`, which is of one repeat.

        Times the row's deviation from the cell's mean, and summed over a person, it is how far the
        mean moves without that person (the jackknife). With plain rows it is 1 / (n - 1).
        """
        weight = np.ones(len(cell)) if self.weight is None else self.weight
        total, own = np.bincount(cell, weight)[cell], weight
        if self._person is not None:
            pair = _pairs(cell, self.person)
            own = np.bincount(pair, weight)[pair]
        return weight / np.where(total > own, total - own, total)

    def _effective(self, part: Array, parts: int, who: Array, weight: Array) -> Array:
        """Kish's effective number of `who` in each part."""
        total = np.bincount(part, weight, parts)
        if self._person is None and self.weight is None:
            return total
        pair = _pairs(part, who)
        squares = np.bincount(part, weight * np.bincount(pair, weight)[pair], parts)
        return np.nan_to_num(ratio(total**2, squares))

    def contrast(self, rate: str) -> Contrast:
        """The privileged rate minus the unprivileged one."""
        if rate not in self._contrasts:
            contrast = self._contrast(rate)
            if self.halves:
                contrast = self.with_training(contrast, self.halves.contrast(rate))
            self._contrasts[rate] = contrast
        return self._contrasts[rate]

    def side_rates(self, rate: str) -> Array:
        """A (repeats, 2) table of any rate, in the order of `SIDES`."""
        if rate != "balanced_accuracy":
            return self.rate(rate, self.side, 2)
        _, _, means, weights = self._strata(rate)
        return np.where(weights.any(axis=2), (means * weights).sum(axis=2), np.nan)

    def _strata(self, rate: str) -> tuple[Array, Array, Array, Array]:
        """A rate as a weighted sum of means within (repeat, side, stratum) cells."""
        outcome, among = self._definition(rate)
        balanced = rate == "balanced_accuracy"
        if balanced:
            stratum, strata = self.y_true, len(self.schema.classes)
        else:  # stratum 1 holds the rows that the rate leaves out
            stratum, strata = (np.zeros_like(self.side) if among is None else ~among), 2
        part = self.side * strata + stratum
        shape = (self.repeats, 2, strata)
        sizes = self.count(part, 2 * strata).reshape(shape)
        means = np.nan_to_num(ratio(self.count(part, 2 * strata, outcome).reshape(shape), sizes))
        # Both sides are averaged over the same classes, or their mixes would differ again.
        used = np.asarray((sizes > 0).all(axis=1, keepdims=True))
        if balanced:
            used &= used.sum(axis=2, keepdims=True) > 1
        else:
            used[:, :, 1] = False
        weights = np.broadcast_to(used / np.maximum(used.sum(axis=2, keepdims=True), 1), shape)
        return part, sizes, means, weights

    def _contrast(self, rate: str) -> Contrast:
        part, sizes, means, weights = self._strata(rate)
        signed = weights * np.array([-1, 1])[:, None]
        defined = weights.any(axis=(1, 2))
        values = np.where(defined, (signed * means).sum(axis=2).sum(axis=1), np.nan)
        cell = self.repeat * sizes[0].size + part
        deviation = self._definition(rate)[0] - means.ravel()[cell]
        influence = signed.ravel()[cell] * self.leverage(cell) * deviation

        case_weight = np.ones(len(part)) if self.weight is None else self.weight
        times_tested = np.bincount(self.person, 1 / np.bincount(self.unit)[self.unit])[self.person]
        people = self._effective(part, sizes[0].size, self.person, case_weight / times_tested)
        answers = self._effective(part, sizes[0].size, self.unit, case_weight)
        weight = weights.sum(axis=0).ravel() / max(defined.sum(), 1)
        one_person, one_answer = (
            float(((weight / np.maximum(n, 1)) ** 2).sum()) for n in (people, answers)
        )
        # One more changed answer, and one more person whose answer changes in a third of repeats.
        unseen_change = one_answer + one_person / 9
        answered = self.score + 2 * self.y_pred
        return Contrast(
            values, self.repeat, self.person, self.unit, influence, answered,
            one_person, unseen_change,
        )  # fmt: skip

    def counts(self) -> list[dict[str, Any]]:
        """The confusion table of each group in each repeat, in rows and by weight."""
        groups = len(self.schema.groups)
        cell = self.group * 4 + self.positive * 2 + self.selected

        def table(add_up: Callable[..., Array]) -> Array:
            confusion = add_up(cell, groups * 4).reshape(self.repeats, groups, 4)
            return np.dstack([confusion, add_up(self.group, groups, self.correct)])

        tables = {"": table(self.size).astype(int).tolist()}
        if self.weight is not None:  # as shares of the repeat, which show no one's own weight
            tables["weighted_"] = (table(self.count) / self.count(0, 1)[:, :, None]).tolist()
        return [
            {
                "repeat": repeat,
                "group": name,
                "privileged": int(group in self.schema.privileged),
                **{
                    prefix + count: value
                    for prefix, each in tables.items()
                    for count, value in zip(COUNTS, each[repeat][group], strict=True)
                },
            }
            for repeat in range(self.repeats)
            for group, name in enumerate(self.schema.groups)
        ]
