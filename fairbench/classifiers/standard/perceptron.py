"""Training a perceptron to convergence at any number of rows."""

import warnings
from collections.abc import Sequence
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from fairbench.core.data import Array

_MOST_LBFGS_ROWS = 5000
_GRADIENT_TOLERANCE = 5e-4  # far below the gradient's sampling error at that many rows
_BATCHES = 8  # few and large, since most of a small batch's time is overhead
_SMALLEST_BATCH, _LARGEST_BATCH = 32, 2048
# Rates, each with its patience in epochs. The second settles the noise that the first leaves.
_PHASES = ((0.01, 10), (0.002, 3))


def train_network(
    x: Any, y: Array, weight: Array | None, hidden: Sequence[int], *,
    activation: str, solver: str, penalty: float, max_iter: int, seed: int,
) -> list[tuple[Array, Array]]:  # fmt: skip
    """Each layer's weights and bias. The last gives logits for the classes in `y`; one for two."""
    network = MLPClassifier(hidden, activation, max_iter=max_iter, random_state=seed)
    if solver == "lbfgs" or (solver == "auto" and len(y) <= _MOST_LBFGS_ROWS):
        network.set_params(solver="lbfgs", alpha=penalty)
        if solver == "auto":
            network.set_params(tol=_GRADIENT_TOLERANCE)
        # A line search that ends on a kink of ReLU has converged, though scikit-learn warns.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(x, y, weight)
        if network.n_iter_ >= max_iter:
            warnings.warn("L-BFGS reached max_iter.", ConvergenceWarning, stacklevel=1)
    else:
        batch = min(max(len(y) // _BATCHES, _SMALLEST_BATCH), _LARGEST_BATCH, len(y))
        network.set_params(alpha=penalty * batch / len(y), batch_size=batch, warm_start=True)
        for rate, patience in _PHASES:
            network.set_params(learning_rate_init=rate, n_iter_no_change=patience).fit(x, y, weight)
    return list(zip(network.coefs_, network.intercepts_, strict=True))
