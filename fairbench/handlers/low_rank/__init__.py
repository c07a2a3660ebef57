"""Imputers that complete the table as a matrix of low rank."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fairbench.core.data import Array
from fairbench.core.draws import Draw
from fairbench.core.estimators import standardize_param
from fairbench.core.parameters import param
from fairbench.handlers.imputer import Features, Filler, Imputer, encode_frequent, max_levels_param
from fairbench.handlers.low_rank.completion import Completion, iterative_svd, soft_impute


@dataclass(frozen=True)
class _LowRank(Imputer):
    standardize: bool = standardize_param()
    max_levels: int = max_levels_param()

    def _complete(self, train: Features, method: Callable[[Array], Completion]) -> Filler:
        encoder, notes = encode_frequent(train, self.max_levels, standardize=self.standardize)
        z = encoder.encode(train.x)
        # The methods start from zero and shrink towards it, so zero should be the mean.
        center = np.nanmean(z, axis=0) if self.standardize else 0.0
        z -= center
        completion = method(z)

        def fill(rows: Features) -> Array:
            return encoder.decode(completion.extend(encoder.encode(rows.x) - center) + center)

        return Filler(fill, encoder.decode(completion.matrix + center), notes)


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
    """Matrix completion by truncated SVD, as in fancyimpute."""

    name = "iterative_svd"

    svd_rank: int | None = param(
        None, "Rank of the completion; by default a quarter of the columns, from 1 to 10.", low=1
    )

    def learn(self, train: Features, draw: Draw) -> Filler:
        rank = self.svd_rank or min(max(len(train.columns) // 4, 1), 10)
        return self._complete(train, lambda z: iterative_svd(z, rank))
