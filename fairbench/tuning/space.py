"""The values that a tuner may try: the components' own, with the user's changes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairbench.core.errors import InputError, unknown
from fairbench.core.options import listed
from fairbench.core.parameters import Parameter, Range, SearchSpace, param, parameters_of
from fairbench.core.specs import read_value
from fairbench.core.task import Task
from fairbench.tuning.own import own_settings

_DIGITS = 4  # so that a printed setting is the one that ran
_UNIT = Range(0, 1)
_FORMS = "NAME=LOW:HIGH, NAME=LOW:HIGH:log or NAME=A,B,C"


@dataclass(frozen=True)
class Dimension:
    """One parameter's values. A position is an index of `choices`, or from 0 to 1 along `span`."""

    choices: tuple[Any, ...] = ()
    span: Range = _UNIT
    whole: bool = False

    @property
    def is_range(self) -> bool:
        return not self.choices

    def value_at(self, position: float) -> Any:
        if self.choices:
            return self.choices[int(position)]
        # Each whole number gets the stretch that rounds to it, the first and last included.
        margin = 0.5 if self.whole else 0
        low, high = self.span.low - margin, self.span.high + margin
        value = low * (high / low) ** position if self.span.log else low + (high - low) * position
        rounded = round(value) if self.whole else float(f"{value:.{_DIGITS}g}")
        return min(max(rounded, self.span.low), self.span.high)

    def __str__(self) -> str:
        if self.choices:
            return ",".join(map(str, self.choices))
        return f"{self.span.low:g}:{self.span.high:g}" + (":log" if self.span.log else "")


def several(value: Any) -> list[Any] | None:
    """The values of a list or a comma list, if there are two or more."""
    values = listed(value)
    return values if len(values) > 1 else None


def read_search(search: str | Mapping[str, Any] | None) -> dict[str, Any]:
    """`search` as a mapping from names to ranges or choices, still unchecked."""
    if not isinstance(search, str):
        return {name: _read_values(name, values) for name, values in (search or {}).items()}
    pairs = [item.partition("=") for item in re.split(r"(?<!,)[;\s]+", search.strip()) if item]
    if not all(name and values for name, _, values in pairs):
        raise InputError(f"search takes {_FORMS}, not {search!r}.")
    return read_search({name.replace("-", "_"): values for name, _, values in pairs})


def _read_values(name: str, values: Any) -> Any:
    if not isinstance(values, str) or ":" not in values:
        return values if isinstance(values, Range) else several(values) or [values]
    low, high, *rest = values.split(":")
    if rest not in ([], ["log"]):
        raise InputError(f"search takes {_FORMS}, not {name}={values}.")
    return Range(low, high, log=bool(rest))  # type: ignore[arg-type]


def tunable(task: Task) -> dict[str, Parameter]:
    """Only these: another data set, attack or split would change the question, not the answer."""
    return {
        name: parameter
        for component in (*task.handlers, task.classifier)
        for name, parameter in parameters_of(type(component)).items()
    }


def search_space(
    tuner: str, task: Task, fixed: Mapping[str, Any], changes: Mapping[str, SearchSpace]
) -> dict[str, Dimension]:
    parameters = tunable(task)
    spaces = {
        name: parameter.search[tuner]
        for name, parameter in parameters.items()
        if tuner in parameter.search and name not in fixed
    }
    own = {name: value for name, (_, _, value) in own_settings(task).items()}
    for name in changes.keys() - parameters.keys() - own.keys():
        raise unknown("parameter of the handler or classifier", name, parameters | own)
    if not (spaces := spaces | dict(changes)):
        owners = " and ".join(each.label for each in (*task.handlers, task.classifier))
        raise InputError(
            f"There is no {tuner} parameter left to search in {owners}. Choose another handler "
            "or classifier, or name a parameter with search."
        )
    return {
        name: _dimension(parameters[name], spaces[name])
        if name in parameters
        else _of_estimator(name, own[name], spaces[name])
        for name in sorted(spaces)
    }


def _of_estimator(name: str, value: Any, space: SearchSpace) -> Dimension:
    """An estimator declares no types, so its own value and the ends of the range must show them."""
    if not isinstance(space, Range):
        choices = (read_value(each) if isinstance(each, str) else each for each in space)
        return Dimension(tuple(c.item() if isinstance(c, np.generic) else c for c in choices))
    low, high = (read_value(str(end)) for end in (space.low, space.high))
    whole = isinstance(low, int) and isinstance(high, int) and high - low > 1
    kind = int if whole and not isinstance(value, float) else float
    return _dimension(
        Parameter(name, kind, False, value, False, **param(value, "").metadata["parameter"]), space
    )


def _dimension(parameter: Parameter, space: SearchSpace) -> Dimension:
    if not isinstance(space, Range):
        return Dimension(tuple(dict.fromkeys(map(parameter.parse, space))))
    name = parameter.name
    if parameter.kind not in (int, float):
        raise InputError(f"{name} is not a number, so its search takes choices: {name}=A,B,C.")
    low, high = (parameter.parse(end) for end in (space.low, space.high))
    if low is None or high is None or not low < high:
        raise InputError(f"The search range of {name} must rise, not go from {low} to {high}.")
    if space.log and low <= 0:
        raise InputError(f"A log range of {name} must start above 0, not at {low}.")
    return Dimension(span=Range(low, high, space.log), whole=parameter.kind is int)
