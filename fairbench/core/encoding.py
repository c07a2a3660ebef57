"""Between mixed columns and the all-numeric matrices that most methods need."""

from collections.abc import Sequence

import numpy as np

from fairbench.core.data import Array, Column


class Encoder:
    """One-hot categories and standardized numbers, learned from training rows alone.

    A missing cell is NaN throughout its block. A category that training lacked is all zeros.
    """

    def __init__(self, x: Array, columns: Sequence[Column], *, scale: bool = True) -> None:
        self.levels: dict[int, Array] = {}
        self.blocks: list[slice] = []
        self.center = np.zeros(len(columns))
        self.spread = np.ones(len(columns))
        self.width = 0
        for index, column in enumerate(columns):
            seen = x[:, index][~np.isnan(x[:, index])]
            size = 1
            if column.categorical:
                self.levels[index] = np.flatnonzero(np.bincount(seen.astype(np.intp)))
                size = len(self.levels[index])
            elif scale and len(seen):
                self.center[index] = seen.mean()
                self.spread[index] = seen.std() if np.ptp(seen) else 1.0
            self.blocks.append(slice(self.width, self.width + size))
            self.width += size

    def encode(self, x: Array, dtype: type = np.float64) -> Array:
        encoded: Array = np.empty((len(x), self.width), dtype)
        for index, block in enumerate(self.blocks):
            values = x[:, index, None]
            if index in self.levels:
                encoded[:, block] = values == self.levels[index]
                encoded[np.isnan(x[:, index]), block] = np.nan
            else:
                encoded[:, block] = (values - self.center[index]) / self.spread[index]
        return encoded

    def decode(self, encoded: Array) -> Array:
        """Back to columns; each block becomes its strongest category."""
        x = np.full((len(encoded), len(self.blocks)), np.nan)
        for index, block in enumerate(self.blocks):
            if index not in self.levels:
                x[:, index] = encoded[:, block.start] * self.spread[index] + self.center[index]
            elif len(self.levels[index]):
                x[:, index] = self.levels[index][encoded[:, block].argmax(axis=1)]
        return x
