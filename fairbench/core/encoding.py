"""Between mixed columns and the all-numeric matrices that most methods need."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from fairbench.core.data import Array, Column

_CELLS_AT_ONCE = 200_000


def _seen(values: Array) -> Array:
    return values[~np.isnan(values)]


def _center_and_spread(values: Array) -> tuple[Array, Array]:
    return values.mean(axis=-1), np.where(np.ptp(values, axis=-1), values.std(axis=-1), 1.0)


class Encoder:
    """One-hot categories and standardized numbers, learned from training rows alone.

    A missing cell is NaN throughout its block. A category that training lacked is all zeros.
    """

    def __init__(self, x: Array, columns: Sequence[Column], *, scale: bool = True) -> None:
        self.levels = {
            index: np.flatnonzero(np.bincount(_seen(x[:, index]).astype(np.intp)))
            for index, column in enumerate(columns)
            if column.categorical
        }
        sizes = [len(self.levels[at]) if at in self.levels else 1 for at in range(len(columns))]
        ends = list(accumulate(sizes, initial=0))
        self.blocks = [slice(*pair) for pair in pairwise(ends)]
        self.width = ends[-1]
        self.center, self.spread = np.zeros(len(columns)), np.ones(len(columns))
        self._numeric = np.flatnonzero([not column.categorical for column in columns])
        self._numeric_places = np.array(ends)[self._numeric]
        if scale and len(x):
            step = max(_CELLS_AT_ONCE // len(x), 1)
            for start in range(0, len(self._numeric), step):
                self._learn_scale(x, self._numeric[start : start + step])

    def _learn_scale(self, x: Array, indices: Array) -> None:
        values = np.ascontiguousarray(x.T[indices])
        self.center[indices], self.spread[indices] = _center_and_spread(values)
        for at in np.flatnonzero(np.isnan(self.center[indices])):
            seen = _seen(values[at])
            found = _center_and_spread(seen) if len(seen) else (0, 1)
            self.center[indices[at]], self.spread[indices[at]] = found

    def encode(self, x: Array, dtype: type = np.float64) -> Array:
        numbers = x.take(self._numeric, axis=1).astype(float, copy=False)
        numbers -= self.center[self._numeric]
        numbers /= self.spread[self._numeric]
        if not self.levels:
            return numbers.astype(dtype, copy=False)
        encoded: Array = np.zeros((len(x), self.width), dtype)
        encoded[:, self._numeric_places] = numbers
        for index, levels in self.levels.items():
            if len(levels):
                level, known = self.level_of(x, index)
                block = encoded[:, self.blocks[index]]
                block[np.arange(len(x)), level] = known
                block[np.isnan(x[:, index])] = np.nan
        return encoded

    def level_of(self, x: Array, index: int) -> tuple[Array, Array]:
        """Each row's place in a categorical column's block, and whether it has one."""
        levels = self.levels[index]
        places = np.zeros(levels[-1] + 2, np.intp)  # the last is for missing and unseen ones
        places[levels] = np.arange(len(levels))
        level = places[np.fmin(x[:, index], len(places) - 1).astype(np.intp)]
        return level, levels[level] == x[:, index]

    def decode(self, encoded: Array) -> Array:
        """Back to columns; each block becomes its strongest category."""
        x = np.full((len(encoded), len(self.blocks)), np.nan)
        for index, block in enumerate(self.blocks):
            if index not in self.levels:
                x[:, index] = encoded[:, block.start] * self.spread[index] + self.center[index]
            elif len(self.levels[index]):
                x[:, index] = self.levels[index][encoded[:, block].argmax(axis=1)]
        return x
