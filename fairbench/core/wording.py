"""Numbers and lists as they stand in tables and sentences."""

from collections.abc import Mapping, Sequence


def decimal(value: float, digits: int = 1, *, signed: bool = True) -> str:
    """What rounds to zero has no sign."""
    rounded = round(value, digits) + 0.0
    return f"{rounded:{'+' if signed and rounded else ''}.{digits}f}"


def points(fraction: float | None, digits: int = 1, *, signed: bool = True) -> str:
    """A fraction in percentage points; a dash if it is undefined."""
    return "–" if fraction is None else decimal(100 * fraction, digits, signed=signed)


def with_interval(metrics: Mapping[str, float], name: str) -> tuple[float, float, float]:
    """A metric, and the low and the high end of its interval."""
    return metrics[name], metrics[f"{name}_low"], metrics[f"{name}_high"]


def plus_minus(value: float, low: float, high: float, *, factor: int = 100, digits: int = 1) -> str:
    """A value ± the longer arm of its interval, by default in percentage points."""
    reach = max(high - value, value - low)
    return f"{decimal(factor * value, digits)} ±{factor * reach:.{digits}f}"


def first_few(names: Sequence[str], most: int, separator: str = ", ") -> str:
    more = len(names) - most
    return separator.join(names[:most]) + f" and {more} more" * (more > 0)


def counted(count: int, noun: str) -> str:
    """As in "1 run" and "2,000 runs"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
