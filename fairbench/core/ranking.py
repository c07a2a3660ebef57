"""Choosing people by score."""

import numpy as np

from fairbench.core.data import Array
from fairbench.core.draws import Draw


def select_top(
    score: Array, row: Array, share: float, draw: Draw, weight: Array | None = None
) -> Array:
    """A mask of exactly the top `share`. Ties go by a lottery blind to group and row order."""
    lottery = np.empty(len(row))
    lottery[np.argsort(row, kind="stable")] = draw.rng("ties").random(len(row))
    order, count = np.lexsort((lottery, -score)), round(share * len(row))
    if weight is not None:
        count = int((np.cumsum(weight[order]) - weight[order] / 2 < share * weight.sum()).sum())
    selected = np.zeros(len(row), bool)
    selected[order[:count]] = True
    return selected
