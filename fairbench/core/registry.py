"""One lazy registry for every kind of component."""

import os
import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from importlib import metadata
from typing import Any, Generic, TypeVar

from fairbench.core.components import Component
from fairbench.core.errors import InputError, unknown
from fairbench.core.parameters import is_built_in, parameters_of
from fairbench.core.specs import read_spec

C = TypeVar("C", bound=Component)


@dataclass(frozen=True, eq=False)
class Choice(Generic[C]):
    """A component as the user named it."""

    component: C
    settings: Mapping[str, Any] = field(default_factory=dict)  # from its brackets, not yet parsed
    is_object: bool = False  # the user made it, so no default may change it


class Registry(Generic[C]):
    """Names of components, as `module:Class` inside `package`.

    A user's subclass of `base` is accepted too. `adapter` names a function that turns anything
    else (a path, a data frame, an estimator) into a component, or returns None.
    """

    def __init__(
        self, base: type[C], package: str, entries: Mapping[str, str], adapter: str | None = None
    ) -> None:
        self.kind = base.__name__.casefold()
        self._base = base
        self._package = package
        self._entries = entries
        self._adapter = adapter

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def get(self, spec: object) -> C:
        """The component that `spec` names, with any settings in its brackets."""
        choice = self.choose(spec)
        declared = parameters_of(type(choice.component))
        settings = {name: declared[name].parse(value) for name, value in choice.settings.items()}
        return replace(choice.component, **settings) if settings else choice.component

    def choose(self, spec: object) -> Choice[C]:
        settings: dict[str, Any] = {}
        if isinstance(spec, str) and not os.path.exists(spec):
            spec, settings = read_spec(spec)
        if isinstance(spec, str) and (entry := self._entries.get(spec.casefold())):
            choice = Choice(pkgutil.resolve_name(f"{self._package}.{entry}")(), settings)
        elif isinstance(spec, self._base) and (spec.own_code or is_built_in(type(spec))):
            choice = Choice(spec, is_object=True)
        else:
            choice = self._users(spec, settings)
        label, declared = choice.component.label, parameters_of(type(choice.component))
        for name in choice.settings.keys() - declared.keys():
            if not declared:
                raise InputError(f"{label} has no settings, so it cannot take {name}.")
            raise unknown(f"setting of {label}", name, declared)
        return choice

    def _users(self, spec: object, settings: dict[str, Any]) -> Choice[C]:
        # By name, since adapters are made of the components that import this module.
        found = _function("adapters.lookup:find")(spec, settings, self.kind, self._entries)
        component = _function("adapters.subclasses:own_component")(found, self._base)
        if component is None and self._adapter:
            component = _function(self._adapter)(found)
        if component is not None:
            is_object = isinstance(found.value, Component) or getattr(component, "is_object", False)
            return Choice(component, found.settings, is_object)
        if not isinstance(spec, str):  # its text could hold the user's rows
            name = spec.__name__ if isinstance(spec, type) else type(spec).__name__
            raise InputError(f"{name} is no {self.kind}. Choices: {', '.join(self)}.")
        if found.import_path:
            raise InputError(f"{spec} is no {self.kind}.")
        hint = " A class of your own is written module:Name." if spec[:1].isupper() else ""
        raise InputError(f"{unknown(self.kind, spec, [*self, *entry_points(self.kind)])}{hint}")


def entry_points(kind: str) -> dict[str, str]:
    """What installed packages offer under a group such as `fairbench.handlers`."""
    plural = kind.removesuffix("y") + ("ies" if kind.endswith("y") else "s")
    return {each.name: each.value for each in metadata.entry_points(group=f"fairbench.{plural}")}


def _function(path: str) -> Any:
    return pkgutil.resolve_name(f"fairbench.{path}")
