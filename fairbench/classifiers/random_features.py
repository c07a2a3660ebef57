"""Least squares on random features: the cheapest model that shows double descent."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from fairbench.classifiers.inputs import Inputs
from fairbench.classifiers.tabular import MostProbable, TableClassifier, softmax
from fairbench.core.components import FitContext, Model
from fairbench.core.data import Array, Data, Rows
from fairbench.core.draws import Draw
from fairbench.core.parameters import Range, param

if TYPE_CHECKING:
    from fairbench.core.task import Task

_MOST_CELLS = 200_000_000  # rows times width: 1.6 GB of features
_CELLS_AT_ONCE = 1_000_000
_LONGEST_SIDE = 16  # pixels


class RandomFeaturesModel(MostProbable):
    """Fits one-hot labels. With next to no ridge, it is the fit of least norm."""

    def __init__(self, train: Rows, width: int, ridge: float, draw: Draw) -> None:
        self.classes = np.unique(train.y)
        self._encode = _pixels(train.x) if train.is_images else Inputs(train, standardize=True)
        encoded = self._encode(train.x)
        length = np.sqrt((encoded.power(2) if hasattr(encoded, "power") else encoded**2).sum())
        # One row for each feature, so a wider model has a narrower one's features and more.
        count = width * (encoded.shape[1] + 1)
        drawn = _normals(draw, 1 << count.bit_length())[:count].reshape(width, -1) / np.sqrt(width)
        self._bias = drawn[:, 0]
        self._directions = np.ascontiguousarray(drawn[:, 1:].T) * len(train) ** 0.5 / (length or 1)

        targets = (train.y[:, None] == self.classes).astype(float)
        self._base_rates = np.average(targets, axis=0, weights=train.weight)
        features, targets = self._activate(encoded), targets - self._base_rates
        if train.weight is not None:
            root = np.sqrt(train.weight / train.weight.mean())[:, None]
            features *= root
            targets *= root
        self._weights = _ridge_fit(features, targets, ridge)

    def probabilities(self, rows: Rows) -> Array:
        return softmax(self.outputs(rows.x))

    def features(self, x: Array) -> Array:
        return self._activate(self._encode(x))

    def _activate(self, encoded: Any) -> Array:
        features: Array = encoded @ self._directions
        features += self._bias
        return np.maximum(features, 0, out=features)

    def outputs(self, x: Array) -> Array:
        step = max(_CELLS_AT_ONCE // len(self._bias), 1)
        parts = [self.features(x[at : at + step]) @ self._weights for at in range(0, len(x), step)]
        return np.concatenate(parts) + self._base_rates


@lru_cache(maxsize=1)
def _normals(draw: Draw, count: int) -> Array:
    """A repeat's fits come in a row, and all start from the same numbers."""
    return draw.rng("classifier").standard_normal(count)


def _ridge_fit(features: Array, targets: Array, ridge: float) -> Array:
    """Solves the smaller of the two systems that give the same weights."""
    from scipy.linalg import cho_factor, cho_solve

    wide = features.shape[1] > len(features)
    gram = features @ features.T if wide else features.T @ features
    gram[np.diag_indices_from(gram)] += ridge
    factor = cho_factor(gram, overwrite_a=True, check_finite=False)
    solved = cho_solve(factor, targets if wide else features.T @ targets, check_finite=False)
    return features.T @ solved if wide else solved


def _pixels(train: Array) -> Callable[[Array], Any]:
    """Images as centered rows, averaged down to a small size."""
    starts = [np.arange(0, side, -(-side // _LONGEST_SIDE)) for side in train.shape[2:]]

    def pooled(images: Array) -> Array:
        for axis, start in enumerate(starts, 2):
            images = np.add.reduceat(images, start, axis, dtype=np.uint32)
        return images.reshape(len(images), -1).astype(float)

    center = pooled(train).mean(axis=0)
    return lambda images: pooled(images) - center


@dataclass(frozen=True)
class RandomFeatures(TableClassifier):
    """Least squares on random ReLU features. Its error peaks where width equals rows."""

    name = "random_features"
    accepts_images = True

    width: int = param(
        256, "Model size: the number of random features, or k in ResNet-18's layer widths "
        "k, 2k, 4k, 8k (64 is the standard one).",
        low=1, high=100_000, search={"complexity": Range(4, 1024, log=True)},
    )  # fmt: skip
    ridge: float = param(
        1e-8, "L2 penalty on the random features' weights; a large one removes the peak.",
        low=1e-9, search={"complexity": Range(1e-4, 100, log=True)},
    )  # fmt: skip
    train_rows: int | None = param(
        None, "Fit each random-features model on at most this many rows.", low=2
    )

    def skip_reason(self, task: Task, data: Data) -> str | None:
        rows = min(self.train_rows or len(data.rows), len(data.rows))
        if rows * self.width > _MOST_CELLS:
            return f"rows times width is limited to {_MOST_CELLS:,}; lower width or train_rows"
        return None

    def rows_used(self, rows: int, draw: Draw) -> Array:
        """The positions, among so many training rows, that a fit learns from."""
        if self.train_rows is None or rows <= self.train_rows:
            return np.arange(rows)
        return draw.rng("train rows").permutation(rows)[: self.train_rows]

    def fit(self, train: Rows, context: FitContext) -> Model:
        train = train.take(self.rows_used(len(train), context.draw))
        return self.learn(train, context.draw) if train.is_images else super().fit(train, context)

    def learn(self, train: Rows, draw: Draw) -> RandomFeaturesModel:
        return RandomFeaturesModel(train, self.width, self.ridge, draw)
