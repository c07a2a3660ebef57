"""Finding the user's object that a name stands for."""

import ast
import os
import pkgutil
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib import invalidate_caches
from pathlib import Path
from typing import Any

from fairbench.core.errors import InputError

_IMPORT_PATH = re.compile(r"(?!(?i:art):)[^\W\d][\w.]*:[^\W\d][\w.]*")
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.ClassDef, ast.FunctionDef)


@dataclass(eq=False)
class Found:
    value: Any
    import_path: str  # empty unless it was named so
    settings: dict[str, Any]  # from its brackets

    def take_arguments(self, *, leave: Any = ()) -> dict[str, Any]:
        """The settings that are for its own constructor: all but the parameters in `leave`."""
        arguments = {n: self.settings.pop(n) for n in list(self.settings) if n not in leave}
        if arguments and not isinstance(self.value, type):
            raise InputError(
                f"{self.import_path} is an object, so it cannot take {', '.join(arguments)}. "
                "Name its class."
            )
        return arguments

    def instance(self, *, leave: Any = ()) -> Any:
        arguments = self.take_arguments(leave=leave)
        if not isinstance(self.value, type):
            return self.value
        try:
            return self.value(**arguments)
        except (TypeError, ValueError) as error:
            name, given = self.value.__name__, "with these" if arguments else "without"
            raise InputError(
                f"Cannot make {name} {given} arguments ({error}). Write them as in {name}(a=1), "
                "or name an object in place of the class."
            ) from error


def find(spec: object, settings: dict[str, Any]) -> Found:
    """What `module:Name` or a class's bare name stands for; else `spec` itself."""
    if not isinstance(spec, str) or os.path.exists(spec):
        return Found(spec, "", settings)
    if spec.isidentifier() and spec[0].isupper():
        if isinstance(in_script := getattr(sys.modules["__main__"], spec, None), type):
            return Found(in_script, "", settings)
        spec = _in_working_directory(spec) or _in_scikit_learn(spec) or spec
    if not _IMPORT_PATH.fullmatch(spec):
        return Found(spec, "", settings)
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    invalidate_caches()
    try:
        return Found(pkgutil.resolve_name(spec), spec, settings)
    except Exception as error:  # importing runs the user's code, which may raise anything
        raise InputError(f"Cannot import {spec}: {type(error).__name__}: {error}") from error


def _in_working_directory(name: str) -> str | None:
    modules = {}
    for path in sorted(Path().glob("*.py")):
        with suppress(OSError, SyntaxError, ValueError):
            body = ast.parse(path.read_bytes()).body
            if any(isinstance(each, ast.ClassDef) and each.name == name for each in body):
                modules[f"{path.stem}:{name}"] = body
    # A script that does work when imported is never run unless it is named.
    if len(modules) > 1 or any(_runs_code(each) for body in modules.values() for each in body):
        raise InputError(f"Name the module of {name} too: {' or '.join(modules)}.")
    return next(iter(modules), None)


def _runs_code(statement: ast.stmt) -> bool:
    if isinstance(statement, _DEFINITIONS) or ast.unparse(statement).startswith("if __name__ =="):
        return False
    return any(isinstance(node, ast.Call) for node in ast.walk(statement))


def _in_scikit_learn(name: str) -> str | None:
    from sklearn.utils import all_estimators

    kind = dict(all_estimators()).get(name)
    return kind and f"{kind.__module__.partition('._')[0]}:{name}"
