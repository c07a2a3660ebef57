"""The trade-off between accuracy and gap."""

import numpy as np

from fairbench.core.data import Array


def pareto(accuracy: Array, gap: Array) -> list[int]:
    """Positions that no other beats on both, most accurate first. Of equals, the first stays."""
    order = np.lexsort((gap, -accuracy))
    least_before = np.minimum.accumulate(np.r_[np.inf, gap[order]])[:-1]
    return [int(at) for at in order[gap[order] < least_before]]


def hypervolume(accuracy: Array, gap: Array, least_accuracy: float, largest_gap: float) -> float:
    """The area that the points dominate, up to the given corner."""
    front = pareto(accuracy, gap)
    ceilings = np.minimum(np.r_[largest_gap, gap[front]], largest_gap)
    return float((accuracy[front] - least_accuracy).clip(min=0) @ -np.diff(ceilings))


def added_area(
    accuracy: Array,
    gap: Array,
    least_accuracy: float,
    largest_gap: float,
    new_accuracy: Array,
    new_gap: Array,
) -> Array:
    """What each new point alone would add to that area."""
    front = pareto(accuracy, gap)
    edges = np.r_[np.inf, accuracy[front], -np.inf].clip(min=least_accuracy)
    ceilings = np.r_[largest_gap, gap[front]].clip(max=largest_gap)
    added = np.zeros(np.shape(new_accuracy))
    for top, bottom, ceiling in zip(edges[:-1], edges[1:], ceilings, strict=True):
        added += (new_accuracy.clip(bottom, top) - bottom) * (ceiling - new_gap).clip(min=0)
    return added
