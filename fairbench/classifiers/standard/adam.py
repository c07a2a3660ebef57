"""A compiled Adam for small perceptrons, step for step that of scikit-learn's `MLPClassifier`.

With a few hidden units, nine tenths of scikit-learn's time goes to Python between the batches.
"""

import warnings
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numba import njit
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from fairbench.core.data import Array

_TOLERANCE = 1e-4
_DECAY, _SQUARE_DECAY, _EPSILON = 0.9, 0.999, 1e-8
_SUREST = 1 - np.finfo(float).eps


class AdamNetwork:
    """`target` is one column of 0 and 1, or else one-hot. `penalty` is against a batch's loss."""

    def __init__(
        self, x: Any, target: Array, weight: Array, hidden: Sequence[int], *,
        tanh: bool, penalty: float, batch: int, seed: int,
    ) -> None:  # fmt: skip
        rows = x if sparse.issparse(x) else sparse.csr_matrix((0, 0))
        dense = np.empty((0, 0)) if sparse.issparse(x) else np.ascontiguousarray(x)
        # Unsigned, since numba tests each signed index for counting from the end.
        packed = (rows.data, rows.indices.astype(np.uint32), rows.indptr.astype(np.uint64))
        self._data = (dense, packed, target, weight)
        self._sizes = np.array([x.shape[1], *hidden, target.shape[1]])
        self._settings = (tanh, penalty, batch)
        self._seed = seed
        self._random = np.random.RandomState(seed)
        # Layer after layer, each a matrix whose last row is its bias.
        self._flat = np.concatenate(
            [
                self._random.uniform(-(bound := np.sqrt(6 / (m + n))), bound, (m + 1) * n)
                for m, n in pairwise(self._sizes)
            ]
        )
        self._best = np.inf

    def train(self, rate: float, patience: int, most_epochs: int) -> None:
        """Until more than `patience` epochs in a row have not bettered the loss."""
        random, self._random = self._random, np.random.RandomState(self._seed)
        order = np.arange(len(self._data[-1]))
        moments, steps, idle = np.zeros((2, len(self._flat))), 0, 0
        for _ in range(most_epochs):
            order = order[random.permutation(len(order))]
            loss, steps = _epoch(
                *self._data, order, self._sizes, *self._settings, rate, self._flat, moments, steps
            )
            if not np.isfinite(self._flat).all():
                raise ValueError("The network's weights overflowed; standardize the columns.")
            idle = idle + 1 if loss > self._best - _TOLERANCE else 0
            self._best = min(self._best, loss)
            if idle > patience:
                return
        warnings.warn("Adam reached its most epochs.", ConvergenceWarning, stacklevel=1)

    def layers(self) -> list[tuple[Array, Array]]:
        return [(layer[:-1], layer[-1]) for layer in _layers(self._flat, self._sizes)]


@njit(cache=True)
def _layers(flat: Array, sizes: Array) -> list[Array]:
    layers, start = [], 0
    for at in range(len(sizes) - 1):
        end = start + (sizes[at] + 1) * sizes[at + 1]
        layers.append(flat[start:end].reshape(sizes[at] + 1, sizes[at + 1]))
        start = end
    return layers


@njit(cache=True, error_model="numpy")
def _epoch(
    dense: Array, packed: tuple[Array, Array, Array], target: Array, weight: Array, order: Array,
    sizes: Array, tanh: bool, penalty: float, batch: int, rate: float,
    flat: Array, moments: Array, steps: int,
) -> tuple[float, int]:  # fmt: skip
    """The epoch's mean loss, and the count of steps so far."""
    gradient = np.empty_like(flat)
    layers, slopes = _layers(flat, sizes), _layers(gradient, sizes)
    epoch_loss = 0.0
    for start in range(0, len(order), batch):
        rows = order[start : start + batch]
        total = 0.0
        for row in rows:
            total += weight[row]
        if not total:
            continue
        inputs = _gather(dense, rows)
        outputs = _forward(inputs, packed, rows, layers, tanh)
        loss = _loss_to_errors(outputs[-1], target, weight, rows)
        _backward(inputs, packed, rows, layers, tanh, outputs, slopes)
        for at in range(len(layers)):
            for unit in range(sizes[at]):
                for out in range(sizes[at + 1]):
                    loss += penalty * layers[at][unit, out] ** 2 / 2
                    slopes[at][unit, out] += penalty * layers[at][unit, out]
        epoch_loss += loss / total * len(rows)
        steps += 1
        stride = rate * np.sqrt(1 - _SQUARE_DECAY**steps) / (1 - _DECAY**steps)
        for at in range(len(flat)):
            slope = gradient[at] / total
            moments[0, at] = _DECAY * moments[0, at] + (1 - _DECAY) * slope
            moments[1, at] = _SQUARE_DECAY * moments[1, at] + (1 - _SQUARE_DECAY) * slope**2
            flat[at] -= stride * moments[0, at] / (np.sqrt(moments[1, at]) + _EPSILON)
    return epoch_loss / len(order), steps


