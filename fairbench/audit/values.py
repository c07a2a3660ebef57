"""Numbers as JSON can hold them."""

from typing import Any

import numpy as np

from fairbench.audit.estimates import Interval


def number(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None


def as_json(interval: Interval, **marks: bool) -> dict[str, Any] | None:
    if not np.isfinite(interval.value):
        return None
    return {name: number(each) for name, each in interval._asdict().items()} | marks
