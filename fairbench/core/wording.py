"""Numbers and lists as they stand in tables and sentences."""

import math
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Without control characters, which could rewrite a terminal, or break or reverse a row."""
    return _CONTROLS.sub(" ", text)


def short(value: Any) -> str:
    """A parameter's value, exactly, so that it can be typed back."""
    if not isinstance(value, float) or math.isnan(value):
        return str(value)
    if float(text := f"{value:.6g}") == value:
        return text
    fraction = Fraction(value).limit_denominator(1000)
    return str(fraction if float(fraction) == value else value)


def decimal(value: float, digits: int = 1, *, signed: bool = True) -> str:
    """What rounds to zero has no sign."""
    rounded = round(value, digits) + 0.0
    return f"{rounded:{'+' if signed and rounded else ''}.{digits}f}"


def points(fraction: float | None, digits: int = 1, *, signed: bool = True) -> str:
    """A fraction in percentage points; a dash if it is undefined."""
    return "–" if fraction is None else decimal(100 * fraction, digits, signed=signed)


def with_interval(metrics: Mapping[str, float], name: str) -> tuple[float, float, float]:
    """A metric, and the low and the high end of its interval; NaN if it has none."""
    low, high = (metrics.get(name + end, math.nan) for end in ("_low", "_high"))
    return metrics[name], low, high


def plus_minus(value: float, low: float, high: float, *, factor: int = 100, digits: int = 1) -> str:
    """A value ± the longer arm of its interval, by default in percentage points."""
    reach = max(high - value, value - low)
    shown = decimal(factor * value, digits)
    return shown if math.isnan(reach) else f"{shown} ±{factor * reach:.{digits}f}"


def first_few(names: Sequence[str], most: int, separator: str = ", ") -> str:
    more = len(names) - most
    return separator.join(names[:most]) + (f" and {more} more" if more > 0 else "")


def counted(count: int, noun: str) -> str:
    """As in "1 run" and "2,000 runs"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
