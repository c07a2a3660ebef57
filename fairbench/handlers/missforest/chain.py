"""MissForest: a random forest for each column in turn."""

from collections.abc import Sequence

import numpy as np

from fairbench.core.data import Array, Column
from fairbench.core.draws import Draw
from fairbench.handlers.missforest.forest import Forest


class ForestChain:
    def __init__(self, columns: Sequence[Column], start: Array, trees: int, draw: Draw) -> None:
        self._categorical = np.array([column.categorical for column in columns])
        self._start = start
        self._trees = trees
        self._draw = draw

    def fit(self, x: Array, rounds: int) -> Array:
        """Stop at the first round that settles neither numbers nor categories, and undo it."""
        self._missing = missing = np.isnan(x)
        self._order = np.argsort(missing.sum(axis=0), kind="stable")
        self._x = np.where(missing, self._start, x)
        incomplete = [column for column in self._order if missing[:, column].any()]
        spread = np.nanstd(x, axis=0)
        spread[spread == 0] = 1
        last_change = np.full(2, np.inf)
        # With one incomplete column, the predictors never change.
        for done in range(rounds if len(incomplete) > 1 else 1):
            before = self._x.copy()
            for column in incomplete:
                rows = missing[:, column]
                self._x[rows, column] = self._forest(column, done).predict(self._x[rows])
            moved = (self._x - before) / spread
            change = np.array(
                [
                    (moved[:, ~self._categorical] ** 2).sum(),
                    (moved[:, self._categorical] != 0).sum(),
                ]
            )
            if (change >= last_change).all():
                self._x = before
                break
            last_change = change
        self._rounds = max(done + 1, min(rounds, 3))
        return self._x

    def transform(self, x: Array) -> Array:
        """Go round new rows with forests grown on the completed training rows."""
        missing = np.isnan(x)
        x = np.where(missing, self._start, x)
        forests = {at: self._forest(at, -1) for at in self._order if missing[:, at].any()}
        for _ in range(self._rounds):
            for column, forest in forests.items():
                rows = missing[:, column]
                x[rows, column] = forest.predict(x[rows])
        return x

    def _forest(self, column: int, round_: int) -> Forest:
        rng = self._draw.rng(f"missforest {column} {round_}")
        observed = self._x[~self._missing[:, column]]
        return Forest(observed, self._categorical, column, self._trees, rng)
