"""scikit-learn's classifiers, with no regard to fairness."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fairbench.classifiers.inputs import Inputs, varying
from fairbench.classifiers.tabular import (
    LayeredModel,
    ProbabilityModel,
    TableClassifier,
    fit_estimator,
    softmax,
)
from fairbench.core.components import Model
from fairbench.core.data import Array, Data, Rows
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.core.estimators import frequent_levels, standardize_param
from fairbench.core.parameters import Range, param

if TYPE_CHECKING:
    from fairbench.core.task import Task

_MOST_KERNEL_ROWS = 60_000
_NYSTROEM_COMPONENTS = 300
_MOST_BOOSTING_LEVELS = 254
_TAIL = 1e-10


def _encoded_width(train: Rows) -> int:
    return Inputs(train, standardize=False).width


@dataclass(frozen=True)
class NaiveBayes(TableClassifier):
    """Naive Bayes: Gaussian for numbers, smoothed counts for categories."""

    name = "nb"

    nb_kind: str = param(
        "mixed", "Model each column by its type, or all one-hot columns in one way.",
        choices=("mixed", "gaussian", "bernoulli"), thesis="gaussian",
    )  # fmt: skip

    def fitted_parameters(self, train: Rows) -> int:
        return 2 * _encoded_width(train)

    def learn(self, train: Rows, draw: Draw) -> Model:
        from sklearn.naive_bayes import BernoulliNB, GaussianNB

        from fairbench.classifiers.standard.naive_bayes import MixedNaiveBayes

        if self.nb_kind != "mixed":
            estimator = GaussianNB() if self.nb_kind == "gaussian" else BernoulliNB()
            return fit_estimator(estimator, Inputs(train, standardize=False, sparse=False), train)
        bayes = MixedNaiveBayes(train)

        def probabilities(rows: Rows) -> Array:
            # Naive Bayes soon reaches exactly 1. A trace of a flatter curve keeps people in order.
            joint = bayes.log_joint(rows.x)
            return (1 - _TAIL) * softmax(joint) + _TAIL * softmax(joint / 1000)

        return ProbabilityModel(bayes.classes, probabilities)


def logistic_c_param() -> Any:
    return param(
        1.0, "Inverse strength of logistic regression's L2 penalty.", low=1e-9,
        search={"complexity": Range(1e-4, 100, log=True)},
    )  # fmt: skip


def logistic_solver_param() -> Any:
    return param(
        "auto", "Solver of logistic regression; liblinear also penalizes the intercept.",
        choices=("auto", "liblinear"), thesis="liblinear",
    )  # fmt: skip


@dataclass(frozen=True)
class Logistic(TableClassifier):
    """Logistic regression."""

    name = "logistic"
    differentiable: ClassVar[bool] = True

    standardize: bool = standardize_param()
    logistic_c: float = logistic_c_param()
    logistic_solver: str = logistic_solver_param()
    logistic_balanced: bool = param(False, "Give each class the same total weight.")

    def skip_reason(self, task: Task, data: Data) -> str | None:
        if self.logistic_solver == "liblinear" and len(data.rows.schema.classes) > 2:
            return "liblinear takes two classes; use logistic_solver=auto"
        return None

    def fitted_parameters(self, train: Rows) -> int:
        return _encoded_width(train)

    def estimator(self, n_weights: int) -> Any:
        from sklearn.linear_model import LogisticRegression

        settings = {
            "C": self.logistic_c,
            "class_weight": "balanced" if self.logistic_balanced else None,
        }
        if self.logistic_solver == "liblinear":
            return LogisticRegression(solver="liblinear", random_state=0, **settings)
        # Newton's method needs few steps at any scaling, but each is cubic in the weights.
        solver = "newton-cholesky" if n_weights <= 1000 else "lbfgs"
        return LogisticRegression(solver=solver, tol=1e-6, max_iter=2000, **settings)

    def learn(self, train: Rows, draw: Draw) -> LayeredModel:
        inputs = Inputs(train, standardize=self.standardize)
        n_classes = len(train.schema.classes)
        fitted = self.estimator(inputs.width * (n_classes - 1))
        fitted.fit(inputs(train.x), train.y, train.weight)
        return LayeredModel(
            fitted.classes_, n_classes, inputs, [(fitted.coef_.T, fitted.intercept_)]
        )


@dataclass(frozen=True)
class Svm(TableClassifier):
    """Support vector machine, linear by default."""

    name = "svm"

    standardize: bool = standardize_param()
    svm_kernel: str = param(
        "linear", "Kernel; nystroem approximates rbf in time linear in the rows.",
        choices=("linear", "rbf", "nystroem"), thesis="rbf",
    )  # fmt: skip
    svm_c: float = param(
        1.0, "Inverse strength of the SVM's penalty.", low=1e-9,
        search={"complexity": Range(1e-4, 100, log=True)},
    )  # fmt: skip
    svm_max_iter: int = param(
        0, "Stop the SVM after this many iterations; 0 lets it converge.", low=0, thesis=100
    )

    def skip_reason(self, task: Task, data: Data) -> str | None:
        if (
            self.svm_kernel == "rbf"
            and not self.svm_max_iter
            and len(data.rows) > _MOST_KERNEL_ROWS
        ):
            return (
                f"an exact rbf kernel is quadratic in rows and limited to {_MOST_KERNEL_ROWS:,}; "
                "use svm_kernel=nystroem"
            )
        return None

    def learn(self, train: Rows, draw: Draw) -> Model:
        from sklearn.kernel_approximation import Nystroem
        from sklearn.svm import SVC, LinearSVC

        inputs = Inputs(train, standardize=self.standardize, sparse=self.svm_kernel == "linear")
        if self.svm_kernel == "rbf":
            exact = SVC(C=self.svm_c, max_iter=self.svm_max_iter or -1)
            return fit_estimator(exact, inputs, train)
        linear = LinearSVC(C=self.svm_c, dual=False, max_iter=self.svm_max_iter or 10_000)
        if self.svm_kernel == "linear":
            return fit_estimator(linear, inputs, train)
        x = inputs(train.x)
        kernel = Nystroem(
            gamma=1 / (x.shape[1] * x.var()),
            n_components=min(_NYSTROEM_COMPONENTS, len(x)),
            random_state=draw.integer("classifier"),
        ).fit(x)
        return fit_estimator(linear, lambda x: kernel.transform(inputs(x)), train)


@dataclass(frozen=True)
class Tree(TableClassifier):
    """Decision tree. Takes missing values."""

    name = "tree"
    accepts_missing = True

    tree_depth: int = param(
        8, "Greatest depth of the tree; 0 for no limit.", low=0,
        search={"complexity": Range(1, 24, log=True)},
    )  # fmt: skip
    tree_min_leaf: int = param(
        5, "Fewest rows in a leaf of the tree.", low=1,
        search={"complexity": Range(1, 100, log=True)},
    )  # fmt: skip

    def learn(self, train: Rows, draw: Draw) -> Model:
        from sklearn.tree import DecisionTreeClassifier

        inputs = Inputs(train, standardize=False)
        tree = DecisionTreeClassifier(
            max_depth=self.tree_depth or None,
            min_samples_leaf=self.tree_min_leaf,
            random_state=draw.integer("classifier"),
        )

        def encode(x: Array) -> Any:
            return inputs.dense(x, np.float32) if np.isnan(x).any() else inputs(x)

        return fit_estimator(tree, encode, train)


@dataclass(frozen=True)
class Network(TableClassifier):
    """Neural network with two hidden layers of 5, trained to convergence."""

    name = "nn"
    version = 2
    differentiable: ClassVar[bool] = True

    standardize: bool = standardize_param()
    nn_layers: str = param(
        "5-5", "Sizes of the hidden layers, such as 16-8.", thesis="5-5-2",
        search={"complexity": ("2", "5", "5-5", "10-10", "20-20", "50-50")},
    )  # fmt: skip
    nn_activation: str = param("relu", "Activation of hidden units.", choices=("relu", "tanh"))
    nn_penalty: float | None = param(
        None, "The network's L2 penalty against the summed loss; by default rows / 40, at most 10.",
        low=0, thesis=1e-5, search={"complexity": Range(1e-2, 30, log=True)},
    )  # fmt: skip
    nn_solver: str = param(
        "auto", "Optimizer; auto takes L-BFGS for small tables and Adam for large ones.",
        choices=("auto", "lbfgs", "adam"), thesis="lbfgs",
    )  # fmt: skip
    nn_max_iter: int = param(2000, "Most L-BFGS steps or Adam epochs.", low=1, thesis=200)
    nn_seed: int | None = param(
        None, "A fixed seed for the network's first weights.", low=0, high=2**32 - 1, thesis=1
    )

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[1-9]\d{0,3}(-[1-9]\d{0,3})*", self.nn_layers):
            raise InputError(
                f"nn_layers must be sizes from 1 to 9999 joined by '-', not {self.nn_layers!r}."
            )

    def learn(self, train: Rows, draw: Draw) -> Model:
        from fairbench.classifiers.standard.perceptron import train_network

        inputs = Inputs(train, standardize=self.standardize)
        layers = train_network(
            inputs(train.x),
            train.y,
            train.weight,
            [int(size) for size in self.nn_layers.split("-")],
            activation=self.nn_activation,
            solver=self.nn_solver,
            penalty=min(len(train) / 40, 10) if self.nn_penalty is None else self.nn_penalty,
            max_iter=self.nn_max_iter,
            seed=draw.integer("classifier") if self.nn_seed is None else self.nn_seed,
        )
        return LayeredModel(
            np.unique(train.y), len(train.schema.classes), inputs, layers, self.nn_activation
        )


@dataclass(frozen=True)
class Boosting(TableClassifier):
    """Gradient-boosted trees. Takes missing values and categories as they are."""

    name = "boosting"
    accepts_missing = True

    boosting_rounds: int = param(
        100, "Rounds of boosting.", low=1, search={"complexity": Range(10, 300, log=True)}
    )
    boosting_leaves: int = param(
        15, "Most leaves of a boosted tree.", low=2, search={"complexity": Range(2, 64, log=True)}
    )
    boosting_rate: float = param(0.1, "Shrinkage of each boosted tree.", low=1e-6, high=1)

    def fitted_parameters(self, train: Rows) -> int:
        return self.boosting_rounds * self.boosting_leaves

    def learn(self, train: Rows, draw: Draw) -> Model:
        from sklearn.ensemble import HistGradientBoostingClassifier

        used = np.flatnonzero(varying(train.x))
        categorical = [train.schema.columns[index].categorical for index in used]
        frequent = {  # scikit-learn takes 255 levels, so the rarest share one
            at: frequent_levels(train.x[:, used[at]], _MOST_BOOSTING_LEVELS)
            for at in np.flatnonzero(categorical)
        }

        def encode(x: Array) -> Array:
            x = x[:, used]
            for at, levels in frequent.items():
                x[~np.isin(x[:, at], levels) & ~np.isnan(x[:, at]), at] = levels[-1]
            return x

        boosting = HistGradientBoostingClassifier(
            learning_rate=self.boosting_rate,
            max_iter=self.boosting_rounds,
            max_leaf_nodes=self.boosting_leaves,
            categorical_features=categorical if frequent else None,
            early_stopping=False,
            random_state=draw.integer("classifier"),
        )
        return fit_estimator(boosting, encode, train)
