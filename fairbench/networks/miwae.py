"""MIWAE (Mattei and Frellsen, 2019) for mixed tables.

A latent normal vector is decoded into a normal distribution for each number and a categorical one
for each category. Training raises an importance-weighted bound on the likelihood of observed cells.
"""

import math
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from fairbench.core.data import Array
from fairbench.core.encoding import Encoder
from fairbench.networks.devices import reproducible, seeded

_LATENT = 10
_BATCH = 64
_MOST_EPOCHS = 50  # more would learn a small table by heart
_LEARNING_RATE, _UP_TO_WIDTH = 1e-2, 64  # wider layers take smaller steps
_LEAST_SPREAD = 0.1  # of a number, in deviations; a column that is mostly 0 would else take over
_LARGEST_LOGIT = 30


class Mixture(NamedTuple):
    """What the model says of each row's cells, as a mixture over latent samples."""

    weight: Array  # (rows, samples), adding up to 1
    mean: Array  # (rows, samples, encoded width): of numbers, and the categories' probabilities
    spread: Array  # (rows, samples, columns): the standard deviation, for numbers


def _perceptron(inputs: int, width: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, width), nn.ELU(), nn.Linear(width, width), nn.ELU(),
        nn.Linear(width, outputs),
    )  # fmt: skip


class Autoencoder(nn.Module):
    def __init__(self, encoder: Encoder, width: int, seed: int) -> None:
        super().__init__()
        self._encoder, self._seed = encoder, seed
        columns = len(encoder.blocks)
        sizes = torch.tensor([block.stop - block.start for block in encoder.blocks])
        self._starts = torch.tensor([block.start for block in encoder.blocks])
        self._column = torch.arange(columns).repeat_interleave(sizes)  # of each encoded place
        self._categorical = torch.tensor([at in encoder.levels for at in range(columns)])
        self.register_buffer("_members", nn.functional.one_hot(self._column, columns).float())
        self.encode = _perceptron(encoder.width + columns, width, 2 * _LATENT)
        self.decode = _perceptron(_LATENT, width, encoder.width + columns)
        # Wide spreads at the start would explain everything, and leave the latent vector unused.
        self.decode[-1].bias.data[encoder.width :] -= 1.5

    @classmethod
    def trained(
        cls, encoder: Encoder, x: Array, width: int, steps: int, samples: int, seed: int
    ) -> Self:
        steps = min(steps, _MOST_EPOCHS * math.ceil(len(x) / _BATCH))
        with reproducible(), seeded(seed, torch.device("cpu")), torch.enable_grad():
            model = cls(encoder, width, seed).float()
            z, observed = model._inputs(x, np.float32)
            step_size = _LEARNING_RATE * min(_UP_TO_WIDTH / width, 1)
            optimizer = torch.optim.Adam(model.parameters(), step_size, fused=True)
            schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
            for _ in range(steps):
                batch = torch.randint(len(z), (_BATCH,))
                # Half of the rows lose more cells, so that any blank of a test row is familiar.
                rate = (torch.rand(_BATCH, 1) - 0.5).clamp(min=0)
                kept = observed[batch] & (torch.rand(_BATCH, observed.shape[1]) >= rate)
                noise = torch.randn(_BATCH, samples, _LATENT, dtype=torch.float32)
                log_weight = model(z[batch], kept, noise)[0]
                optimizer.zero_grad()
                (-log_weight.logsumexp(dim=1).mean()).backward()
                nn.utils.clip_grad_norm_(model.parameters(), 10, foreach=True)
                optimizer.step()
                schedule.step()
        return model.double()  # so that other rows in a batch cannot change a row's rounding

    def given(self, x: Array, row: Array, samples: int) -> Mixture:
        """Each row has noise of its own, from its number, so that none depends on another."""
        generators = (np.random.default_rng([self._seed, int(number) + 1]) for number in row)
        noise = np.array([rng.normal(size=(samples, _LATENT)) for rng in generators])
        with reproducible(), torch.no_grad():
            log_weight, mean, spread, log_total = self(
                *self._inputs(x, np.float64), torch.from_numpy(noise)
            )
            chance = (mean - log_total[..., self._column]).exp()
            mean = torch.where(self._categorical[self._column], chance, mean)
            return Mixture(log_weight.softmax(dim=1).numpy(), mean.numpy(), spread.numpy())

    def _inputs(self, x: Array, dtype: type) -> tuple[Tensor, Tensor]:
        """Encoded rows, and which columns each has. A category that training lacked is a blank."""
        observed = ~np.isnan(x)
        for column in self._encoder.levels:
            observed[:, column] &= self._encoder.level_of(x, column)[1]
        z = np.nan_to_num(self._encoder.encode(x, dtype), copy=False)
        return torch.from_numpy(z), torch.from_numpy(observed)

    def forward(self, z: Tensor, observed: Tensor, noise: Tensor) -> tuple[Tensor, ...]:
        """For each row and sample: the log importance weight, the decoded means or logits, each
        column's spread, and the logarithm of the sum that turns its logits into probabilities.
        """
        z = z * observed[:, self._column]
        center, scale = self.encode(torch.cat([z, observed], dim=1))[:, None].chunk(2, dim=2)
        scale = nn.functional.softplus(scale) + 1e-3
        latent = center + scale * noise
        prior_over_proposal = ((noise**2 - latent**2) / 2 + scale.log()).sum(dim=2)

        mean, spread = self.decode(latent).split([z.shape[1], observed.shape[1]], dim=2)
        spread = nn.functional.softplus(spread) + _LEAST_SPREAD
        z = z[:, None]
        distance = (z[..., self._starts] - mean[..., self._starts]) / spread
        of_numbers = -(distance**2) / 2 - spread.log()
        logits = mean.clamp(-_LARGEST_LOGIT, _LARGEST_LOGIT)
        log_total = (logits.exp() @ self._members).log()
        of_categories = (logits * z) @ self._members - log_total
        likelihood = torch.where(self._categorical, of_categories, of_numbers) * observed[:, None]
        mean = torch.where(self._categorical[self._column], logits, mean)
        return likelihood.sum(dim=2) + prior_over_proposal, mean, spread, log_total
