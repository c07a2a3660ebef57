"""Options as users write them, on the command line or in Python."""

from typing import Any

import numpy as np


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def listed(value: Any) -> list[Any]:
    """The items of comma text or of a sequence; anything else is one item."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]


def is_none(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.strip().casefold() == "none")


def all_none(value: Any) -> bool:
    """Whether an option, which may be a grid axis, asks for nothing but `none`."""
    return all(map(is_none, listed(value)))
