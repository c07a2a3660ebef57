"""One look for all figures, readable in grey and by colour-blind readers."""

import io
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from fairbench.core.data import Array
from fairbench.core.results import Record
from fairbench.core.wording import printable
from fairbench.handlers import HANDLERS

# Okabe and Ito's colours. A marker and a dash repeat what each colour says.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9", "#777777")
_MORE_COLORS = (
    "#332288", "#999933", "#882255", "#44AA99", "#AA4499",
    "#117733", "#CC6677", "#8C510A", "#6699CC",
)  # fmt: skip
_BLACK = "#000000"
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<")
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
SIDES = ("privileged", "unprivileged")  # so that each has the same look in every figure


def look(series: int) -> dict[str, Any]:
    """Keywords for `plot` or `errorbar` that tell this series from the others."""
    return {
        "color": COLORS[series % len(COLORS)],
        "marker": MARKERS[series % len(MARKERS)],
        "linestyle": DASHES[series % len(DASHES)],
        "markersize": 4.5,
        "linewidth": 1.3,
    }


def method_looks(components: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """For methods by name, each with its component.

    A built-in handler has the same colour in every figure, and the first other method is black.
    Markers are filled and then hollow, so that no two look alike in grey.
    """
    colors = [color for color in (*COLORS, *_MORE_COLORS) if color != _BLACK]
    fixed = dict(zip(HANDLERS, cycle(colors)))
    others = cycle([_BLACK, *reversed(colors)])
    looks = {}
    for number, name in enumerate(sorted(components)):
        looks[name] = look(number) | {"color": fixed.pop(components[name], None) or next(others)}
        if number // len(MARKERS) % 2:
            looks[name]["markerfacecolor"] = "white"
    return looks


def panels(rows: int, columns: int, size: tuple[float, float], **shared: Any) -> tuple[Figure, Any]:
    """A figure and its two-dimensional array of axes, each `size` inches."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **shared)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e6e6e6", linewidth=0.6)
        axes.set_axisbelow(True)
    return figure, grid


def legend_below(figure: Figure, *entries: Any, columns: int = 6, **style: Any) -> None:
    """`entries` are handles and labels; without them, all that the axes have."""
    figure.legend(*entries, loc="outside lower center", ncols=columns, frameon=False, **style)


def dodge(series: int, count: int) -> float:
    """How far to shift one of `count` series that share a tick."""
    return 0.7 * ((series + 0.5) / count - 0.5)


def percent(records: Sequence[Record], metric: str) -> Array:
    """NaN where a record lacks the metric."""
    return 100 * np.array([record.metrics.get(metric, np.nan) for record in records])


def percent_with_interval(records: Sequence[Record], metric: str) -> list[Array]:
    """The values, and the low and the high ends."""
    return [percent(records, metric + end) for end in ("", "_low", "_high")]


def literal(text: str) -> str:
    """Users' text, kept from being read as mathematics."""
    return printable(text).replace("$", r"\$")


def wrapped(text: str, width: int) -> str:
    """As `literal`, on lines of at most `width` characters."""
    return "\n".join(map(literal, textwrap.wrap(text, width)))


def render(figure: Figure, format: str = "png") -> bytes:
    out = io.BytesIO()
    settings = {"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "fairbench"}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        if format == "svg":  # its text is drawn by the viewer, which has other fonts
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(out, format=format, dpi=130)
    return out.getvalue()
