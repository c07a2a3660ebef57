"""Intervals for measures that are made of the sizes of gaps, whose signs may be in doubt."""

from collections.abc import Sequence
from itertools import product, starmap

import numpy as np

from fairbench.metrics.intervals import Contrast, Estimate


def size_difference(own: Contrast, other: Contrast) -> tuple[float, float, float] | None:
    """|own| − |other| and its 95% interval, over the repeats that have both.

    The interval is its range while their difference and their sum stay within their own intervals,
    so no sign is taken on trust.
    """
    difference, total = (own - other).estimate(), (own - -other).estimate()
    if difference is None or total is None:
        return None

    def grown(difference: float, total: float) -> float:
        return (abs(total + difference) - abs(total - difference)) / 2

    corners = list(starmap(grown, product(difference.interval(), total.interval())))
    return grown(difference.value, total.value), min(corners), max(corners)


def largest_size(gaps: Sequence[Estimate]) -> tuple[float, float, float]:
    """The largest |gap| and its 95% interval.

    Any of the gaps could raise the lower end by chance, so that end has Bonferroni's correction.
    """
    lows = np.array([gap.interval(1 - 0.05 / len(gaps)) for gap in gaps]) * [1, -1]
    highs = np.abs([gap.interval() for gap in gaps])
    return max(abs(gap.value) for gap in gaps), max(float(lows.max()), 0.0), float(highs.max())


def largest_gap(gaps: Sequence[Contrast]) -> Contrast:
    """The gap of the largest size, turned to be positive."""
    largest = max(gaps, key=lambda gap: abs(np.nanmean(gap.values)))
    return largest if np.nanmean(largest.values) >= 0 else -largest
