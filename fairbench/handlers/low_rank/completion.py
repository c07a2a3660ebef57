"""Low-rank matrix completion that also serves rows that it was not fitted on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from fairbench.core.data import Array

_SOFT_TOLERANCE = 1e-3
_SVD_ROUNDS, _SVD_TOLERANCE = 200, 1e-5**0.5
_SVD_EXTENSION_ROUNDS = 50


@dataclass(frozen=True, eq=False)
class Completion:
    smoother: Array  # `rows @ smoother` is the low-rank version of the rows
    rounds: int

    def extend(self, z: Array) -> Array:
        """Complete new rows by the same iteration, with the training rows' singular vectors."""
        missing = np.isnan(z)
        z = np.where(missing, 0.0, z)
        for _ in range(self.rounds):
            np.copyto(z, z @ self.smoother, where=missing)
        return z


class Matrix:
    """A matrix that is being completed. It comes in parts, each of some rows.

    The SVD comes from the columns' cross-products. Complete rows add the same ones in every round,
    so only the others are kept, in `parts`.
    """

    def __init__(self, parts: Iterable[Array], width: int) -> None:
        self.parts: list[Array] = []
        self.shape = 0, width
        self._missing: list[Array] = []
        self._of_complete = np.zeros((width, width))
        for z in parts:
            missing = np.isnan(z)
            incomplete = missing.any(axis=1)
            complete = z[~incomplete]
            self._of_complete += complete.T @ complete
            self._missing.append(missing[incomplete])
            self.parts.append(np.nan_to_num(z[incomplete], copy=False))
            self.shape = self.shape[0] + len(z), width

    def decomposition(self) -> tuple[Array, Array]:
        """The singular values in ascending order, and the right singular vectors."""
        squares, vectors = np.linalg.eigh(sum((z.T @ z for z in self.parts), self._of_complete))
        return np.sqrt(squares.clip(min=0)), vectors

    def complete(
        self, shares: Callable[[Array, int], Array], rounds: int, tolerance: float
    ) -> Completion:
        """Fill from the SVD, round after round. `shares` of the largest values are kept."""
        for done in range(rounds):
            values, vectors = self.decomposition()
            scaled, vectors = _factors(vectors, shares(values, done))
            moved = size = 0.0
            for z, missing in zip(self.parts, self._missing, strict=True):
                cells = np.flatnonzero(missing)
                old, new = z.take(cells), np.linalg.multi_dot([z, scaled, vectors.T]).take(cells)
                z.ravel()[cells] = new
                moved, size = moved + ((new - old) ** 2).sum(), size + old @ old
            if not any(map(len, self.parts)):
                return Completion(scaled @ vectors.T, rounds)
            if moved < tolerance**2 * size:
                break
        return Completion(scaled @ vectors.T, done + 1)


def _factors(vectors: Array, kept: Array) -> tuple[Array, Array]:
    """The leading vectors times the shares that are `kept`, and those vectors."""
    vectors = np.asfortranarray(vectors[:, len(vectors) - len(kept) :])
    return vectors * kept, vectors


def soft_impute(matrix: Matrix, shrinkage: float, rounds: int) -> Completion:
    """fancyimpute's SoftImpute."""
    loss = 0.0

    def shrunken(values: Array, done: int) -> Array:
        nonlocal loss
        if not done:
            loss = shrinkage * values[-1]
        return 1 - loss / values[values > loss]

    return matrix.complete(shrunken, rounds, _SOFT_TOLERANCE)


def iterative_svd(matrix: Matrix, rank: int, *, regularized: bool) -> Completion:
    """fancyimpute's IterativeSVD, whose rank doubles from 1 in the first rounds.

    If `regularized`, each component loses the variance of noise, as the components that are cut
    off show it. Without that, a row with few observed cells is fitted exactly, and filled wildly.
    """
    rank = min(rank, min(matrix.shape) - 1)

    def truncated(values: Array, done: int) -> Array:
        rest, kept = np.split(values**2, [len(values) - min(2**done, rank)])
        if not regularized:
            return np.ones(len(kept))
        # Weighted by themselves, or the many tiny variances of rare categories would hide it.
        noise = rest @ rest / rest.sum() if rest.any() else 0
        return 1 - noise / kept[kept > noise]

    matrix.complete(truncated, _SVD_ROUNDS, _SVD_TOLERANCE)
    values, vectors = matrix.decomposition()
    scaled, vectors = _factors(vectors, truncated(values, rank))
    return Completion(scaled @ vectors.T, _SVD_EXTENSION_ROUNDS)
