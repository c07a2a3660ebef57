"""Users' own objects: finding them, naming their version, and getting them to workers."""

import dataclasses
import os
import pickle
import pkgutil
import re
import sys
from functools import cache, cached_property
from importlib import invalidate_caches
from typing import Any, ClassVar, Self

from fairbench.adapters.fingerprint import Fingerprint
from fairbench.core.components import Component
from fairbench.core.errors import InputError

_IMPORT_PATH = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def resolve(spec: object) -> Any:
    """What `module:Name` names, looked for in the working directory too; else `spec` itself."""
    if not isinstance(spec, str) or not _IMPORT_PATH.fullmatch(spec.strip()):
        return spec
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    invalidate_caches()
    try:
        return pkgutil.resolve_name(spec.strip())
    except Exception as error:  # importing runs the user's code, which may raise anything
        raise InputError(f"Cannot import {spec}: {type(error).__name__}: {error}") from error


def instantiate(found: Any) -> Any:
    """An object of a class, with its default arguments; else `found` itself."""
    if not isinstance(found, type):
        return found
    try:
        return found()
    except TypeError as error:
        raise InputError(
            f"Cannot make {found.__name__} without arguments ({error}). Give them defaults, or "
            "name an object in place of the class."
        ) from error


def import_path(spec: object, kind: type, *, has_defaults: bool) -> str:
    """The `module:Name` that rebuilds what `spec` gave, an object of `kind`; empty if none does."""
    if isinstance(spec, str):
        return spec.strip()
    if not has_defaults or kind.__module__ == "__main__" or "<locals>" in kind.__qualname__:
        return ""
    return f"{kind.__module__}:{kind.__qualname__}"


def is_torch_module(found: object) -> bool:
    """For an object or a class, and without importing torch."""
    kind = found if isinstance(found, type) else type(found)
    return any(
        (base.__module__, base.__name__) == ("torch.nn.modules.module", "Module")
        for base in kind.__mro__
    )


class Foreign:
    """A user's object as a component's field: equal, hashed and written by its `digest`.

    It is pickled together with the user's code, so that a worker need not have the user's files.
    """

    def __init__(self, value: Any) -> None:
        fingerprint = Fingerprint(value)
        self.digest = fingerprint.digest
        self._modules = fingerprint.modules
        self.__dict__["value"] = value

    @cached_property
    def value(self) -> Any:
        return pickle.loads(self._pickled)

    @cached_property
    def _pickled(self) -> bytes:
        import cloudpickle

        names = self._modules - cloudpickle.list_registry_pickle_by_value()
        modules = [sys.modules[name] for name in names if name in sys.modules]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            return cloudpickle.dumps(self.value)
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)

    def __getstate__(self) -> dict[str, Any]:
        return {"digest": self.digest, "_pickled": self._pickled}

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Foreign) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return self.digest


class _Tracked:
    """Mixed into a user's own component class, to give it what `Foreign` gives an estimator."""

    own_class: ClassVar[Foreign]
    import_path: ClassVar[str]

    def identity(self) -> dict[str, Any]:
        return {**super().identity(), "code": self.own_class.digest}  # type: ignore[misc]

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (self.own_class, self.import_path, _arguments(self))


def _arguments(component: Any) -> dict[str, Any]:
    return {f.name: getattr(component, f.name) for f in dataclasses.fields(component) if f.init}


def _rebuild(own_class: Foreign, path: str, arguments: dict[str, Any]) -> Any:
    return _tracked_class(own_class, path)(**arguments)


@cache
def _tracked_class(own_class: Foreign, path: str) -> type:
    kind = own_class.value
    body = {
        "own_class": own_class,
        "import_path": path,
        "name": vars(kind).get("name", kind.__name__),  # never a built-in parent's name
        "__doc__": kind.__doc__,
    }
    return type(kind.__name__, (_Tracked, kind), body)


def own_component(spec: object, found: Any, base: type[Component]) -> Any:
    """`found` with its code as part of its identity, if it is a `base` or a subclass; else None."""
    if not issubclass(found if isinstance(found, type) else type(found), base):
        return None
    component = instantiate(found)
    kind = type(component)
    if isinstance(component, _Tracked) or kind.__module__.startswith("fairbench."):
        return component
    arguments = _arguments(component)
    defaults = all(arguments.get(f.name, f.default) is f.default for f in dataclasses.fields(kind))
    return _rebuild(Foreign(kind), import_path(spec, kind, has_defaults=defaults), arguments)
