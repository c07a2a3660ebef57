"""Training scikit-learn's perceptron to convergence at any number of rows."""

from typing import Any

from sklearn.neural_network import MLPClassifier

from fairbench.core.data import Array

_MOST_LBFGS_ROWS = 5000


def train_network(
    x: Any, y: Array, weight: Array | None, *, solver: str, penalty: float, **settings: Any
) -> MLPClassifier:
    if solver == "lbfgs" or (solver == "auto" and len(y) <= _MOST_LBFGS_ROWS):
        return MLPClassifier(solver="lbfgs", alpha=penalty, **settings).fit(x, y, weight)
    batch = min(max(len(y) // 50, 32), 2048, len(y))
    # scikit-learn divides the penalty by the batch's size, not the table's.
    network = MLPClassifier(
        alpha=penalty * batch / len(y), batch_size=batch, learning_rate_init=0.01, **settings
    )
    return network.fit(x, y, weight)
