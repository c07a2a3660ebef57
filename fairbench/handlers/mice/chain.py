"""Imputation by chained equations.

On numbers this is scikit-learn's `IterativeImputer` over ridge regression, which cannot classify
and is cubic in the columns. Here every model is solved from one matrix of cross-products, so a step
costs only as much as the rows that it changes.
"""

import numpy as np

from fairbench.core.data import Array
from fairbench.core.encoding import Encoder

_TOLERANCE = 1e-3
_LEAST_PENALTY = 1e-6  # one-hot columns are collinear


class ColumnModels:
    """A linear model of each column from the others, on rows that are being completed."""

    def __init__(self, encoder: Encoder, start: Array, penalty: float) -> None:
        self._encoder = encoder
        self._start = start
        self._penalty = max(penalty, _LEAST_PENALTY)
        self._center = encoder.encode(start[None])[0]  # keeps the cross-products precise
        for column in encoder.levels:
            self._center[encoder.blocks[column]] = 0
        self._products = np.empty(0)  # of the design's columns

    def _design(self, x: Array) -> Array:
        z = np.ones((len(x), self._encoder.width + 1))
        z[:, :-1] = self._encoder.encode(np.where(np.isnan(x), self._start, x))
        z[:, :-1] -= self._center
        return z

    def _columns(self, z: Array) -> Array:
        return self._encoder.decode(z[:, :-1] + self._center)

    def _leave_out(self, lacking: Array, column: int) -> Array:
        """The model of a column, from all rows but those that lack it."""
        self._observed = self._products - lacking.T @ lacking
        return self._solve(self._observed, column)

    def _put_back(self, filled: Array, column: int) -> None:
        """Count the rows that were left out, with their new values."""
        block = self._encoder.blocks[column]
        self._products[block] = self._observed[block] + filled[:, block].T @ filled
        self._products[:, block] = self._products[block].T

    def _solve(self, products: Array, column: int) -> Array:
        """Weights on the whole design, the last for the constant, from its cross-products."""
        block = self._encoder.blocks[column]
        count = products[-1, -1]
        means = products[-1] / count
        scatter = np.multiply.outer(products[-1], -means)
        scatter += products
        # Rows and columns that are no predictors are cleared, which is quicker than cutting them.
        unused = np.r_[block, -1]
        scatter[unused] = 0
        shared = scatter[:, block].copy()
        scatter[:, unused] = 0
        np.einsum("ii->i", scatter)[:] += self._penalty
        if column not in self._encoder.levels:
            weights = np.linalg.solve(scatter, shared)
            weights[-1] = means[block] - means @ weights
            return weights
        sizes = products[-1, block]
        offsets = shared / sizes  # each category's mean, from the overall mean
        scatter -= shared @ offsets.T
        weights = count * np.linalg.solve(scatter, offsets)
        weights[-1] = np.log(sizes) - (offsets * weights).sum(axis=0) / 2 - means @ weights
        return weights


class LinearChain(ColumnModels):
    """Fills each blank with its likeliest value."""

    def fit(self, x: Array, order: Array, rounds: int) -> Array:
        self._steps: list[tuple[int, Array | None]] = []
        missing = np.isnan(x)
        z = self._design(x)
        self._products = z.T @ z
        enough = _TOLERANCE * np.abs(z[:, :-1] + self._center).max()
        for _ in range(rounds):
            moved = np.zeros(len(x))
            for column in order:
                rows = np.flatnonzero(missing[:, column])
                if not len(rows):
                    self._steps.append((column, None))
                    continue
                block, lacking = self._encoder.blocks[column], z[rows]
                weights = self._leave_out(lacking, column)
                lacking[:, block] = self._predict(lacking, column, weights)
                moved[rows] += np.abs(lacking[:, block] - z[rows, block]).sum(axis=1)
                z[rows, block] = lacking[:, block]
                self._put_back(lacking, column)
                self._steps.append((column, weights))
            if moved.max() < enough:
                break
        return self._columns(z)

    def transform(self, x: Array) -> Array:
        """Replay the steps. A column that was complete in training is fitted when first needed."""
        z = self._design(x)
        late: dict[int, Array] = {}
        for column, weights in self._steps:
            rows = np.flatnonzero(np.isnan(x[:, column]))
            if len(rows):
                if weights is None and column not in late:
                    late[column] = self._solve(self._products, column)
                model = late[column] if weights is None else weights
                z[rows, self._encoder.blocks[column]] = self._predict(z[rows], column, model)
        return self._columns(z)

    def _predict(self, z: Array, column: int, weights: Array) -> Array:
        scores = z @ weights
        if column in self._encoder.levels:
            return np.eye(scores.shape[1])[scores.argmax(axis=1)]
        return scores
