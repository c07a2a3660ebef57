"""Every method's gap along the share of unprivileged rows that are hit."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fairbench.reports.style import literal

RATE = "rate_unprivileged"
RATE_LABEL = "Share of unprivileged rows hit"
# For each method, its points: the rate, and a value with its interval's ends, as fractions.
Curves = Mapping[str, Sequence[Sequence[float | None]]]


def draw_curves(axes: Axes, curves: Curves, looks: Mapping[str, Mapping[str, Any]]) -> None:
    axes.axhline(0, color="black", linewidth=0.8)
    for name, points in curves.items():
        table = np.array(points, float)
        rate, value, low, high = table[table[:, 0].argsort()].T * [[1], [100], [100], [100]]
        axes.vlines(rate, low, high, color=looks[name]["color"], linewidth=0.8, alpha=0.5)
        axes.plot(rate, value, label=literal(name), **looks[name])
