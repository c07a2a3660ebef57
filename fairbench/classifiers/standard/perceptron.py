"""Training a perceptron to convergence at any number of rows."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from fairbench.core.data import Array

_MOST_LBFGS_ROWS = 5000
_GRADIENT_TOLERANCE = 5e-4  # far below the gradient's sampling error at that many rows
_BATCHES = 50
_LARGEST_BATCH = 2048
# Rates, each with its patience in epochs. The second settles the noise that the first leaves.
_PHASES = ((0.01, 10), (0.002, 3))


def train_network(
    x: Any, y: Array, weight: Array | None, hidden: Sequence[int], *,
    activation: str, solver: str, penalty: float, max_iter: int, seed: int,
) -> list[tuple[Array, Array]]:  # fmt: skip
    """Each layer's weights and bias. The last gives logits for the classes in `y`; one for two."""
    if solver == "lbfgs" or (solver == "auto" and len(y) <= _MOST_LBFGS_ROWS):
        network = MLPClassifier(
            hidden, activation, solver="lbfgs", alpha=penalty, max_iter=max_iter, random_state=seed
        )
        if solver == "auto":
            network.set_params(tol=_GRADIENT_TOLERANCE)
        # A line search that ends on a kink of ReLU has converged, though scikit-learn warns.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(x, y, weight)
        if network.n_iter_ >= max_iter:
            warnings.warn("L-BFGS reached max_iter.", ConvergenceWarning, stacklevel=1)
        return list(zip(network.coefs_, network.intercepts_, strict=True))

    from fairbench.classifiers.standard.adam import AdamNetwork

    classes = np.unique(y)
    target = (y[:, None] == (classes[1:] if len(classes) == 2 else classes)).astype(float)
    batch = min(max(len(y) // _BATCHES, 32), _LARGEST_BATCH, len(y))
    adam = AdamNetwork(
        x, target, np.ones(len(y)) if weight is None else weight.astype(float), hidden,
        tanh=activation == "tanh", penalty=penalty * batch / len(y), batch=batch, seed=seed,
    )  # fmt: skip
    for rate, patience in _PHASES:
        adam.train(rate, patience, max_iter)
    return adam.layers()
