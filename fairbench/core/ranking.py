"""Choosing people by score."""

import numpy as np

from fairbench.core.data import Array
from fairbench.core.draws import Draw


def select_top(score: Array, row: Array, share: float, draw: Draw) -> Array:
    """A mask of exactly the top `share`. Ties go by a lottery blind to group and row order."""
    lottery = np.empty(len(row))
    lottery[np.argsort(row, kind="stable")] = draw.rng("ties").random(len(row))
    selected = np.zeros(len(row), bool)
    selected[np.lexsort((lottery, -score))[: round(share * len(row))]] = True
    return selected
