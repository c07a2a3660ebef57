"""Masks drawn in the author's order from NumPy's legacy generator, to rebuild printed digits.

`rates` is (unprivileged, privileged), and a mask has `width` columns.
"""

import math

import numpy as np

from fairbench.core.data import Array, Rows


def real(rows: Rows, width: int, strategy: str, rates: tuple[float, float], seed: int) -> Array:
    """Section 4.3.5. Only `top_feature` has exact shares; otherwise each row tosses a coin."""
    stream = np.random.RandomState(seed)
    mask = np.zeros((len(rows), width), bool)
    privileged = rows.privileged
    if strategy == "top_feature":
        for side, rate in enumerate(rates):
            members = np.flatnonzero(privileged == side)
            stream.shuffle(members)
            mask[stream.permutation(members)[: math.ceil(rate * len(members))]] = True
        return mask
    for row, side in enumerate(privileged.tolist()):
        if stream.rand() >= 1 - rates[side]:
            mask[row] = _pattern(stream, width, strategy)
    return mask


def synthetic(
    rows: Rows, width: int, strategy: str, rates: tuple[float, float], seed: int
) -> Array:
    """Section 4.3.1: an exact share of each group and label, from the stream that drew the rows."""
    stream = np.random.RandomState(seed)
    stream.standard_normal(rows.x.size)
    mask = np.zeros((len(rows), width), bool)
    cell = 2 * rows.privileged + rows.favorable
    for code in (3, 2, 1, 0):
        members = np.flatnonzero(cell == code)
        mask[stream.permutation(members)[: int(rates[code // 2] * len(members))]] = True
    if width > 1:
        for row in np.flatnonzero(mask[:, 0]):
            mask[row] = _pattern(stream, width, strategy)
    return mask


def _pattern(stream: np.random.RandomState, width: int, strategy: str) -> Array:
    if strategy == "one_feature":
        return np.arange(width) == stream.permutation(width)[0]
    return stream.rand(width) >= 0.5
