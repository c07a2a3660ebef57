"""Imputers that complete the table as a matrix of low rank."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from fairbench.core.data import Array
from fairbench.core.draws import Draw
from fairbench.core.estimators import standardize_param
from fairbench.core.parameters import param
from fairbench.handlers.imputer import Features, Filler, Imputer, encode_frequent, max_levels_param
from fairbench.handlers.low_rank.completion import Completion, Matrix, iterative_svd, soft_impute

_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class _LowRank(Imputer):
    standardize: bool = standardize_param()
    max_levels: int = max_levels_param()

    def _complete(self, train: Features, method: Callable[[Matrix], Completion]) -> Filler:
        encoder, notes = encode_frequent(train, self.max_levels, standardize=self.standardize)

        def encoded(x: Array) -> Iterator[Array]:
            """In parts, since one-hot columns of all rows at once could take gigabytes."""
            step = max(_CELLS_AT_ONCE // encoder.width, 1)
            return (encoder.encode(x[at : at + step]) for at in range(0, len(x), step))

        # The methods start from zero and shrink towards it, so zero should be the mean.
        center = np.zeros(encoder.width)
        if self.standardize:
            parts = [(np.nansum(z, axis=0), (~np.isnan(z)).sum(axis=0)) for z in encoded(train.x)]
            total, count = np.sum(parts, axis=0)
            center = total / count
        matrix = Matrix((z - center for z in encoded(train.x)), encoder.width)
        completion = method(matrix)

        def decoded(parts: Iterable[Array]) -> Array:
            return np.concatenate([encoder.decode(z + center) for z in parts])

        def fill(rows: Features) -> Array:
            return decoded(completion.extend(z - center) for z in encoded(rows.x))

        completed = train.x.copy()
        completed[np.isnan(train.x).any(axis=1)] = decoded(matrix.parts)
        return Filler(fill, completed, notes)


@dataclass(frozen=True)
class SoftImpute(_LowRank):
    """Matrix completion by shrinking singular values, as in fancyimpute."""

    name = "softimpute"

    softimpute_shrinkage: float = param(
        0.02, "What each singular value loses, as a share of the largest.", low=1e-6, high=1
    )
    softimpute_rounds: int = param(100, "Most rounds of Softimpute.", low=1)

    def learn(self, train: Features, draw: Draw) -> Filler:
        return self._complete(
            train, lambda z: soft_impute(z, self.softimpute_shrinkage, self.softimpute_rounds)
        )


@dataclass(frozen=True)
class IterativeSvd(_LowRank):
    """Matrix completion by truncated SVD, less the noise in each component."""

    name = "iterative_svd"
    version = 2

    svd_rank: int | None = param(
        None, "Rank of the completion; by default a quarter of the columns, from 1 to 10.", low=1
    )
    svd_regularized: bool = param(True, "Shrink each component; false is fancyimpute's method.")

    def learn(self, train: Features, draw: Draw) -> Filler:
        rank = self.svd_rank or min(max(len(train.columns) // 4, 1), 10)
        return self._complete(
            train, lambda z: iterative_svd(z, rank, regularized=self.svd_regularized)
        )
