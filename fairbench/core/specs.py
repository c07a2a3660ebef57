"""Reading and writing a component with its settings, as in `knn(knn_neighbors=7)`."""

import ast
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from fairbench.core.errors import InputError

_WITH_SETTINGS = re.compile(r"(.+?)\s*\((\s*[^\W\d][\w-]*\s*=.*|\s*\))", re.DOTALL)
_SETTING = re.compile(r"([^\W\d][\w-]*)\s*=\s*(.+)", re.DOTALL)
_TRUTH = {"true": True, "false": False}


def split(text: str, separator: str, *, depth: int = 0) -> list[str]:
    """The non-empty parts between separators. Brackets, and quotes inside them, protect one."""
    parts, start, outermost, quote = [], 0, depth, ""
    for at, character in enumerate(text):
        if quote:
            quote = "" if character == quote else quote
        elif character in "'\"" and depth and not text[at - 1 : at].isalnum():
            quote = character
        elif character in "([{":
            depth += 1
        elif character in ")]}":
            depth = max(depth - 1, outermost)
        elif character == separator and depth == outermost:
            parts.append(text[start:at])
            start = at + 1
    return [part.strip() for part in (*parts, text[start:]) if part.strip()]


def read_spec(text: str) -> tuple[str, dict[str, Any]]:
    """The name and the settings. A table's † may come along."""
    text = text.strip().removesuffix("†")
    is_file_name = re.search(r"\)[^()]*\.\w+$", text)  # as in `loans (year=2024).csv`
    if is_file_name or not (match := _WITH_SETTINGS.fullmatch(text)):
        return text, {}
    name, inside = match.groups()
    pairs = [_SETTING.fullmatch(each) for each in split(inside[:-1], ",", depth=1)]
    settings = {pair[1].replace("-", "_"): read_value(pair[2]) for pair in pairs if pair}
    if not inside.endswith(")") or len(settings) < len(pairs):
        raise InputError(
            f"Cannot read {text!r}. Write each setting once, as in {name}(a=1, b=[2, 3])."
        )
    return name, settings


def read_value(text: str) -> Any:
    """A Python literal; words need no quotes."""
    unreadable = suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError)
    with unreadable, warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text)
    if text.startswith("[") and text.endswith("]") and "[" not in text[1:]:
        return [read_value(each) for each in split(text[1:-1], ",", depth=1)]
    return _TRUTH.get(text.casefold(), text)


def write_spec(name: str, settings: Mapping[str, Any]) -> str:
    """What `read_spec` reads back. Settings that `name` has already are kept."""
    if not settings:
        return name
    name, earlier = read_spec(name)
    pairs = (f"{key}={_write_value(value)}" for key, value in {**earlier, **settings}.items())
    return f"{name}({', '.join(pairs)})"


def _write_value(value: Any) -> str:
    is_word = isinstance(value, str) and re.fullmatch(r"[\w./-]+", value)
    return value if is_word and read_value(value) == value else repr(value)
