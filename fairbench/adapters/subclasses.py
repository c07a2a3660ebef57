"""A user's subclass of a component, with its code and its fields as part of its identity."""

import dataclasses
import inspect
from functools import cache, cached_property
from typing import Any, ClassVar

from fairbench.adapters.contracts import checked_methods
from fairbench.adapters.dataset import NamedTable
from fairbench.adapters.foreign import Foreign
from fairbench.adapters.lookup import Found
from fairbench.adapters.naming import name_object
from fairbench.core.components import Component, Dataset, OwnCode
from fairbench.core.parameters import is_built_in, is_default, parameters_of


def own_component(found: Found, base: type[Component]) -> Any:
    """None unless `found` is a `base`, or a subclass of it."""
    kind = found.value if isinstance(found.value, type) else type(found.value)
    if not issubclass(kind, base) or kind is NamedTable:
        return None
    declared = parameters_of(kind)
    component = found.instance(leave=declared)
    if is_built_in(kind):
        return component

    def undeclared(each: Any) -> dict[str, Any]:
        return {name: value for name, value in _state(each).items() if name not in declared}

    # Declared parameters have columns of their own; the other fields go into the label.
    state, arguments = undeclared(component), inspect.signature(kind).parameters
    changed = {
        name: value
        for name, value in state.items()
        if name in arguments and not is_default(value, arguments[name].default)
    }
    name = vars(kind).get("name", kind.__name__)  # never a built-in parent's name
    label, origin = name_object(found, name, changed, state, lambda a: undeclared(kind(**a)))
    return _rebuild(Foreign(kind), label, origin, _state(component))


def _state(component: Any) -> dict[str, Any]:
    fields = {each.name: getattr(component, each.name) for each in dataclasses.fields(component)}
    cached = inspect.getmembers_static(type(component), lambda x: isinstance(x, cached_property))
    return fields | {n: v for n, v in vars(component).items() if n not in dict(cached)}


class _Tracked:
    """Mixed into the user's class."""

    _own_class: ClassVar[Foreign]
    label: ClassVar[str]
    own_code: ClassVar[OwnCode]

    @cached_property
    def _own_state(self) -> Foreign:
        return Foreign(_state(self))

    def identity(self) -> dict[str, Any]:
        # The text of an array or a function does not identify it, and the state's hash does.
        inherited = super().identity()  # type: ignore[misc]
        plain = {n: v for n, v in inherited.items() if n == "libraries" or isinstance(v, str | int)}
        return plain | {"own code": self._own_class.digest, "own state": self._own_state.digest}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._own_state == other._own_state

    def __hash__(self) -> int:
        return hash(self._own_state)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._own_class, self.label, self.own_code, self._own_state)


def _unpickled(own_class: Foreign, label: str, origin: OwnCode, state: Foreign) -> Any:
    # With the driver's hash, since a worker that lacks the user's files would find another.
    return _rebuild(own_class, label, origin, state.value | {"_own_state": state})


def _rebuild(own_class: Foreign, label: str, origin: OwnCode, state: dict[str, Any]) -> Any:
    component: Any = object.__new__(_tracked_class(own_class, label, origin))
    for name, value in state.items():
        object.__setattr__(component, name, value)
    return component


@cache
def _tracked_class(own_class: Foreign, label: str, origin: OwnCode) -> type:
    kind = own_class.value
    body = {"_own_class": own_class, "label": label, "own_code": origin}
    body |= checked_methods(kind, label)
    body |= {"name": vars(kind).get("name", kind.__name__)}
    body |= {"__doc__": kind.__doc__, "__module__": kind.__module__}
    if issubclass(kind, Dataset) and not hasattr(kind, "card"):
        body["private"] = vars(kind).get("private", True)
    return type(kind.__name__, (_Tracked, kind), body)
