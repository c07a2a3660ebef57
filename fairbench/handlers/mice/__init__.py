"""MICE: a linear model for each column in turn, round after round."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from fairbench.core.components import Handled
from fairbench.core.data import Rows
from fairbench.core.draws import Draw
from fairbench.core.estimators import standardize_param
from fairbench.core.parameters import param
from fairbench.handlers.imputer import (
    Features,
    Filler,
    Imputer,
    encode_frequent,
    imputations_param,
    imputed_several_times,
    max_levels_param,
    typical,
)
from fairbench.handlers.mice.chain import LinearChain
from fairbench.handlers.mice.draws import DrawnChain


@dataclass(frozen=True)
class Mice(Imputer):
    """Chained ridge regressions, as in IterativeImputer; categories are classified."""

    name = "mice"

    standardize: bool = standardize_param()
    max_levels: int = max_levels_param()
    mice_rounds: int = param(10, "Most rounds of MICE over all columns.", low=1, thesis=5)
    mice_order: str = param(
        "ascending", "Order of the columns, by their number of missing values.",
        choices=("ascending", "descending"), thesis="descending",
    )  # fmt: skip
    mice_penalty: float = param(1.0, "L2 penalty of MICE's linear models.", low=0, thesis=0.0)

    def learn(self, train: Features, draw: Draw) -> Filler:
        encoder, notes = encode_frequent(train, self.max_levels, standardize=self.standardize)
        order = np.argsort(np.isnan(train.x).sum(axis=0), kind="stable")
        chain = LinearChain(encoder, typical(train), self.mice_penalty)
        completed = chain.fit(
            train.x, order if self.mice_order == "ascending" else order[::-1], self.mice_rounds
        )
        return Filler(lambda rows: chain.transform(rows.x), completed, notes)


@dataclass(frozen=True)
class MultipleImputation(Imputer):
    """Several tables drawn by chained equations with mean matching, and one model for each."""

    name = "multiple_imputation"

    max_levels: int = max_levels_param()
    imputations: int = imputations_param(5)
    sampling_rounds: int = param(5, "Rounds of draws over all columns, for each table.", low=1)

    def fit(self, train: Rows, draw: Draw) -> Handled:
        return imputed_several_times(partial(super().fit, train), draw, self.imputations)

    def learn(self, train: Features, draw: Draw) -> Filler:
        encoder, notes = encode_frequent(train, self.max_levels, standardize=True)
        chain = DrawnChain(encoder, typical(train), self.sampling_rounds, draw.rng(self.name))
        completed = chain.fit(train.x)
        return Filler(lambda rows: chain.transform(rows.x, rows.row), completed, notes)
