"""Logistic regression that is cheap to solve many times on the same rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, optimize, sparse

from fairbench.core.data import Array

_MOST_WHITENED_COLUMNS = 2000
Objective = Callable[[Array], tuple[float, Array]]


def with_constant(x: Any) -> Any:
    ones = np.ones((x.shape[0], 1))
    if sparse.issparse(x):
        return sparse.hstack([x, ones], format="csr")
    return np.asfortranarray(np.hstack([x, ones]))


def log_loss(logits: Array, y: Array, weight: Array) -> tuple[float, Array]:
    """The weighted loss, and each row's probability."""
    small = np.exp(-np.abs(logits))
    loss = weight @ (np.log(1 + small) + np.maximum(logits, 0) - y * logits)
    return float(loss), 0.5 + np.copysign(1 / (1 + small) - 0.5, logits)


def whitener(x: Any, weight: Array, penalty: float) -> Any:
    """A change of variables that makes the loss nearly round, so that L-BFGS needs few steps."""
    weighted = sparse.diags(weight / 6) @ x  # 1/6 is a usual p(1 − p)
    if x.shape[1] > _MOST_WHITENED_COLUMNS:
        squares = sparse.csr_array(x).multiply(weighted).sum(axis=0)
        return sparse.diags((np.ravel(squares) + penalty) ** -0.5)
    curvature = x.T @ weighted
    curvature = curvature.toarray() if sparse.issparse(curvature) else curvature
    identity = np.eye(len(curvature))
    curvature += penalty * identity + 1e-12 * curvature * identity
    return linalg.solve_triangular(linalg.cholesky(curvature), identity)


def minimize(objective: Objective, start: Array, whiten: Any, tolerance: float) -> Array:
    """`tolerance` bounds the whitened gradient, whose unit is about one standard error."""

    def whitened(step: Array) -> tuple[float, Array]:
        value, gradient = objective(start + whiten @ step)
        return value, whiten.T @ gradient

    options = {"gtol": tolerance, "ftol": 1e-14, "maxiter": 1000, "maxcor": 20}
    found = optimize.minimize(
        whitened, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options
    )
    return start + whiten @ found.x
