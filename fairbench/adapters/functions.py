"""A user's plain function as a component: its label, and the arguments that it names."""

import inspect
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from fairbench.adapters.fingerprint import Fingerprint
from fairbench.adapters.foreign import Foreign
from fairbench.adapters.lookup import Found, import_path_of
from fairbench.core.components import OwnCode
from fairbench.core.errors import InputError, unknown
from fairbench.core.specs import read_spec, write_spec


def is_function(value: object) -> bool:
    return callable(value) and not isinstance(value, type)


def wrap_function(found: Found, *, leave: Collection[str] = ()) -> tuple[Foreign, str, OwnCode]:
    """Its code, with the settings from its brackets bound; its label; and its origin."""
    function = found.value
    if isinstance(function, partial) and not function.args and not found.import_path:
        found.settings = function.keywords | found.settings
        function = function.func
    settings = found.take_arguments(leave=leave)
    name = getattr(function, "__name__", type(function).__name__).strip("<>")
    name = found.title(found.import_path.rpartition(":")[2] or name, function)
    parameters = inspect.signature(function).parameters
    if not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        for setting in settings.keys() - parameters.keys():
            raise unknown(f"setting of {name}", setting, [*parameters, *leave])
    code = Foreign(partial(function, **settings))
    label, path = write_spec(name, settings), found.import_path or import_path_of(function)
    is_in_script = getattr(function, "__qualname__", None) == name
    if (path or is_in_script) and Foreign(read_spec(label)[1]) == Foreign(settings):
        digest = Fingerprint(function).digest
        return code, label, OwnCode(name, digest, path and write_spec(path, settings))
    # Two lambdas, or two closures of one function, may stand in one grid.
    label = f"{name}({code.digest[:6]})"
    return code, label, OwnCode(label, code.digest)


def open_arguments(function: "partial[Any]") -> list[inspect.Parameter]:
    """Those that the user's settings leave open."""
    return [
        each
        for each in inspect.signature(function).parameters.values()
        if each.name not in function.keywords
        and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]


def check_arguments(
    function: "partial[Any]", label: str, first: tuple[str, ...], offered: Collection[str]
) -> None:
    """It must take the `first` by position, and need none by name beyond the `offered`."""
    arguments = open_arguments(function)
    needed = [each.name for each in arguments[len(first) :] if each.default is each.empty]
    if len(arguments) < len(first) or set(needed) - set(offered):
        raise InputError(
            f"{label} must take {', '.join(first)}, and then any of {', '.join(offered)} by name. "
            f"Write other arguments as in {label.partition('(')[0]}(a=1)."
        )


def call_with(function: "partial[Any]", *first: Any, **offered: Callable[[], Any]) -> Any:
    """Only what it names is made."""
    named = (each.name for each in open_arguments(function)[len(first) :])
    return function(*first, **{name: offered[name]() for name in named if name in offered})


def described(value: Any) -> str:
    """For an error message, which must not quote the value."""
    kind, shape = type(value).__name__, getattr(value, "shape", None)
    return kind if shape is None else f"{kind} of shape {tuple(shape)}"
