"""MICE: a linear model for each column in turn, round after round."""

from dataclasses import dataclass

import numpy as np

from fairbench.core.draws import Draw
from fairbench.core.estimators import standardize_param
from fairbench.core.parameters import param
from fairbench.handlers.imputer import (
    Features,
    Filler,
    Imputer,
    encode_frequent,
    max_levels_param,
    typical,
)
from fairbench.handlers.mice.chain import LinearChain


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
