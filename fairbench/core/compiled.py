"""numba's compiler, with its cache under ours. A cache that fails only costs a compilation."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core import caching, serialize

from fairbench.core.cache import cache_folder


class _Locator(caching.UserProvidedCacheLocator):
    """numba's own setting for the folder is global, and would move the user's cache too."""

    def get_cache_path(self) -> str:
        return str(cache_folder("numba") / self.get_suitable_cache_subpath(self._py_file))

    @classmethod
    def from_function(cls, py_func: Any, py_file: str) -> "_Locator":
        return cls(py_func, py_file)


class _Checksummed(caching.CompileResultCacheImpl):
    """Damaged machine code would crash the process. zlib checks what it unpacks."""

    _locator_classes = (_Locator,)

    def reduce(self, cres: Any) -> bytes:
        return zlib.compress(serialize.dumps(super().reduce(cres)), 1)

    def rebuild(self, target_context: Any, payload: bytes) -> Any:
        return super().rebuild(target_context, pickle.loads(zlib.decompress(payload)))


class _Cache(caching.FunctionCache):
    _impl_class = _Checksummed

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator to use in place of `numba.njit(cache=True, **options)`."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = njit(**options)(function)
        with suppress(Exception):  # no folder can be made, so each process compiles
            dispatcher._cache = _Cache(function)
        return dispatcher

    return decorate
