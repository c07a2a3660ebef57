"""The trade-off between accuracy and gap."""

import numpy as np

from fairbench.core.data import Array


def pareto_front(accuracy: Array, gap: Array) -> list[int]:
    """Positions that no other beats on both, most accurate first. Of equals, the first stays."""
    order = np.lexsort((gap, -accuracy))
    least_before = np.minimum.accumulate(np.r_[np.inf, gap[order]])[:-1]
    return [int(at) for at in order[gap[order] < least_before]]
