"""Correcting for many comparisons."""

from collections.abc import Sequence

import numpy as np

from fairbench.core.data import Array

ALPHA = 0.05


def holm(p_values: Sequence[float] | Array) -> Array:
    """Holm's adjusted p-values: at most `ALPHA` of tables hold any false finding."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
