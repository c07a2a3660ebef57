"""Fair, balanced data in which each group has its own predictive features."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairbench.core.components import Card
from fairbench.core.data import Array, Data, Rows, Schema
from fairbench.core.errors import InputError
from fairbench.core.parameters import param
from fairbench.core.task import Task
from fairbench.datasets.generated import (
    CITATION,
    Generated,
    Stream,
    generated_schema,
    row_stream_param,
    test_seed_param,
)

DELTA = 10.0  # between the class means of a column, in the group that it predicts
_CENTERS = (8.0, 5.0)  # of the columns that predict the privileged, and the unprivileged
_NOISE_MEANS, _NOISE_SDS = (7.0, 6.0, 7.0, 8.0), (9.0, 4.0, 1.0, 8.0)
_MOST_CELLS = 200_000_000


def alpha_param() -> Any:
    return param(0.5, "Base rate: the share of each group that is favorable.", low=0, high=1)


@dataclass(frozen=True)
class Sfbd(Generated):
    """Synthetic fair balanced data: equal groups and base rates, unequally good features."""

    name = "sfbd"
    rows_per_count = 2
    card = Card(
        source="Generated, after section 3.2.1 of the thesis.",
        terms="None.",
        citation=CITATION,
        target="A label with the base rate alpha in both groups.",
        favorable="positive",
        groups="privileged and unprivileged, of equal size",
        problems="The columns that predict one group say nothing about the other.",
    )

    n_features: int = param(2, "Columns in all; the rest are noise.", low=2, high=10_000)
    n_predictive: int = param(1, "Columns that predict each group.", low=1)
    sigma_privileged: float = param(
        2.0, "Deviation, for everyone, of the columns that predict the privileged group.",
        low=1e-3, high=1e6,
    )  # fmt: skip
    sigma_unprivileged: float = param(
        5.0, "The same for the unprivileged group. Class means lie 10 apart.", low=1e-3, high=1e6
    )
    alpha: float = alpha_param()
    n_rows: int = param(
        10_000,
        "Rows generated for each repeat. sfbd: training rows in each group. "
        "The others: all rows, training and test together.",
        low=8, high=10_000_000,
    )  # fmt: skip
    row_stream: str = row_stream_param()
    test_seed: int | None = test_seed_param()

    def __post_init__(self) -> None:
        if 2 * self.n_predictive > self.n_features:
            raise InputError(
                f"n_predictive={self.n_predictive} columns for each group need n_features of at "
                f"least {2 * self.n_predictive}, not {self.n_features}."
            )

    def defaults(self, scale: str) -> Mapping[str, Any]:
        return {"test_share": 1 / 3}

    @property
    def schema(self) -> Schema:
        return generated_schema(self.n_features)

    @property
    def means(self) -> Array:
        """By group, label and column."""
        r = self.n_predictive
        noise = np.resize(_NOISE_MEANS, self.n_features - 2 * r)
        means = np.tile(np.r_[np.repeat(_CENTERS, r), noise], (2, 2, 1))
        apart = np.array([[-DELTA / 2], [DELTA / 2]])
        means[1, :, :r] += apart
        means[0, :, r : 2 * r] += apart
        return means

    @property
    def deviations(self) -> Array:
        r = self.n_predictive
        predictive = np.repeat([self.sigma_privileged, self.sigma_unprivileged], r)
        return np.r_[predictive, np.resize(_NOISE_SDS, self.n_features - 2 * r)]

    def counts(self, test_share: float) -> tuple[int, int]:
        return self.n_rows, round(self.n_rows * test_share / (1 - test_share))

    def skip_reason(self, task: Task, data: Data) -> str | None:
        _, n_test = self.counts(task.design.test_share)
        self._label_counts(n_test)
        return None

    def sample(self, count: int, rng: Stream, first_id: int = 0) -> Rows:
        """`count` people in each group. The draws do not depend on the sigmas."""
        sizes = self._label_counts(count) * 2
        cell = np.repeat([3, 2, 1, 0], sizes)  # twice the group, plus the label
        if isinstance(rng, np.random.Generator):
            rng.shuffle(cell)
            x = rng.standard_normal((len(cell), self.n_features))
        else:
            x = np.vstack(
                [self._authors_block(rng, size, privileged=at < 2) for at, size in enumerate(sizes)]
            )
        x *= self.deviations
        x += self.means.reshape(4, -1).take(cell, axis=0)
        return Rows(x, cell & 1, cell >> 1, np.arange(first_id, first_id + len(x)), self.schema)

    def _label_counts(self, count: int) -> list[int]:
        """The positive and negative rows among `count`, if that many can be generated."""
        positive = round(self.alpha * count)
        if not 0 < positive < count:
            raise InputError(
                f"With alpha={self.alpha:g}, {count:,} rows in a group leave it with one label."
            )
        if 2 * count * self.n_features > _MOST_CELLS:
            raise InputError(
                f"{2 * count:,} rows of {self.n_features:,} features pass the limit of "
                f"{_MOST_CELLS:,} cells; lower n_rows or n_features."
            )
        return [positive, count - positive]

    def _authors_block(self, rng: np.random.RandomState, size: int, *, privileged: bool) -> Array:
        """The author draws a group's own columns, the other group's, then each noise column."""
        own, other = rng.standard_normal((2, size, self.n_predictive))
        noise = rng.standard_normal((self.n_features - 2 * self.n_predictive, size)).T
        return np.hstack([own, other, noise] if privileged else [other, own, noise])
