"""Low-rank matrix completion that also serves rows that it was not fitted on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fairbench.core.data import Array

_SOFT_TOLERANCE = 1e-3
_SVD_ROUNDS, _SVD_TOLERANCE = 200, 1e-5**0.5
_SVD_EXTENSION_ROUNDS = 50


@dataclass(frozen=True, eq=False)
class Completion:
    matrix: Array
    smoother: Array  # `rows @ smoother` is the low-rank version of the rows
    rounds: int

    def extend(self, z: Array) -> Array:
        """Complete new rows by the same iteration, with the training rows' singular vectors."""
        missing = np.isnan(z)
        z = np.where(missing, 0.0, z)
        for _ in range(self.rounds):
            np.copyto(z, z @ self.smoother, where=missing)
        return z


def soft_impute(z: Array, shrinkage: float, rounds: int) -> Completion:
    """fancyimpute's SoftImpute."""
    loss = 0.0

    def shrunken(values: Array, done: int) -> Array:
        nonlocal loss
        if not done:
            loss = shrinkage * values[-1]
        return 1 - loss / values[values > loss]

    return _complete(z, shrunken, rounds, _SOFT_TOLERANCE)


def iterative_svd(z: Array, rank: int) -> Completion:
    """fancyimpute's IterativeSVD, whose rank doubles from 1 in the first rounds."""
    rank = min(rank, min(z.shape) - 1)

    def truncated(_: Array, done: int) -> Array:
        return np.ones(min(2**done, rank))

    z = _complete(z, truncated, _SVD_ROUNDS, _SVD_TOLERANCE).matrix
    vectors = np.linalg.eigh(z.T @ z)[1][:, z.shape[1] - rank :]
    return Completion(z, vectors @ vectors.T, _SVD_EXTENSION_ROUNDS)


def _complete(
    z: Array, shares: Callable[[Array, int], Array], rounds: int, tolerance: float
) -> Completion:
    """Fill from the SVD, round after round. `shares` says how much of the largest values to keep.

    The SVD comes from the columns' cross-products. Complete rows add the same ones in every round,
    so only the others are visited.
    """
    missing = np.isnan(z)
    incomplete = missing.any(axis=1)
    z = np.where(missing, 0.0, z)
    complete, rows = z[~incomplete], z[incomplete]
    fixed = complete.T @ complete
    cells = np.flatnonzero(missing[incomplete])
    old = np.zeros(len(cells))
    for done in range(rounds):
        squares, vectors = np.linalg.eigh(fixed + rows.T @ rows)
        kept = shares(np.sqrt(squares.clip(min=0)), done)
        vectors = np.asfortranarray(vectors[:, len(vectors) - len(kept) :])
        scaled = vectors * kept
        smoothed = np.linalg.multi_dot([rows, scaled, vectors.T])
        rows.ravel()[cells] = new = smoothed.ravel()[cells]
        if not len(cells) or np.linalg.norm(new - old) < tolerance * np.linalg.norm(old):
            break
        old = new
    z[incomplete] = rows
    return Completion(z, scaled @ vectors.T, done + 1 if len(cells) else rounds)
