"""Wrong training labels, at one rate for everyone or at a rate for each group."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from fairbench.core.components import Disparity
from fairbench.core.data import Array, Data, Schema, Split
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError, unknown
from fairbench.core.parameters import param, parameters_of

if TYPE_CHECKING:
    from fairbench.core.task import Task

GROUP_NOISES = ("noise_privileged", "noise_unprivileged", "noise_by_group")
# A group's name may hold any character, so a pair ends only where a number does.
_PAIR = re.compile(r"\s*(.+?)\s*:\s*([-+./\deE]+)\s*(?:,|$)")


@dataclass(frozen=True)
class LabelNoise(Disparity):
    """Give some training rows the label of another class."""

    name = "label_noise"

    noise: float = param(0.1, "Chance that a training label is wrong.", low=0, high=1)
    noise_privileged: float | None = param(
        None, "That chance for privileged rows, in place of noise.", low=0, high=1
    )
    noise_unprivileged: float | None = param(
        None, "That chance for unprivileged rows, in place of noise.", low=0, high=1
    )
    noise_by_group: str | None = param(
        None, "That chance for named groups, such as 'Black:0.3,Asian:0.1'.", grid=False
    )

    def rates(self, schema: Schema) -> Array:
        """Each group's chance of a wrong label. The most specific setting wins."""
        unprivileged, privileged = (
            self.noise if rate is None else rate
            for rate in (self.noise_unprivileged, self.noise_privileged)
        )
        rates = np.full(len(schema.groups), unprivileged, float)
        rates[list(schema.privileged)] = privileged
        if self.noise_by_group:
            if _PAIR.sub("", self.noise_by_group).strip():
                raise InputError(
                    "noise_by_group must be pairs such as 'Black:0.3,Asian:0.1', "
                    f"not {self.noise_by_group!r}."
                )
            for group, rate in _PAIR.findall(self.noise_by_group):
                if group not in schema.groups:
                    raise unknown("group", group, schema.groups)
                rates[schema.groups.index(group)] = parameters_of(LabelNoise)["noise"].parse(rate)
        return rates

    def skip_reason(self, task: Task, data: Data) -> str | None:
        self.rates(data.rows.schema)
        return None

    def apply(self, split: Split, draw: Draw) -> Split:
        train, classes = split.train, len(split.train.schema.classes)
        # The draws ignore the rates, so a higher rate keeps a lower one's mistakes and adds more.
        rng = draw.rng("label noise")
        wrong = rng.random(len(train)) < self.rates(train.schema)[train.group]
        other = (train.y + rng.integers(1, classes, len(train))) % classes
        achieved = {
            f"noise/{side}": float(wrong[members].mean())
            for side, members in (
                ("privileged", train.privileged),
                ("unprivileged", ~train.privileged),
            )
            if members.any()
        }
        noisy = replace(train, y=np.where(wrong, other, train.y).astype(train.y.dtype))
        return replace(split, train=noisy, metrics={**split.metrics, **achieved})
