"""A hash of a user's object and of the code that it would run.

Code is read from memory, since a notebook has no file and a file may have changed since it was
imported. The walk follows bases, closures and the globals that a function names, and stops at
installed libraries, which count by their version.
"""

import dis
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_PLAIN = (type(None), bool, int, float, complex, str, bytes, np.generic, type(...))


@cache
def _library_folders() -> tuple[Path, ...]:
    folders = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    return (Path(__file__).parents[1], *map(Path, folders))


def _is_users_file(path: str | None) -> bool:
    if not path or not path.endswith(".py"):
        return False
    folders = Path(path).parents
    return not any(f in _library_folders() or f.name == "site-packages" for f in folders)


def is_users_module(name: str | None) -> bool:
    module = sys.modules.get(name or "builtins")
    if module is None or name == "__main__":
        return True
    return _is_users_file(getattr(module, "__file__", None))


class Fingerprint:
    """`digest` is the hash, and `modules` names the user's own modules that were reached."""

    def __init__(self, value: object) -> None:
        self.modules: set[str] = set()
        self._open: list[int] = []
        self._done: dict[int, tuple[object, str]] = {}  # holds each object, so that ids stay unique
        self._files: set[str] = set()
        described = self._hash(value)
        files = sorted(
            _sha(Path(path).read_bytes()) for path in self._files if Path(path).is_file()
        )
        self.digest = _sha(repr((described, files)).encode())

    def _hash(self, value: Any) -> str:
        if isinstance(value, _PLAIN):
            return repr(value)
        if id(value) in self._open:
            return "cycle"
        if id(value) not in self._done:
            self._open.append(id(value))
            parts = [self._hash(part) for part in self._parts(value)]
            self._open.pop()
            if isinstance(value, set | frozenset):
                parts.sort()
            self._done[id(value)] = value, _sha(repr(parts).encode())
        return self._done[id(value)][1]

    def _parts(self, value: Any) -> Iterator[Any]:
        if type(value) in (list, tuple, set, frozenset):
            yield type(value).__name__
            yield from value
        elif type(value) is dict:
            yield from value.items()
        elif isinstance(value, ModuleType):
            yield value.__name__
            if self._visit(value.__name__):
                yield _without_dunder_data(vars(value))
        elif isinstance(value, type):
            yield value.__qualname__, _library(value.__module__)
            if self._visit(value.__module__):
                yield value.__bases__, _without_dunder_data(vars(value))
        elif isinstance(value, FunctionType):
            yield from self._function(value)
        elif isinstance(value, CodeType):
            yield value.co_code, value.co_names, value.co_varnames, value.co_consts
        elif isinstance(value, property):
            yield value.fget, value.fset
        elif isinstance(value, np.ndarray):
            yield str(value.dtype), value.shape
            yield value.tolist() if value.dtype.hasobject else _sha(value.tobytes())
        elif _is_tensor(value):
            yield str(value.dtype), value.detach().cpu().double().numpy()
        else:
            yield type(value), getattr(value, "__wrapped__", None), getattr(value, "__func__", None)
            try:
                recipe = value.__reduce_ex__(4)
            except Exception:  # a lock, a file or the like has no state that could be compared
                return
            yield [list(part) if isinstance(part, Iterator) else part for part in recipe]

    def _function(self, function: FunctionType) -> Iterator[Any]:
        home = function.__globals__.get("__name__", "__main__")  # not a wrapped function's
        yield function.__qualname__, _library(home), getattr(function, "__wrapped__", None)
        for cell in function.__closure__ or ():
            try:
                yield cell.cell_contents
            except ValueError:  # not assigned yet
                yield None
        if self._visit(home):
            yield function.__code__, function.__defaults__, function.__kwdefaults__
            for step in _instructions(function.__code__):
                if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                    yield function.__globals__.get(step.argval)
                elif step.opname == "IMPORT_NAME":
                    self._add_imported(step.argval)

    def _visit(self, name: str | None) -> bool:
        if not is_users_module(name):
            return False
        # A script's file also holds the experiment, and a change there should recompute nothing.
        if name != "__main__" and name in sys.modules:
            self.modules.add(name)
            self._files.add(str(sys.modules[name].__file__))
        return True

    def _add_imported(self, name: str) -> None:
        top = name.partition(".")[0]
        spec = find_spec(top) if top and top != "__main__" else None
        if spec and spec.origin and _is_users_file(spec.origin):
            self._files.add(spec.origin)
            for folder in spec.submodule_search_locations or ():
                self._files.update(map(str, Path(folder).rglob("*.py")))


def _is_tensor(value: object) -> bool:
    from_torch = any(base.__module__ == "torch" for base in type(value).__mro__)
    return from_torch and hasattr(value, "numpy")


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _without_dunder_data(names: Any) -> dict[str, Any]:
    """Python adds such entries as it goes, for instance when an object is first copied."""
    return {
        name: value
        for name, value in sorted(names.items())
        if not name.startswith("__") or not name.endswith("__") or isinstance(value, FunctionType)
    }


def _library(module: str | None) -> tuple[str | None, str] | None:
    if is_users_module(module):
        return None
    return module, str(getattr(sys.modules.get(str(module).partition(".")[0]), "__version__", ""))


def _sha(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
