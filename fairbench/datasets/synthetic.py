"""Fair data from two Gaussian features: equal base rates, true labels, fresh rows each repeat."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fairbench.core.components import Card
from fairbench.core.data import Array, Rows
from fairbench.core.errors import InputError
from fairbench.core.parameters import param
from fairbench.datasets.generated import (
    CITATION,
    Generated,
    Stream,
    generated_schema,
    row_stream_param,
    test_seed_param,
)

SCHEMA = generated_schema(2)


def _card(section: str, problems: str) -> Card:
    return Card(
        source=f"Generated, after section {section} of the thesis.",
        terms="None.",
        citation=CITATION,
        target="A label with the same base rate in both groups.",
        favorable="positive",
        groups="privileged, whose features are shifted by delta_s, and unprivileged",
        problems=problems,
    )


@dataclass(frozen=True)
class Gaussians(Generated):
    delta_y: ClassVar[tuple[float, float]]  # each feature's positive mean less its negative one
    sd: ClassVar[float] = 5.0

    delta_s: float = param(-3.0, "The privileged group's feature means less the other group's.")
    privileged_share: float = param(0.5, "Share of rows that are privileged.", low=0, high=1)
    base_rate: float = param(0.5, "Share of each group with the favorable label.", low=0, high=1)
    n_rows: int = param(
        40_000, "Rows generated for each repeat, training and test together.",
        low=8, high=10_000_000,
    )  # fmt: skip
    feature_correlation: float = param(
        0.0, "Correlation of the two features within each group and label.", low=-1, high=1
    )
    row_stream: str = row_stream_param()
    test_seed: int | None = test_seed_param()

    @property
    def means(self) -> Array:
        """By group, label and feature."""
        return np.array([0, self.delta_s])[:, None, None] + np.array([(0, 0), self.delta_y])

    def counts(self, test_share: float) -> tuple[int, int]:
        n_test = round(test_share * self.n_rows)
        return self.n_rows - n_test, n_test

    def sample(self, count: int, rng: Stream, first_id: int = 0) -> Rows:
        """`count` people, with the group share and the base rate met as closely as rows allow."""
        privileged = round(self.privileged_share * count)
        sizes = []
        for members in (count - privileged, privileged):
            positive = round(self.base_rate * members)
            sizes += [members - positive, positive]
        if not all(sizes):
            raise InputError(
                f"With privileged_share={self.privileged_share:g} and base_rate="
                f"{self.base_rate:g}, {count:,} rows leave a group without one of the labels."
            )
        cell = np.repeat(np.arange(4), sizes)
        if isinstance(rng, np.random.Generator):  # the author's rows stay in their four blocks
            rng.shuffle(cell)
        x = self.features(cell, rng.standard_normal((count, 2)))
        return Rows(x, cell & 1, cell >> 1, np.arange(first_id, first_id + count), SCHEMA)

    def features(self, cell: Array | int, noise: Array) -> Array:
        """Features from standard normal `noise`. A cell is twice the group, plus the label."""
        if correlation := self.feature_correlation:
            noise = noise @ np.array([[1, correlation], [0, np.sqrt(1 - correlation**2)]])
        return self.means.reshape(4, 2).take(cell, axis=0) + self.sd * noise


@dataclass(frozen=True)
class SyntheticIndependent(Gaussians):
    """Two equally predictive Gaussian features, shifted by delta_s for the privileged."""

    name = "synthetic_independent"
    delta_y = (10.0, 10.0)
    card = _card(
        "4.3.2", "With delta_s=0 the groups are alike, so only test_missing induces a gap."
    )


@dataclass(frozen=True)
class SyntheticCorrelated(Gaussians):
    """Two Gaussian features, the second the more predictive, shifted by delta_s likewise."""

    name = "synthetic_correlated"
    delta_y = (10.0, 14.0)
    card = _card(
        "4.3.3",
        "The features are correlated only through group and label, as in the author's "
        "experiments. feature_correlation=1 gives equation 4.20 as printed.",
    )
