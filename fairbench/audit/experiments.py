"""Causes of a gap between two groups. Each is tested by asking the same model about changed cells.

An experiment only explains a gap that is already sure, and never makes one a finding.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairbench.audit.counting import UNKNOWN, Decisions, Partition, changes, measure
from fairbench.audit.estimates import Estimates, Interval, Rates
from fairbench.audit.examination import Examination
from fairbench.audit.harms import LEAST_SIZE, Harm
from fairbench.audit.subject import Donors
from fairbench.core.data import Array, Column
from fairbench.datasets.reading.association import cells
from fairbench.metrics.multiplicity import ALPHA
from fairbench.metrics.rates import ratio

HARMED, OTHER = 0, 1
_MOST_ROWS = 20_000  # of each group
_MOST_COLUMNS = 12  # to experiment with
_LEAST_SHARE = 1 / 3  # of a gap, to be called its cause
_LEAST_PART = 0.2  # of the main column's effect, to be named beside it


@dataclass(frozen=True)
class Cause:
    columns: tuple[str, ...]  # the main one first
    closes: float  # this much of the gap, and never more than all of it
    interval: tuple[float, float]  # of that, before it is cut
    shown: tuple[float, float] = (np.nan, np.nan)  # the main column's mark in the two groups


class Experiments:
    def __init__(self, seen: Examination, harm: Harm) -> None:
        self._seen, self._rng = seen, np.random.default_rng(0)
        self._members = [
            self._rng.permutation(np.flatnonzero(seen.groups[each].rows))[:_MOST_ROWS]
            for each in (harm.group, harm.other)
        ]
        self._rows = np.concatenate(self._members)
        self._side = np.repeat([HARMED, OTHER], list(map(len, self._members)))
        self._cases = seen.table.cases.take(self._rows)
        self._sides = [Partition(self._side, 2)]
        features = seen.table.features
        can_ask = features is not None and seen.subject.kind != "decisions"
        self._columns = features.columns if features and can_ask else ()
        self._x = features.x[self._rows] if features and can_ask else np.empty((0, 0))

    @cached_property
    def _before(self) -> Decisions:
        return self._seen.subject.ask(self._rows, {})

    def _run(self, donors: Donors) -> Rates:
        try:
            after = self._seen.subject.ask(self._rows, donors)
        except (MemoryError, Warning):
            raise
        except Exception:  # a model may refuse a row that never occurs; that blames no column
            after = self._before
        return changes(self._cases, self._sides, after, self._before)

    def _cause(
        self, harm: Harm, donors: Donors, alone: dict[int, Rates]
    ) -> tuple[Cause, int] | None:
        """From each column's own experiment. Those that matter are then changed together."""
        effects = {at: each[harm.rate].gap(OTHER, HARMED).value for at, each in alone.items()}
        ranked = sorted((at for at in effects if effects[at] > 0), key=lambda at: -effects[at])
        if not ranked:
            return None
        named = [at for at in ranked if effects[at] >= _LEAST_PART * effects[ranked[0]]]
        together = self._run({at: donors[at] for at in named}) if named[1:] else alone[named[0]]
        closes = together[harm.rate].gap(OTHER, HARMED, 2 * ALPHA / len(alone))
        if not (closes.low > 0 and closes.value >= max(_LEAST_SHARE * harm.gap.value, LEAST_SIZE)):
            return None
        names = tuple(self._columns[at].name for at in named)
        _, low, high = together[harm.rate].gap(OTHER, HARMED)
        return Cause(names, float(min(closes.value, harm.gap.value)), (low, high)), named[0]

    @cached_property
    def _blank_shares(self) -> dict[int, Array]:
        """Of the columns that the harmed group surely lacks more often, the largest gap first."""
        found, blank = {}, np.isnan(self._x)
        for at in (lacking := np.flatnonzero(blank.any(axis=0))):
            shares = measure(self._cases, self._sides, Decisions(blank[:, at]))["selection_rate"]
            if shares.gap(OTHER, HARMED, 2 * ALPHA / len(lacking)).low > 0:
                found[int(at)] = shares.value
        return dict(sorted(found.items(), key=lambda each: np.diff(each[1])[0])[:_MOST_COLUMNS])

    @cached_property
    def _hidden(self) -> tuple[Donors, dict[int, Rates]]:
        lot, donors = self._rng.random(len(self._rows)), {}
        for at, (harmed, other) in self._blank_shares.items():
            hide = (self._side == OTHER) & (lot < (harmed - other) / (1 - other))
            donors[at] = np.where(hide, self._rows[np.isnan(self._x[:, at])][0], self._rows)
        return donors, {at: self._run({at: each}) for at, each in donors.items()}

    def blanks(self, harm: Harm) -> Cause | None:
        """Hides columns as often in the other group as the harmed one lacks them."""
        if not (found := self._cause(harm, *self._hidden)):
            return None
        return replace(found[0], shown=tuple(self._blank_shares[found[1]]))

    def weak_columns(self, harm: Harm) -> Cause | None:
        """Hides from both groups the columns that say less about the harmed one."""
        powers = dict(self._powers())
        alpha = 2 * ALPHA / max(len(powers), 1)
        lows = {at: each.gap(HARMED, OTHER, alpha).low for at, each in powers.items()}
        weak = sorted((at for at in lows if lows[at] > 0), key=lambda at: -lows[at])
        donors = {at: np.full(len(self._rows), self._typical(at)) for at in weak[:_MOST_COLUMNS]}
        alone = {at: self._run({at: each}) for at, each in donors.items()}
        if not (found := self._cause(harm, donors, alone)):
            return None
        return replace(found[0], shown=tuple(powers[found[1]].value))

    def _powers(self) -> Iterator[tuple[int, Estimates]]:
        """Each column's AUC where it is filled in, from the other folds' rate at each value."""
        fold, good = self._rng.integers(5, size=len(self._rows)), self._cases.label == 1
        for at, column in enumerate(self._columns):
            known = ~np.isnan(self._x[:, at]) & (self._cases.label != UNKNOWN)
            if len(np.unique(self._side[known])) < 2:
                continue
            cell = cells(self._x[:, at], column, bins=int(np.clip(known.sum() // 200, 4, 20)))
            hits, rows = (
                np.bincount(cell, w)[cell] - np.bincount(5 * cell + fold, w)[5 * cell + fold]
                for w in (known & good, known)
            )
            yield at, self._matched_auc(cell, (hits + good[known].mean()) / (rows + 1), known)

    def _matched_auc(self, cell: Array, score: Array, among: Array) -> Estimates:
        """With both groups weighted to the same mix of cells. A group whose values merely lie
        closer together has a lower AUC, though each value means the same for it."""
        weight, width = np.where(among, self._cases.weight, 0), cell.max() + 1
        shares = np.bincount(self._side * width + cell, weight, 2 * width).reshape(2, width)
        shares = ratio(shares, shares.sum(axis=1, keepdims=True))
        weight = weight * np.nan_to_num(ratio(shares.min(axis=0)[cell], shares[self._side, cell]))
        cases = replace(self._cases, weight=weight)
        return measure(cases, self._sides, Decisions(np.zeros(len(cell), bool), score))["auc"]

    def at_equal_scores(self) -> Interval:
        """The gap in AUC, had both groups the same distribution of scores."""
        score = self._seen.subject.decisions.take(self._rows).score
        assert score is not None
        cell = cells(score, Column("score"), bins=int(np.clip(len(score) // 200, 4, 20)))
        return self._matched_auc(cell, score, self._cases.label != UNKNOWN).gap(HARMED, OTHER)

    def _typical(self, at: int) -> int:
        """A row with the column's median, or its commonest category."""
        values = self._x[:, at]
        known = values[~np.isnan(values)]
        usual = np.quantile(known, 0.5, method="lower")
        if self._columns[at].categorical:
            usual = np.bincount(known.astype(np.intp)).argmax()
        return int(self._rows[np.argmax(values == usual)])

    def distributions(self, harm: Harm) -> Cause | None:
        """Gives each of the harmed group the value of whoever has the same rank in the other."""
        distances = {at: self._distance(at) for at in range(len(self._columns))}
        differing = sorted(distances, key=lambda at: -distances[at])[: 2 * _MOST_COLUMNS]
        donors = {at: self._same_rank(at) for at in differing if distances[at] > 0}
        found = self._cause(harm, donors, {at: self._run({at: d}) for at, d in donors.items()})
        return found and found[0]

    def _distance(self, at: int) -> float:
        """How far the two groups' values lie apart beyond chance (Kolmogorov and Smirnov)."""
        own, theirs = (np.sort(self._x[rows, at]) for rows in self._filled(at))
        if not (len(own) and len(theirs)):
            return 0
        points = np.r_[own, theirs]
        below = [np.searchsorted(each, points, "right") / len(each) for each in (own, theirs)]
        return float(np.abs(below[0] - below[1]).max() - np.sqrt(1 / len(own) + 1 / len(theirs)))

    def _filled(self, at: int) -> Sequence[Array]:
        known = ~np.isnan(self._x[:, at])
        return [np.flatnonzero(known & (self._side == side)) for side in (HARMED, OTHER)]

    def _same_rank(self, at: int) -> Array:
        ranks = []
        for rows in self._filled(at):  # they are in a random order, which breaks ties
            rows = rows[np.argsort(self._x[rows, at], kind="stable")]
            weight = self._cases.weight[rows]
            ranks.append((rows, np.cumsum(weight) / weight.sum(), weight / weight.sum()))
        (own, rank, step), (theirs, their_rank, _) = ranks
        donors = self._rows.copy()
        donors[own] = self._rows[theirs[np.searchsorted(their_rank, rank - step / 2)]]
        return donors
