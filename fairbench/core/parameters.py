"""Parameters: declared once on a component, offered by the command line, MLproject and Python."""

import dataclasses
import math
import typing
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

from fairbench.core.errors import InputError, unknown


class _Unset:
    def __repr__(self) -> str:
        return "default"


UNSET: Any = _Unset()
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Range:
    """A numeric search space. It holds whole numbers if its parameter does."""

    low: float
    high: float
    log: bool = False


SearchSpace = Range | Sequence[Any]


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: type
    optional: bool
    default: Any
    built_in: bool  # declared by one of fairbench's classes, and not by a user's
    help: str
    thesis: Any
    choices: tuple[str, ...]
    low: float | None
    high: float | None
    grid: bool
    only_reporting: bool
    search: Mapping[str, SearchSpace]

    def default_under(self, protocol: str) -> Any:
        return self.thesis if protocol == "thesis" and self.thesis is not UNSET else self.default

    def parse(self, value: Any) -> Any:
        """`value`, typed by a user or passed from Python, as this parameter's type."""
        if self.kind is object:
            return tuple(value) if isinstance(value, list) else value
        text = str(value).strip()
        if self.optional and (value is None or (self.grid and text.casefold() == "none")):
            return None
        if self.kind is bool:
            if text.casefold() not in _TRUTH:
                raise InputError(f"{self.name} must be true or false, not {value!r}.")
            return _TRUTH[text.casefold()]
        if self.kind in (int, float):
            return self._number(text)
        if not self.choices:
            return text
        if text.casefold() not in self.choices:
            raise unknown(self.name, value, self.choices)
        return text.casefold()

    def _number(self, text: str) -> float:
        try:
            number = float(Fraction(text)) if "/" in text else float(text)
        except (ValueError, ZeroDivisionError):
            number = math.nan
        if not math.isfinite(number) or (self.kind is int and not number.is_integer()):
            wanted = "a whole number" if self.kind is int else "a number"
            raise InputError(f"{self.name} must be {wanted}, not {text!r}.")
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        if not low <= number <= high:
            bounds = f"at least {low:,}" if self.high is None else f"between {low:,} and {high:,}"
            raise InputError(f"{self.name} must be {bounds}, not {text}.")
        if self.kind is int:
            return int(number)
        # So that the 0.30000000000000004 of a computed grid is the 0.3 that is printed and typed.
        rounded = float(f"{number:.6g}")
        return rounded if math.isclose(rounded, number, rel_tol=1e-14) else number


def param(
    default: Any,
    help: str,
    *,
    thesis: Any = UNSET,
    choices: Sequence[str] = (),
    low: float | None = None,
    high: float | None = None,
    grid: bool = True,
    only_reporting: bool = False,
    search: Mapping[str, SearchSpace] | None = None,
) -> Any:
    """Declare a dataclass field as a parameter.

    Annotate it `int`, `float`, `bool` or `str` (each may be `| None`), or `object` to take the
    value as given. Raise the component's `version` with any change of a default, since keys leave
    defaults out.

    `thesis` is the default under `protocol=thesis`. With `grid=False` a comma list is one value
    and not a grid axis. `only_reporting` marks one that changes nothing in a task's own run.
    `search` maps a tuner's name to the values that it may try.
    """
    declared = {
        "help": help,
        "thesis": thesis,
        "choices": tuple(choices),
        "low": low,
        "high": high,
        "grid": grid,
        "only_reporting": only_reporting,
        "search": search or {},
    }
    return dataclasses.field(default=default, metadata={"parameter": declared})


def is_built_in(owner: type) -> bool:
    return owner.__module__.startswith("fairbench.")


def is_default(value: Any, default: Any) -> bool:
    """Safe for arrays and other objects, which count as changed unless they are the same one."""
    return value is default or (isinstance(value, str | int | float) and bool(value == default))


def parameters_of(owner: type) -> dict[str, Parameter]:
    """The parameters that a dataclass declares, by name."""
    return _declared(owner)  # a cached function would not type-check for frozen dataclasses


@cache
def _declared(owner: type) -> dict[str, Parameter]:
    found = {}
    ours = [base for base in owner.__mro__ if is_built_in(base)]
    inherited = {name for base in ours for name in vars(base).get("__dataclass_fields__", ())}
    for field in dataclasses.fields(owner):
        if "parameter" in field.metadata:
            annotation: Any = field.type
            if isinstance(annotation, str):
                annotation = typing.get_type_hints(owner)[field.name]
            kinds = typing.get_args(annotation) or (annotation,)
            found[field.name] = Parameter(
                field.name, kinds[0], type(None) in kinds, field.default, field.name in inherited,
                **field.metadata["parameter"],
            )  # fmt: skip
    return found
