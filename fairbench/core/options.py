"""Options as users write them, on the command line or in Python."""

from collections.abc import Mapping, Sequence, Set
from itertools import islice
from os import PathLike
from typing import Any, TypeAlias

from fairbench.core.errors import InputError
from fairbench.core.parameters import UNSET
from fairbench.core.specs import split

MOST_TASKS = 100_000
# A name, a path, the user's own class or object, or a list of those.
Axis: TypeAlias = str | PathLike[str] | Sequence[object] | object


def given(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that the caller left out."""
    return {name: value for name, value in keywords.items() if value is not UNSET}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def listed(value: Any) -> list[Any]:
    """The items of comma text or of a sequence; anything else is one item."""
    if isinstance(value, str):
        return split(value, ",")
    is_column = not isinstance(value, type) and len(getattr(value, "shape", ())) == 1
    if not is_column and not isinstance(value, list | tuple | range | Set):
        return [value]
    items = list(islice(value, MOST_TASKS + 1))  # a range may be too long to hold, or even to count
    if len(items) > MOST_TASKS:
        raise InputError(f"An option lists too many values; the limit is {MOST_TASKS:,}.")
    return items


def is_none(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.strip().casefold() == "none")


def all_none(value: Any) -> bool:
    """Whether an option, which may be a grid axis, asks for nothing but `none`."""
    return all(map(is_none, listed(value)))