@njit(cache=True)
def _gather(dense: Array, rows: Array) -> Array:
    inputs = np.empty((len(rows), dense.shape[1]))
    for at in range(len(rows)):
        for column in range(dense.shape[1]):
            inputs[at, column] = dense[rows[at], column]
    return inputs


@njit(cache=True)
def _forward(inputs: Array, packed: Any, rows: Array, layers: Any, tanh: bool) -> list[Array]:
    """Each layer's outputs as (units, rows), so that loops run along the batch. Last, logits."""
    values, places, ends = packed
    first = layers[0]
    if inputs.size:
        sums = first[:-1].T @ inputs.T
    else:
        sums = np.empty((first.shape[1], len(rows)))
        for at in range(len(rows)):
            for unit in range(first.shape[1]):
                total = 0.0
                for cell in range(ends[rows[at]], ends[rows[at] + 1]):
                    total += values[cell] * first[places[cell], unit]
                sums[unit, at] = total
    outputs = []
    for depth in range(len(layers)):
        hidden = depth + 1 < len(layers)
        for unit in range(len(sums)):
            line, bias = sums[unit], layers[depth][-1, unit]
            for at in range(len(line)):
                line[at] += bias
            for at in range(len(line) * (hidden and tanh)):
                line[at] = np.tanh(line[at])
            for at in range(len(line) * (hidden and not tanh)):
                line[at] = max(line[at], 0.0)
        outputs.append(sums)
        if hidden:
            sums = layers[depth + 1][:-1].T @ sums
    return outputs


@njit(cache=True, error_model="numpy")
def _loss_to_errors(logits: Array, target: Array, weight: Array, rows: Array) -> float:
    """The summed loss. The logits become its slopes."""
    loss = 0.0
    for at in range(len(rows)):
        row = rows[at]
        if len(logits) == 1:
            logits[0, at] = chance = 1 / (1 + np.exp(-logits[0, at]))
            right = chance if target[row, 0] else 1 - chance
        else:
            top, total, right = logits[:, at].max(), 0.0, 0.0
            for unit in range(len(logits)):
                logits[unit, at] = np.exp(logits[unit, at] - top)
                total += logits[unit, at]
            for unit in range(len(logits)):
                logits[unit, at] /= total
                right += logits[unit, at] * target[row, unit]
        loss -= weight[row] * np.log(min(max(right, 1 - _SUREST), _SUREST))
        for unit in range(len(logits)):
            logits[unit, at] = (logits[unit, at] - target[row, unit]) * weight[row]
    return loss


@njit(cache=True)
def _backward(
    inputs: Array, packed: Any, rows: Array, layers: Any, tanh: bool, outputs: Any, slopes: Any
) -> None:
    errors = outputs[-1]
    for depth in range(len(layers) - 1, -1, -1):
        for unit in range(len(errors)):
            slopes[depth][-1, unit] = errors[unit].sum()
        if not depth:
            break
        below = outputs[depth - 1]
        np.dot(below, errors.T, slopes[depth][:-1])
        errors = layers[depth][:-1] @ errors
        for unit in range(len(below)):
            for at in range(len(rows)):
                output = below[unit, at]
                errors[unit, at] *= 1 - output * output if tanh else 1.0 * (output > 0)
    first = slopes[0][:-1]
    if inputs.size:
        np.dot(inputs.T, errors.T, first)
        return
    values, places, ends = packed
    first.fill(0)
    for at in range(len(rows)):
        for unit in range(len(errors)):
            error = errors[unit, at]
            for cell in range(ends[rows[at]], ends[rows[at] + 1]):
                first[places[cell], unit] += values[cell] * error
