"""MIWAE: a variational autoencoder that is trained on the observed cells alone."""

from __future__ import annotations

from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from fairbench.core.data import Array, Data
from fairbench.core.draws import Draw
from fairbench.core.encoding import Encoder
from fairbench.core.estimators import draw_category, uniform_by_row
from fairbench.core.extras import needs_extra
from fairbench.core.parameters import param
from fairbench.handlers.imputer import (
    Features,
    Filler,
    Imputer,
    encode_frequent,
    imputations_param,
    max_levels_param,
)

if TYPE_CHECKING:
    from fairbench.core.task import Task
    from fairbench.networks.miwae import Mixture

_SAMPLES_AT_ONCE = 5000


@dataclass(frozen=True)
class Miwae(Imputer):
    """MIWAE: a deep generative model of the table. Fills with its mean, or draws several tables."""

    name = "miwae"
    libraries = ("torch",)

    max_levels: int = max_levels_param()
    miwae_steps: int = param(2000, "Most training steps of MIWAE, of 64 rows each.", low=1)
    miwae_samples: int = param(
        20, "MIWAE's importance samples in training; it fills with ten times as many.",
        low=1, high=1000,
    )  # fmt: skip
    miwae_width: int = param(128, "Units in each hidden layer of MIWAE.", low=1, high=4096)
    imputations: int = imputations_param()

    def skip_reason(self, task: Task, data: Data) -> str | None:
        absent = None if find_spec("torch") else needs_extra(self.label, "vision", "torch")
        return super().skip_reason(task, data) or absent

    def learn(self, train: Features, draw: Draw) -> Filler:
        from fairbench.networks.miwae import Autoencoder

        encoder, notes = encode_frequent(train, self.max_levels, standardize=True)
        model = Autoencoder.trained(
            encoder, train.x, self.miwae_width, self.miwae_steps, self.miwae_samples,
            draw.integer("miwae"),
        )  # fmt: skip
        samples = 10 * self.miwae_samples
        seeds = draw.rng("miwae").integers(2**63, size=(self.imputations, len(train.columns) + 1))

        def fill_some(x: Array, row: Array) -> list[Array]:
            mixture = model.given(x, row, samples)
            if self.imputations == 1:
                return [encoder.decode(np.einsum("rs,rsw->rw", mixture.weight, mixture.mean))]
            return [_drawn(mixture, encoder, row, of_table) for of_table in seeds]

        def fill(rows: Features) -> Array:
            step = max(_SAMPLES_AT_ONCE // samples, 1)
            parts = (slice(at, at + step) for at in range(0, len(rows.x), step))
            return np.concatenate([fill_some(rows.x[at], rows.row[at]) for at in parts], axis=1)

        return Filler(fill, notes=notes)


def _drawn(mixture: Mixture, encoder: Encoder, row: Array, seeds: Array) -> Array:
    """One sample of each row by its weight, and then each cell from that sample's distribution."""
    from scipy.special import ndtri

    chosen = np.arange(len(row)), draw_category(mixture.weight, uniform_by_row(row, seeds[-1]))
    z, spread = mixture.mean[chosen], mixture.spread[chosen]
    for column, block in enumerate(encoder.blocks):
        luck = uniform_by_row(row, seeds[column])
        if column in encoder.levels:
            z[:, block] = np.eye(block.stop - block.start)[draw_category(z[:, block], luck)]
        else:
            z[:, block.start] += spread[:, column] * ndtri(luck)
    return encoder.decode(z)
