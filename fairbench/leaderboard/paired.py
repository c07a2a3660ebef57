"""Weighted means of scores over cells, and paired tests of which entry's mean is lower.

Cells on the same people add their sketches, which measures how their errors are correlated. Cells
on other people are independent. Errors that cannot be paired are added in full, which is safe
however they are correlated.

No sign is taken on trust. Noise inflates a size near zero, and a mean over cells does not average
that away, so the entry that is to be shown worse has the inflation taken off. The other must stay
ahead with its uncertain signs reversed too (an intersection–union test).
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from fairbench.core.data import Array
from fairbench.leaderboard.measures import Reading, Term
from fairbench.metrics.multiplicity import ALPHA
from fairbench.metrics.sketch import Sketch, combined_errors

# Signs are reversed together, of the gaps that lie within so many standard errors of zero.
_THRESHOLDS = (0, 0.5, 1, 2, 3, np.inf)
_PAIRS_AT_ONCE = 2000
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class _Sketches:
    """Some entries' weighted sketches, by entry and cell, in cells that have the same rows."""

    like: Sketch
    members: Array  # for each entry, whether it is one of them
    cells: list[int]
    largest: Array
    runner_up: Array


class _Test(NamedTuple):
    """Each by threshold and pair."""

    lead: Array
    error: Array
    freedom: Array


