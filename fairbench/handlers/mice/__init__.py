"""MICE: a linear model for each column in turn, round after round."""

from dataclasses import dataclass

import numpy as np

from fairbench.core.draws import Draw
from fairbench.core.encoding import Encoder
from fairbench.core.estimators import convergence_notes, standardize_param
from fairbench.core.parameters import param
from fairbench.handlers.imputer import (
    Features,
    Filler,
    Imputer,
    encode_frequent,
    max_levels_param,
    typical,
)
from fairbench.handlers.mice.chain import LEAST_PENALTY, LinearChain

# IterativeImputer cannot classify, and takes rows × columns³ steps a round. Past this, or with
# categories, `LinearChain` solves the same equations.
_MOST_STOCK_WORK = 2e7


@dataclass(frozen=True)
class Mice(Imputer):
    """scikit-learn's IterativeImputer over ridge regression; categories are classified."""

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
        if not encoder.levels and len(train.x) * encoder.width**3 <= _MOST_STOCK_WORK:
            return self._stock(train, encoder)

        order = np.argsort(np.isnan(train.x).sum(axis=0), kind="stable")
        chain = LinearChain(encoder, typical(train), self.mice_penalty)
        completed = chain.fit(
            train.x, order if self.mice_order == "ascending" else order[::-1], self.mice_rounds
        )
        return Filler(lambda rows: chain.transform(rows.x), completed, notes)

    def _stock(self, train: Features, encoder: Encoder) -> Filler:
        from sklearn.experimental import enable_iterative_imputer  # noqa: F401
        from sklearn.impute import IterativeImputer
        from sklearn.linear_model import Ridge

        imputer = IterativeImputer(
            Ridge(max(self.mice_penalty, LEAST_PENALTY)),
            max_iter=self.mice_rounds,
            imputation_order=self.mice_order,
        )
        with convergence_notes(self.label):  # stopping after mice_rounds is the method, no fault
            completed = encoder.decode(imputer.fit_transform(encoder.encode(train.x)))
        return Filler(
            lambda rows: encoder.decode(imputer.transform(encoder.encode(rows.x))), completed
        )
