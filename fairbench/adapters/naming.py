"""What a user's object is called, so that no two share a name and each can be typed back."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from fairbench.adapters.fingerprint import Fingerprint
from fairbench.adapters.lookup import Found, import_path_of
from fairbench.core.components import OwnCode
from fairbench.core.specs import read_spec, write_spec

_LONGEST_LABEL = 120
_LONGEST_FOR_NAMED_OBJECT = 50  # beyond that, its own name reads better


def name_object(
    found: Found,
    name: str,
    changed: Mapping[str, Any],
    state: object,
    state_of: Callable[[dict[str, Any]], object],
) -> tuple[str, OwnCode]:
    """The label and the origin of an object whose `changed` settings differ from its defaults.

    `state_of` makes an object anew from settings. The label spells them out only if that gives
    `state` again. Otherwise it is the object's import path, or holds a hash.
    """
    is_class = isinstance(found.value, type)
    kind = found.value if is_class else type(found.value)
    code, whole = Fingerprint(kind).digest, Fingerprint((kind, state)).digest
    name = found.title(name, kind)
    is_named_object = bool(found.import_path) and not is_class
    longest = _LONGEST_FOR_NAMED_OBJECT if is_named_object else _LONGEST_LABEL
    if is_class or not found.entry_point:
        with suppress(Exception):  # a user's constructor may raise anything
            label = write_spec(name, changed)
            typed_back = state_of(read_spec(label)[1])
            if len(label) <= longest and Fingerprint((kind, typed_back)).digest == whole:
                if is_named_object:
                    return label, OwnCode(name, code, found.spec)
                path = found.import_path or import_path_of(kind)
                return label, OwnCode(name, code, path and write_spec(path, changed))
    if is_named_object:
        return found.spec, OwnCode(found.spec, whole, found.spec)
    return f"{name}({whole[:6]})", OwnCode(name, code, found.spec)
