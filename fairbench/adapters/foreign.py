"""A user's object with a hash of its code, which reaches workers that lack the user's files."""

import pickle
import sys
from functools import cached_property
from typing import Any, Self

from fairbench.adapters.fingerprint import Fingerprint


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
