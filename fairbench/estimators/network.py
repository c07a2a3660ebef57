"""Training scikit-learn's perceptron to convergence at any number of rows."""

import warnings
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from fairbench.core.data import Array

_MOST_LBFGS_ROWS = 5000
_GRADIENT_TOLERANCE = 5e-4  # far below the gradient's sampling error at that many rows
_BATCHES = 50
_LARGEST_BATCH = 2048
_RATES = (0.01, 0.002)  # the second settles the noise that the first leaves


def train_network(
    x: Any, y: Array, weight: Array | None, *, solver: str, penalty: float, **settings: Any
) -> MLPClassifier:
    if solver == "lbfgs" or (solver == "auto" and len(y) <= _MOST_LBFGS_ROWS):
        tolerance = _GRADIENT_TOLERANCE if solver == "auto" else MLPClassifier().tol
        network = MLPClassifier(solver="lbfgs", alpha=penalty, tol=tolerance, **settings)
        # A line search that ends on a kink of ReLU has converged, though scikit-learn warns.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(x, y, weight)
        if network.n_iter_ >= network.max_iter:
            warnings.warn("L-BFGS reached max_iter.", ConvergenceWarning, stacklevel=1)
        return network
    batch = min(max(len(y) // _BATCHES, 32), _LARGEST_BATCH, len(y))
    # scikit-learn divides the penalty by the batch's size, not the table's.
    network = MLPClassifier(
        alpha=penalty * batch / len(y), batch_size=batch, warm_start=True, **settings
    )
    for rate in _RATES:
        network.set_params(learning_rate_init=rate).fit(x, y, weight)
        network.set_params(n_iter_no_change=3)
        network._no_improvement_count = 0
    return network
