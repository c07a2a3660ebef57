"""Kamishima's prejudice remover."""

from dataclasses import dataclass

import numpy as np

from fairbench.classifiers.inputs import Inputs
from fairbench.classifiers.tabular import FairClassifier, ProbabilityModel, softmax
from fairbench.core.components import Model
from fairbench.core.data import Array, Rows
from fairbench.core.draws import Draw
from fairbench.core.parameters import Range, param


@dataclass(frozen=True)
class PrejudiceRemover(FairClassifier):
    """A logistic model for each group, penalized for what predictions reveal of the group."""

    name = "prejudice_remover"
    version = 2

    prejudice_eta: float = param(
        1.0, "Weight of the prejudice remover's fairness penalty.", low=0,
        search={"reweighting": Range(0.1, 100, log=True)},
    )  # fmt: skip
    prejudice_penalty: float = param(
        1.0, "The prejudice remover's L2 penalty.", low=1e-9,
        search={"complexity": Range(1e-2, 1000, log=True)},
    )  # fmt: skip
    prejudice_solver: str = param(
        "lbfgs", "Reach the optimum, or stop short of it as aif360's conjugate gradient does.",
        choices=("lbfgs", "cg"), thesis="cg",
    )  # fmt: skip

    def learn(self, train: Rows, draw: Draw) -> Model:
        from fairbench.classifiers.prejudice_remover.objective import Prejudice
        from fairbench.classifiers.prejudice_remover.solver import with_constant

        inputs = Inputs(train, standardize=self.standardize)
        x = with_constant(inputs(train.x))
        weight = np.ones(len(train)) if train.weight is None else train.weight
        problem = Prejudice(x, train.y, train.group, weight, self.prejudice_penalty)
        if self.prejudice_solver == "lbfgs":
            flat = problem.solve(self.prejudice_eta)
        else:
            from sklearn.linear_model import LogisticRegression

            pooled = LogisticRegression(C=self.prejudice_penalty, fit_intercept=False)
            start = np.tile(pooled.fit(x, train.y, weight).coef_[0], len(problem.groups))
            flat = problem.solve_like_aif360(self.prejudice_eta, start)
        fitted = flat.reshape(len(problem.groups), -1)
        # A group that training lacked gets the others' average.
        weights = np.tile(np.average(fitted, 0, problem.sizes), (len(train.schema.groups), 1))
        weights[problem.groups] = fitted

        def probabilities(rows: Rows) -> Array:
            logits = with_constant(inputs(rows.x)) @ weights.T
            return softmax(logits[np.arange(len(rows)), rows.group])

        return ProbabilityModel(np.arange(2), probabilities)
