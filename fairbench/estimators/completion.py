"""Low-rank matrix completion that also serves rows that it was not fitted on."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fairbench.core.data import Array

_TOLERANCE = 1e-3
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
    """fancyimpute's SoftImpute, with the SVD taken from the columns' cross-products.

    Complete rows add the same cross-products in every round, so only the others are visited.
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
        values = np.sqrt(squares.clip(min=0))
        if not done:
            loss = shrinkage * values[-1]
        kept = values > loss
        smoother = (vectors[:, kept] * (1 - loss / values[kept])) @ vectors[:, kept].T
        new = (rows @ smoother).ravel()[cells]
        rows.ravel()[cells] = new
        if not len(cells) or np.linalg.norm(new - old) < _TOLERANCE * np.linalg.norm(old):
            break
        old = new
    z[incomplete] = rows
    return Completion(z, smoother, done + 1 if len(cells) else rounds)


def fancyimpute() -> Any:
    """The library, made to run: it passes scikit-learn an argument that no longer exists."""
    import fancyimpute as library
    from sklearn.decomposition import TruncatedSVD
    from sklearn.utils import check_array

    def check(x: Array, force_all_finite: bool) -> Array:
        return check_array(x, ensure_all_finite=force_all_finite)

    for module in (library.solver, library.soft_impute, library.iterative_svd):
        module.check_array = check
    library.iterative_svd.TruncatedSVD = partial(TruncatedSVD, random_state=0)  # else unseeded
    return library


def iterative_svd(z: Array, rank: int) -> Completion:
    rank = min(rank, min(z.shape) - 1)
    if rank and np.isnan(z).any() and np.nan_to_num(z).any():
        z = fancyimpute().IterativeSVD(rank, verbose=False).fit_transform(z)
    z = np.nan_to_num(z)
    vectors = np.linalg.eigh(z.T @ z)[1][:, z.shape[1] - rank :]
    return Completion(z, vectors @ vectors.T, _SVD_EXTENSION_ROUNDS)
