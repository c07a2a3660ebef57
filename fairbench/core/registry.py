"""One lazy registry for every kind of component."""

import pkgutil
from collections.abc import Iterator, Mapping
from typing import Any, Generic, TypeVar

from fairbench.core.components import Component
from fairbench.core.errors import unknown

C = TypeVar("C", bound=Component)


class Registry(Generic[C]):
    """Names of components, as `module:Class` inside `package`.

    `adapter` names a function that turns anything else (a path, a data frame, an estimator,
    the user's `module:Class`) into a component, or returns None.
    """

    def __init__(
        self, kind: str, package: str, entries: Mapping[str, str], adapter: str | None = None
    ) -> None:
        self.kind = kind
        self._package = package
        self._entries = entries
        self._adapter = adapter

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def get(self, spec: object) -> C:
        """The component that `spec` names, with its default settings."""
        if isinstance(spec, str) and (entry := self._entries.get(spec.strip().casefold())):
            spec = pkgutil.resolve_name(f"{self._package}.{entry}")()
        found: Any = None
        if self._adapter and not type(spec).__module__.startswith("fairbench."):
            found = pkgutil.resolve_name(f"fairbench.{self._adapter}")(spec)
        if found is None and isinstance(spec, Component):
            found = spec
        if found is None:
            raise unknown(self.kind, spec, self)
        return found
