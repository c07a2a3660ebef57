"""COMPAS resampled to equal groups with one base rate (section 3.2.4 of the thesis)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairbench.core.data import Data, Split
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.core.parameters import param
from fairbench.datasets.compas import INDICATORS, Compas
from fairbench.datasets.sfbd import alpha_param
from fairbench.handlers.smote import Smote

_FEWEST_IN_CELL = 5


@dataclass(frozen=True)
class CompasBalanced(Compas):
    """COMPAS, sampled in each repeat to equal groups with the base rate alpha."""

    name = "compas_balanced"
    card = replace(
        Compas.card,
        problems=Compas.card.problems + " Sampling evens out the base rates, not that bias.",
    )

    alpha: float = alpha_param()
    inflate: str = param(
        "none",
        "Before sampling, equalize the whole table's base rates with synthetic rows of this "
        "label, as the thesis does. They reach the test rows.",
        choices=("none", "favorable", "unfavorable"), thesis="unfavorable",
    )  # fmt: skip

    def usual_features(self, columns: Sequence[str]) -> Sequence[str]:
        return INDICATORS if self.as_thesis else super().usual_features(columns)

    def split(self, data: Data, test_share: float, draw: Draw) -> Split:
        rows, notes = data.rows, []
        if self.inflate != "none":
            smote = Smote(standardize=not self.as_thesis, smote_add=self.inflate)
            rows = smote.fit(rows, draw).train
            notes.append("Synthetic rows are among the test rows, so intervals are too narrow.")
        cell = 2 * rows.privileged + rows.favorable
        shares = np.tile([1 - self.alpha, self.alpha], 2)
        size = (np.bincount(cell, minlength=4) / shares.clip(min=1e-9)).min()
        wanted = (size * shares + 1e-6).astype(int)
        if wanted.min() < _FEWEST_IN_CELL:
            raise InputError(f"With alpha={self.alpha:g}, a group has too few rows of one label.")
        rng = draw.rng("balance")
        kept = [rng.permutation(np.flatnonzero(cell == at))[:n] for at, n in enumerate(wanted)]
        sample = Data(rows.take(np.sort(np.concatenate(kept))))
        return replace(super().split(sample, test_share, draw), notes=tuple(notes))
