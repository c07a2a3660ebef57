"""Kamishima's prejudice remover, with aif360's objective.

Each group has its own logistic weights. To the log loss and an L2 penalty it adds `eta` times the
mutual information between prediction and group, summed over the rows.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.special import logit, rel_entr

from fairbench.classifiers.prejudice_remover.solver import log_loss, minimize, whitener
from fairbench.core.data import Array

_EDGE = 1e-10


class Prejudice:
    """The objective on some rows. Weights are the groups' in turn, in one flat vector."""

    def __init__(self, x: Any, y: Array, group: Array, weight: Array, penalty: float) -> None:
        self.groups = np.unique(group)
        members = [np.flatnonzero(group == code) for code in self.groups]
        self._parts = [(x[rows], y[rows].astype(float), weight[rows]) for rows in members]
        self.sizes = np.array([weight[rows].sum() for rows in members])
        self._penalty = penalty

    def objective(self, flat: Array, eta: float, exact: bool = True) -> tuple[float, Array]:
        value, gradient = self._penalty * float(flat @ flat) / 2, self._penalty * flat
        probabilities, rates = [], np.empty(len(self.groups))
        for at, weights in enumerate(flat.reshape(len(rates), -1)):
            x, y, weight = self._parts[at]
            logits = x @ weights
            if not exact:  # aif360 bounds them, which decides where its line search gives up
                logits = logits.clip(logit(_EDGE), -logit(_EDGE))
            loss, p = log_loss(logits, y, weight)
            value += loss
            probabilities.append(p)
            rates[at] = weight @ p / self.sizes[at]
        rates = rates.clip(_EDGE, 1 - _EDGE)
        overall = self.sizes @ rates / self.sizes.sum()
        value += eta * self.sizes @ (rel_entr(rates, overall) + rel_entr(1 - rates, 1 - overall))
        pulls = eta * (logit(rates) - logit(overall))
        by_group = gradient.reshape(len(rates), -1)
        for at, ((x, y, weight), p) in enumerate(zip(self._parts, probabilities, strict=True)):
            by_group[at] += x.T @ (weight * (p - y + pulls[at] * p * (1 - p)))
        if not exact:
            # aif360 lets each group's weights move the overall rate through everyone's rows.
            pairs = zip(self._parts, probabilities, strict=True)
            slope = sum(x.T @ (weight * p * (1 - p)) for (x, _, weight), p in pairs)
            excess = self.sizes * (rates - overall) / (overall * (1 - overall) * self.sizes.sum())
            by_group -= eta * np.outer(excess, slope)
        return value, gradient

    def solve(self, eta: float) -> Array:
        """Start, as aif360 does, from each group's own logistic regression."""
        blocks = [whitener(x, weight, self._penalty) for x, _, weight in self._parts]
        small = not sparse.issparse(blocks[0]) and len(blocks) * len(blocks[0]) < 200
        whiten = linalg.block_diag(*blocks) if small else sparse.block_diag(blocks, "csr")
        flat = minimize(partial(self.objective, eta=0), np.zeros(whiten.shape[0]), whiten, 1e-2)
        return minimize(partial(self.objective, eta=eta), flat, whiten, 1e-5)

    def solve_like_aif360(self, eta: float, start: Array) -> Array:
        """At most 100 conjugate-gradient steps on aif360's inexact gradient. It stops short."""
        objective = partial(self.objective, eta=eta, exact=False)
        return optimize.minimize(
            objective, start, jac=True, method="CG", options={"maxiter": 100}
        ).x
