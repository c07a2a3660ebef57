"""One table of a multiple imputation, drawn by chained equations.

The table must vary as much as what is unknown: the models, and each value given its model. So the
training rows get the random weights of the Bayesian bootstrap, which makes every fitted model a
draw from its posterior. A number then comes from a donor with a like prediction (predictive mean
matching), and a category from its probabilities under discriminant analysis.
"""

from collections.abc import Callable

import numpy as np

from fairbench.core.data import Array
from fairbench.core.encoding import Encoder
from fairbench.core.estimators import draw_category, uniform_by_row
from fairbench.handlers.mice.chain import ColumnModels

_PENALTY = 1.0
_DONORS = 5
_DIGITS = 9  # predictions that differ by rounding alone are ties

# From rows of the design and a number in [0, 1) for each: their block of the design.
Sampler = Callable[[Array, Array], Array]


class DrawnChain(ColumnModels):
    def __init__(
        self, encoder: Encoder, start: Array, rounds: int, rng: np.random.Generator
    ) -> None:
        super().__init__(encoder, start, _PENALTY)
        self._rounds, self._rng = rounds, rng

    def fit(self, x: Array) -> Array:
        self._x, self._missing = x, np.isnan(x)
        self._weight = len(x) * self._rng.dirichlet(np.ones(len(x)))
        self._seeds = self._rng.integers(2**63, size=(self._rounds + 1, x.shape[1]))
        self._z = z = self._design(self._any_donors(x, np.arange(len(x))))
        root = np.sqrt(self._weight)[:, None]
        weighted = z * root
        self._products = weighted.T @ weighted
        self._samplers: dict[int, Sampler] = {}
        for _ in range(self._rounds):
            for column in np.flatnonzero(self._missing.any(axis=0)).tolist():
                rows = np.flatnonzero(self._missing[:, column])
                model = self._leave_out(z[rows] * root[rows], column)
                self._samplers[column] = sample = self._sampler(column, model)
                z[rows, self._encoder.blocks[column]] = sample(z[rows], self._rng.random(len(rows)))
                self._put_back(z[rows] * root[rows], column)
        return self._columns(z)

    def transform(self, x: Array, row: Array) -> Array:
        """Go round new rows with the last models. `row` decides each one's draws."""
        missing = np.isnan(x)
        z = self._design(self._any_donors(x, row))
        for seeds in self._seeds[1:]:
            for column in np.flatnonzero(missing.any(axis=0)).tolist():
                if column not in self._samplers:  # it was complete in training
                    model = self._solve(self._products, column)
                    self._samplers[column] = self._sampler(column, model)
                rows = np.flatnonzero(missing[:, column])
                luck = uniform_by_row(row[rows], seeds[column])
                z[rows, self._encoder.blocks[column]] = self._samplers[column](z[rows], luck)
        return self._columns(z)

    def _any_donors(self, x: Array, row: Array) -> Array:
        """The start: each blank has the value of a random training row."""
        x = x.copy()
        for column in np.flatnonzero(np.isnan(x).any(axis=0)):
            seen, rows = self._x[~self._missing[:, column], column], np.isnan(x[:, column])
            luck = uniform_by_row(row[rows], self._seeds[0, column])
            x[rows, column] = seen[(luck * len(seen)).astype(np.intp)]
        return x

    def _sampler(self, column: int, model: Array) -> Sampler:
        def category(z: Array, luck: Array) -> Array:
            scores = z @ model
            chances = np.exp(scores - scores.max(axis=1, keepdims=True))
            return np.eye(scores.shape[1])[draw_category(chances, luck)]

        return category if column in self._encoder.levels else self._matcher(column, model[:, 0])

    def _matcher(self, column: int, model: Array) -> Sampler:
        """Donors lie on a line in the order of their predictions, each as long as its weight."""
        predicted = (self._z @ model).round(_DIGITS)
        donors = np.flatnonzero(~self._missing[:, column])
        donors = donors[np.argsort(predicted[donors], kind="stable")]
        predicted, values = predicted[donors], self._z[donors, self._encoder.blocks[column]]
        line = np.r_[0, self._weight[donors].cumsum()]

        def match(z: Array, luck: Array) -> Array:
            wanted = (z @ model).round(_DIGITS)
            low = np.maximum(line[predicted.searchsorted(wanted, "left")] - _DONORS / 2, 0)
            high = np.minimum(line[predicted.searchsorted(wanted, "right")] + _DONORS / 2, line[-1])
            return values[line[1:-1].searchsorted(low + luck * (high - low))]

        return match
