"""Make one group's features predict less, and leave its labels as they are."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from fairbench.core.components import Disparity
from fairbench.core.data import Data, Rows, Split
from fairbench.core.draws import Draw
from fairbench.core.parameters import param
from fairbench.disparities.columns import columns_named

if TYPE_CHECKING:
    from fairbench.core.task import Task


@dataclass(frozen=True)
class Feature(Disparity):
    """Add noise to one group's features, in training and test rows."""

    name = "feature"

    feature_noise: float = param(
        1.0, "Noise added to a feature, in its own standard deviations.", low=0, high=1000
    )
    noisy_group: str = param(
        "unprivileged", "Whose features get noise.", choices=("unprivileged", "privileged", "both")
    )
    noisy_features: str | None = param(None, "Add noise to these features only, joined by '+'.")

    def skip_reason(self, task: Task, data: Data) -> str | None:
        if data.rows.is_images:
            return "noise can be added to the features of tables only, not to images"
        columns_named(data.rows.schema, self.noisy_features)
        return None

    def apply(self, split: Split, draw: Draw) -> Split:
        if not self.feature_noise:
            return split
        train, test = (
            self._noisy(getattr(split, part), split.train, draw, part) for part in ("train", "test")
        )
        return replace(split, train=train, test=test)

    def _noisy(self, rows: Rows, train: Rows, draw: Draw, part: str) -> Rows:
        hit = np.ones(len(rows), bool)
        if self.noisy_group != "both":
            hit = rows.privileged == (self.noisy_group == "privileged")
        # A category is kept this often, so it correlates with the truth as a noisy number does.
        kept = 1 / np.sqrt(1 + self.feature_noise**2)
        sides = [(hit & (rows.privileged == side), train.privileged == side) for side in (0, 1)]
        x = rows.x.copy()
        for index in columns_named(rows.schema, self.noisy_features):
            # No draw depends on a parameter, so more noise moves the same cells further.
            rng = draw.rng(f"feature/{part}/{index}")
            column, known = x[:, index], ~np.isnan(train.x[:, index])
            if not known.any():
                continue
            if not rows.schema.columns[index].categorical:
                spread = self.feature_noise * train.x[known, index].std()
                column += hit * spread * rng.standard_normal(len(rows))
                continue
            lots, picks = rng.random((2, len(rows)))
            for members, peers in sides:  # donors of the same side keep its shares as they were
                if len(donors := train.x[known & peers, index]):
                    swapped = members & (lots >= kept) & ~np.isnan(column)
                    column[swapped] = donors[(picks[swapped] * len(donors)).astype(np.intp)]
        return replace(rows, x=x)
