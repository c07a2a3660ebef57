"""Correcting for many comparisons."""

from collections.abc import Sequence

import numpy as np

from fairbench.core.data import Array
from fairbench.core.results import Record

ALPHA = 0.05


def holm(p_values: Sequence[float] | Array) -> Array:
    """Holm's adjusted p-values: at most `ALPHA` of tables hold any false finding."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def tested(records: Sequence[Record], rates: Sequence[str]) -> list[tuple[Record, str]]:
    """The induced gaps that mean something: neither the model nor its control has collapsed."""
    return [
        (record, name)
        for record in records
        for rate in rates
        for name in (_comparable(record, rate),)
        if name and f"{name}_p" in record.metrics
    ]


def _comparable(record: Record, rate: str) -> str | None:
    if "collapsed" in record.flags:
        return None
    if "control_collapsed" not in record.flags:
        return f"induced/{rate}"
    return None if "clean/control_collapsed" in record.flags else f"clean/induced/{rate}"


def standing_out(candidates: Sequence[tuple[Record, str]]) -> list[tuple[Record, str]]:
    """Those beyond noise."""
    adjusted = holm([record.metrics[f"{name}_p"] for record, name in candidates])
    return [each for each, p in zip(candidates, adjusted, strict=True) if p < ALPHA]
