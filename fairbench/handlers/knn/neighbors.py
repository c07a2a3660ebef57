"""Exact nearest neighbors among rows that have missing values themselves.

The distance is the mean squared difference over the columns that both rows have, which orders
rows as scikit-learn's `nan_euclidean` does. A category is one column, with a squared difference
of 2 when it differs: that of one-hot columns, and the average one of a standardized number.
"""

import numpy as np

from fairbench.core.data import Array

_MISMATCH = 2.0
# Below both of these, comparing all pairs is quicker than loading numba.
_MOST_ROWS_COMPARED = 1500
_MOST_CELLS_COMPARED = 40_000
_PAIRS_AT_ONCE = 50_000


class Donors:
    def __init__(self, x: Array, categorical: Array) -> None:
        # With codes 2 apart, one capped square serves for both kinds of column.
        self._stretch = np.where(categorical, 2.0, 1.0)
        self._caps = np.where(categorical, _MISMATCH, np.inf)
        self._x = x * self._stretch
        self._index = None
        if len(x) > _MOST_ROWS_COMPARED or x.size > _MOST_CELLS_COMPARED:
            from fairbench.handlers.knn.neighbor_index import NeighborIndex

            self._index = NeighborIndex(self._x, self._caps)

    def nearest(self, x: Array, k: int, luck: Array) -> Array:
        """For each missing cell of `x`, row by row, the `k` nearest donors that have its column.

        The nearest comes first, and -1 stands where too few share a column with the row.
        A row's `luck`, in [0, 1), says where its search starts, and so which of tied donors wins.
        """
        x = x * self._stretch
        if self._index is not None:
            return self._index.nearest(x, k, luck)
        step = max(_PAIRS_AT_ONCE // len(self._x), 1)
        return np.concatenate(
            [
                self._compare_all(x[at : at + step], k, luck[at : at + step])
                for at in range(0, len(x), step)
            ]
        )

    def _compare_all(self, x: Array, k: int, luck: Array) -> Array:
        has, missing = ~np.isnan(self._x), np.isnan(x)
        sums = np.zeros((len(x), len(has)))
        for ours, theirs, cap in zip(x.T, self._x.T, self._caps, strict=True):
            sums += np.fmax(np.minimum((ours[:, None] - theirs) ** 2, cap), 0)  # NaN adds nothing
        shared = (~missing).astype(float) @ has.T
        distances = np.divide(sums, shared, out=np.full_like(sums, np.inf), where=shared > 0)
        order = ((luck * len(has)).astype(np.intp)[:, None] + np.arange(len(has))) % len(has)
        row, column = np.nonzero(missing)
        distances = np.take_along_axis(
            np.where(has.T[column], distances[row], np.inf), order[row], 1
        )
        cells = np.arange(len(row))
        found = np.empty((len(row), k), np.intp)
        for rank in range(k):
            best = distances.argmin(axis=1)
            found[:, rank] = np.where(np.isfinite(distances[cells, best]), order[row, best], -1)
            distances[cells, best] = np.inf
        return found
