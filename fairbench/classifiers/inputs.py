"""The matrix that a classifier is fitted on."""

from typing import Any

import numpy as np

from fairbench.core.data import Array, Rows
from fairbench.core.encoding import Encoder

_SPARSE_FROM = 4  # encoded columns for each original one
_FIRST_ROWS = 64  # enough to show that most columns vary
_SMALL = 200_000  # cells; below this a sparse matrix only adds overhead


def varying(x: Array) -> Array:
    """Which columns hold more than one value, counting "missing" as a value."""
    differs = (x[:_FIRST_ROWS] != x[0]).any(axis=0)
    differs[~differs] = (x[:, ~differs] != x[0, ~differs]).any(axis=0)
    blank = np.isnan(x[0])
    blank[blank] = np.isnan(x[:, blank]).all(axis=0)
    return differs & ~blank


class Inputs:
    """Encoded rows, without the columns that were constant in training.

    Nothing can be learned from those, and a test row that differs there would meet an untrained
    weight or a variance of zero. Large, mostly categorical tables come as a sparse matrix.
    """

    def __init__(self, train: Rows, *, standardize: bool, sparse: bool = True) -> None:
        self.encoder = Encoder(train.x, train.schema.columns, scale=standardize)
        sizes = [block.stop - block.start for block in self.encoder.blocks]
        used = varying(train.x)
        self._columns, self.kept = np.flatnonzero(used), np.repeat(used, sizes)
        self.width = int(self.kept.sum())
        self._sparse = (
            sparse
            and self.width > _SPARSE_FROM * len(self._columns)
            and self.width * len(train) > _SMALL
        )

    def __call__(self, x: Array) -> Any:
        return self._encode_sparse(x) if self._sparse else self.dense(x)

    def dense(self, x: Array, dtype: type = np.float64) -> Array:
        encoded = self.encoder.encode(x, dtype)
        return encoded if self.kept.all() else encoded.compress(self.kept, axis=1)

    def _encode_sparse(self, x: Array) -> Any:
        from scipy.sparse import csr_matrix

        encoder = self.encoder
        values = np.empty((len(x), len(self._columns)))
        places = np.empty(values.shape, np.int32)
        start = 0
        for at, index in enumerate(self._columns):
            if (levels := encoder.levels.get(int(index))) is None:
                values[:, at] = (x[:, index] - encoder.center[index]) / encoder.spread[index]
                places[:, at] = start
                start += 1
            else:
                level, values[:, at] = encoder.level_of(x, int(index))
                places[:, at] = start + level
                start += len(levels)
        ends = np.arange(len(x) + 1) * len(self._columns)
        return csr_matrix((values.ravel(), places.ravel(), ends), (len(x), self.width))
