"""Parity constraints with row weights, for fairlearn's `ExponentiatedGradient`.

Its own take no weights, and spend most of a small fit in pandas. These are the same constraints
as plain arrays, on distinct rows with a count each.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from fairlearn.reductions import ClassificationMoment, ExponentiatedGradient
from sklearn import clone

from fairbench.core.data import Array


class _Weighted(ClassificationMoment):
    def __init__(self, weight: Array) -> None:
        super().__init__()
        self._weight = weight

    def load_data(self, X: Any, y: Array, **_: Any) -> None:
        self.X, self._y = X, y

    @property
    def total_samples(self) -> float:
        return self._weight.sum()


class _Error(_Weighted):
    def load_data(self, X: Any, y: Array, **_: Any) -> None:
        super().load_data(X, y)
        self._signed = pd.Series(self._weight * (2 * y - 1))

    def gamma(self, predictor: Callable[[Any], Array]) -> pd.Series:
        return pd.Series([self._weight @ (predictor(self.X) != self._y) / self.total_samples])

    def signed_weights(self) -> pd.Series:
        return self._signed


class _Parity(_Weighted):
    """Each group's selection rate is within `slack` of everyone's, among rows of one `event`."""

    def __init__(self, event: Array, group: Array, weight: Array, slack: float) -> None:
        super().__init__(weight)
        cells, self._cell = np.unique(2 * group + event, return_inverse=True)
        self._sizes = np.bincount(self._cell, weight)
        self._events = [np.flatnonzero(cells % 2 == code) for code in np.unique(cells % 2)]
        together = (cells % 2)[:, None] == cells % 2
        # From each cell's selected weight to its rate minus its event's.
        self._excess = np.diag(1 / self._sizes) - together / (together @ self._sizes)[:, None]
        self._bound = pd.Series(slack, pd.RangeIndex(2 * len(cells)))

    @property
    def index(self) -> pd.Index:
        return self._bound.index

    def bound(self) -> pd.Series:
        return self._bound

    def default_objective(self) -> _Error:
        return _Error(self._weight)

    def gamma(self, predictor: Callable[[Any], Array]) -> pd.Series:
        excess = self._excess @ np.bincount(self._cell, self._weight * predictor(self.X))
        return pd.Series(np.concatenate([excess, -excess]), self.index)

    def signed_weights(self, lambda_vec: pd.Series) -> Array:
        by_cell = -self.total_samples * self._net(lambda_vec) @ self._excess
        return by_cell[self._cell] * self._weight

    def project_lambda(self, lambda_vec: pd.Series) -> pd.Series:
        """The smallest multipliers that put the same weights on the rows."""
        net = self._net(lambda_vec)
        for cells in self._events:
            sizes = self._sizes[cells]
            ratios = net[cells] / sizes
            order = np.argsort(ratios, kind="stable")
            median = order[np.searchsorted(np.cumsum(sizes[order]), sizes.sum() / 2)]
            net[cells] -= ratios[median] * sizes
        return pd.Series(np.concatenate([net, -net]).clip(min=0), self.index)

    @staticmethod
    def _net(lambda_vec: pd.Series) -> Array:
        return np.subtract(*lambda_vec.to_numpy(float).reshape(2, -1))


def reduce(
    learner: Any, x: Any, y: Array, event: Array, group: Array, weight: Array, slack: float
) -> list[tuple[float, Any]]:
    """The fair mixture: each classifier with its chance of being the one that answers."""
    unconstrained = clone(learner).fit(x, y, weight)
    if group.min() == group.max():  # as for a group's own model: no rate can differ
        return [(1.0, unconstrained)]
    # fairlearn's own stopping rule, half the standard error of the error rate, but with weights.
    error = np.average(unconstrained.predict(x) != y, weights=weight)
    nu = 0.5 * np.sqrt(error * (1 - error) / weight.sum())
    search = ExponentiatedGradient(learner, _Parity(event, group, weight, slack), nu=max(nu, 1e-6))
    search.fit(x, y)
    return [(share, search.predictors_[at]) for at, share in search.weights_.items() if share > 0]
