"""Imputation from the nearest rows."""

from dataclasses import dataclass

import numpy as np

from fairbench.core.data import Array
from fairbench.core.draws import Draw
from fairbench.core.encoding import Encoder
from fairbench.core.estimators import standardize_param, uniform_by_row
from fairbench.core.parameters import param
from fairbench.handlers.imputer import Features, Filler, Imputer
from fairbench.handlers.knn.neighbors import Donors


@dataclass(frozen=True)
class Knn(Imputer):
    """Fill from the nearest training rows that have the value, as KNNImputer does."""

    name = "knn"
    version = 2

    standardize: bool = standardize_param()
    knn_neighbors: int = param(
        5, "Rows that a missing value is taken from.", low=1, high=100, thesis=1
    )

    def learn(self, train: Features, draw: Draw) -> Filler:
        rng = draw.rng("knn")
        seed = int(rng.integers(2**63))
        x = train.x[rng.permutation(len(train.x))]  # so that row order cannot decide a tie
        spread = Encoder(train.x, train.columns, scale=self.standardize).spread
        categorical = train.categorical
        donors = Donors(x / spread, categorical)

        def fill(rows: Features) -> Array:
            luck = uniform_by_row(rows.row, seed)
            found = donors.nearest(rows.x / spread, self.knn_neighbors, luck)
            row, column = np.nonzero(np.isnan(rows.x))
            values = np.ma.array(x[found, column[:, None]], mask=found < 0)
            filled = rows.x.copy()
            filled[row, column] = np.where(
                categorical[column],
                _vote(values.filled(np.nan)),
                values.mean(axis=1).filled(np.nan),
            )
            return filled

        return Filler(fill)


def _vote(values: Array) -> Array:
    """Each row's most frequent value; the nearest donor's, which comes first, wins a draw."""
    votes = np.column_stack([(values == donor[:, None]).sum(axis=1) for donor in values.T])
    return values[np.arange(len(values)), votes.argmax(axis=1)]