class Scores:
    """Readings by entry and cell. Cells are independent unless they have the same `people`."""

    def __init__(
        self, readings: Sequence[Sequence[Reading]], weights: Array, people: Sequence[Hashable]
    ) -> None:
        def table(read: Callable[[Any], float]) -> Array:
            return np.array([list(map(read, entry)) for entry in readings], float)

        self.weights = weights
        self._largest = table(lambda each: each.largest.value)
        self._offset = table(lambda each: each.offset)
        self._reach = table(lambda each: each.largest.reach)
        self._freedom = table(lambda each: each.freedom)
        self._error = table(lambda each: each.error) + _TINY
        self._is_size = readings[0][0].runner_up is not None
        self._uncertain = np.zeros((1, *self._largest.shape), bool)  # by threshold
        self._ahead = np.zeros_like(self._largest)  # of the runner-up
        self._inflation = np.zeros_like(self._largest)
        self._blocks: dict[Hashable, list[int]] = defaultdict(list)
        for cell, who in enumerate(people):
            self._blocks[who].append(cell)
        if self._is_size:
            self._refine_errors(readings)
            self._ahead = self._largest - table(lambda each: each.runner_up.value)
            distance = self._ahead / 2 / self._error
            thresholds = _THRESHOLDS if len(weights) > 1 else (0, np.inf)
            self._uncertain = distance < np.reshape(thresholds, (-1, 1, 1))
            # Its mean is E|x| − |Ex| where Ex = 0, and exceeds that everywhere else.
            self._inflation = np.sqrt(6 / np.pi) * self._error * np.exp(-(distance**2))
        self._sketches = {who: self._paired(readings, cells) for who, cells in self._blocks.items()}

    def _refine_errors(self, readings: Sequence[Sequence[Reading]]) -> None:
        alike: dict[str, list[tuple[int, int, Sketch]]] = defaultdict(list)
        for entry, row in enumerate(readings):
            for cell, each in enumerate(row):
                if sketch := each.largest.sketch:
                    alike[sketch.rows].append((entry, cell, sketch))
        for entries, cells, sketches in (zip(*each, strict=True) for each in alike.values()):
            error, _ = combined_errors(sketches[0], np.array([s.numbers for s in sketches]))
            self._error[entries, cells] = np.fmin(self._error[entries, cells], error + _TINY)

    def _paired(self, readings: Sequence[Sequence[Reading]], cells: list[int]) -> list[_Sketches]:
        """Entries are paired if their sketches are of the same rows in every one of the cells."""
        kinds: dict[tuple[str | None, ...], list[int]] = defaultdict(list)
        for entry, row in enumerate(readings):
            kinds[tuple(_rows(row[cell]) for cell in cells)].append(entry)
        found = []
        for kind, entries in kinds.items():
            for rows in filter(None, dict.fromkeys(kind)):
                some = [cell for cell, own in zip(cells, kind, strict=True) if own == rows]
                grid = [[readings[entry][cell] for cell in some] for entry in entries]
                largest = _numbers([[each.largest for each in row] for row in grid])
                other = _numbers([[each.runner_up or each.largest for each in row] for row in grid])
                weights = self.weights[some, None]
                members = np.zeros(len(readings), bool)
                members[entries] = True
                like = grid[0][0].largest.sketch
                assert like
                found.append(_Sketches(like, members, some, weights * largest, weights * other))
        return found

    @property
    def by_cell(self) -> Array:
        """A size is corrected for the noise in it: √max(0, x² − se²)."""
        if not self._is_size:
            return self._largest
        noise = np.nan_to_num(self._error)
        return np.asarray(np.sqrt(np.maximum(self._largest**2 - noise**2, 0)) - self._offset)

    @property
    def estimates(self) -> Array:
        return np.asarray(self.by_cell @ self.weights)

    @property
    def uncorrected(self) -> Array:
        return np.asarray((self._largest - self._offset) @ self.weights)

    @property
    def is_paired(self) -> bool:
        cells = (s.cells for each in self._sketches.values() for s in each if s.members.all())
        return sum(map(len, cells)) == len(self.weights)

    def intervals(self) -> tuple[Array, Array]:
        """Each entry's 95% interval, which holds its estimate. With one cell it is the run's."""
        if len(self.weights) == 1:
            reach, inflation = self._reach[:, 0], np.zeros(1)
        else:
            _, error, freedom = self._test(np.arange(len(self._largest)), None)
            reach = stdtrit(freedom[0], 1 - ALPHA / 2) * error[0]
            inflation = self._inflation @ self.weights
        low = np.minimum(self.uncorrected - inflation - reach, self.estimates)
        if self._is_size:
            low = np.maximum(low, 0 - self._offset @ self.weights)
        return low, self.uncorrected + reach

    def p_values(self, worse: Array, better: Array, margin: float = 0) -> Array:
        """Two-sided, for each pair: that `worse` scores higher by more than `margin`."""
        found = [np.zeros(0)]
        for start in range(0, len(worse), _PAIRS_AT_ONCE):
            some = slice(start, start + _PAIRS_AT_ONCE)
            lead, error, freedom = self._test(worse[some], better[some])
            found.append(2 * stdtr(freedom, (margin - lead) / error).max(axis=0))
        return np.fmin(np.concatenate(found), 1)  # with no interval there is no evidence

    def least_difference(self, worse: Array, better: Array) -> Array:
        """The low end of the 95% interval of `worse` − `better`."""
        lead, error, freedom = self._test(worse, better)
        reach = stdtrit(freedom, 1 - ALPHA / 2) * error
        end = (lead - reach).min(axis=0)
        # Sizes cannot differ by more than the gaps do, whatever their signs.
        end = np.where((self._largest[worse] == self._largest[better]).all(axis=1), -reach[0], end)
        return np.minimum(end, self.estimates[worse] - self.estimates[better])

    def _test(self, a: Array, b: Array | None) -> _Test:
        """How far a is above b, or above zero, for each choice of b's uncertain signs."""
        shape = 1 if b is None else len(self._uncertain), len(a)
        lead = np.zeros(shape) + (self.uncorrected - self._inflation @ self.weights)[a]
        if b is not None:
            lead -= self.uncorrected[b]
        variance, satterthwaite = np.zeros(shape), np.zeros(shape)
        for who, cells in self._blocks.items():
            error, over_freedom = np.zeros(shape), np.zeros(shape)
            unpaired = np.zeros((len(a), len(self.weights)))
            unpaired[:, cells] = self.weights[cells]
            for each in self._sketches[who]:
                pairs = np.flatnonzero(each.members[a] & each.members[a if b is None else b])
                if len(pairs):
                    numbers, added = self._difference(each, a[pairs], b if b is None else b[pairs])
                    part, freedom = combined_errors(each.like, numbers)
                    lead[:, pairs] += added
                    error[:, pairs] += part
                    over_freedom[:, pairs] += part / freedom
                    unpaired[pairs[:, None], each.cells] = 0
            for entry in (a,) if b is None else (a, b):
                parts = np.where(unpaired > 0, unpaired * self._error[entry], 0)
                error += parts.sum(axis=1)
                over_freedom += (parts / self._freedom[entry]).sum(axis=1)
            variance += error**2
            satterthwaite += error**3 * over_freedom
        error = np.sqrt(variance) + _TINY
        return _Test(lead, error, np.maximum(error**4 / (satterthwaite + _TINY**5), 1))

    def _difference(self, each: _Sketches, a: Array, b: Array | None) -> tuple[Array, Array]:
        """The sketch of a − b over these cells, and what the reversed signs add to a's lead."""
        place = np.cumsum(each.members) - 1
        own = each.largest[place[a]]
        numbers, added = own.sum(axis=1)[None], np.zeros(1)
        if b is not None:
            usual, other = own - each.largest[place[b]], own - each.runner_up[place[b]]
            # A reversal always adds to the lead, so only one that adds error too can weaken it.
            widens = (other**2 - usual**2)[:, :, 1:].sum(axis=2) > 0
            reversals = self._uncertain[:, b][:, :, each.cells] & widens
            numbers = usual.sum(axis=1) + np.einsum("tpc,pcn->tpn", reversals, other - usual)
            added = np.where(reversals, self._ahead[b][:, each.cells], 0) @ self.weights[each.cells]
        numbers[:, :, 0] = np.hypot.reduce(own[:, :, 0], axis=1, initial=0)  # it does not cancel
        return numbers, added


def _rows(reading: Reading) -> str | None:
    own, other = reading.largest.sketch, (reading.runner_up or reading.largest).sketch
    return own.rows if own and other and own.rows == other.rows else None


def _numbers(terms: Sequence[Sequence[Term]]) -> Array:
    return np.array([[term.sketch.numbers for term in row if term.sketch] for row in terms])
