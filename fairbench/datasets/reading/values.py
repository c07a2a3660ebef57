"""What a cell says, whatever its spelling: missing, a number or a category."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd

from fairbench.core.data import Array
from fairbench.core.errors import InputError, unknown

# "None" and "unknown" are not here: both are common answers in their own right.
_MISSING = frozenset(
    {"", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"}
)
NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?"
_TRUTH = {"true": "1", "false": "0"}


def missing_keys(has_plus: bool) -> frozenset[str]:
    """What stands for "missing" in a column. Beside '+', a dash is a value."""
    return _MISSING - {"-", "–"} if has_plus else _MISSING


def tidy(value: object) -> str:
    """`value` as text without stray spaces. A whole number has no decimal point."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return " ".join(unicodedata.normalize("NFC", str(value)).split())


def match_key(value: object) -> str:
    """Equal for two spellings of one value, such as 'Yes' and ' yes', or 1, 1.0 and '1'."""
    text = tidy(value).casefold()
    if re.fullmatch(NUMBER, text):
        return format(Decimal(text).normalize() + 0, "f")
    return _TRUTH.get(text, text)


def find_column(name: object, columns: Iterable[object], kind: str = "column") -> str:
    """The column that `name` means."""
    names = [str(column) for column in columns]
    if tidy(name) in names:
        return tidy(name)
    for column in names:
        if tidy(column).casefold() == tidy(name).casefold():
            return column
    raise unknown(kind, name, names)


def find_columns(spec: object, columns: Iterable[object], kind: str) -> list[str]:
    """The columns that a list or comma text means, each once."""
    names = [str(column) for column in columns]
    wanted = [] if spec is None else [spec] if str(spec) in names else listed(spec)
    return list(dict.fromkeys(find_column(name, names, kind) for name in wanted))


def listed(spec: object) -> list[object]:
    """The items of a Python list, or of comma text."""
    if isinstance(spec, str):
        return [item for item in spec.split(",") if item.strip()]
    return list(spec) if isinstance(spec, Iterable) else [spec]


@dataclass(frozen=True, eq=False)
class Categories:
    """A column as positions in `names`, with -1 for missing. Row order plays no part."""

    codes: Array
    names: tuple[str, ...]

    def among(self, rows: Array) -> "Categories":
        """Only these rows, and only the names that they use."""
        codes = self.codes[rows]
        used = np.unique(codes[codes >= 0])
        renumbered = np.where(codes >= 0, np.searchsorted(used, codes), -1)
        return Categories(renumbered, tuple(self.names[code] for code in used))


def categorize(values: pd.Series) -> Categories:
    """Merge the spellings of each value under its commonest one."""
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:
        raise InputError(f"Column {values.name!r} holds lists, not single values.") from None
    counts = np.bincount(codes[codes >= 0], minlength=len(distinct))
    keys = [match_key(value) for value in distinct]
    spellings: dict[str, Counter[str]] = {}
    missing = missing_keys("+" in keys)
    for key, value, count in zip(keys, distinct, counts, strict=True):
        if key not in missing:
            spellings.setdefault(key, Counter())[tidy(value)] += count
    ordered = sorted(spellings, key=_numbers_first)
    position = {key: index for index, key in enumerate(ordered)}
    recode = np.array([position.get(key, -1) for key in keys] + [-1])
    names = (max(sorted(spellings[key]), key=spellings[key].__getitem__) for key in ordered)
    return Categories(recode[codes], tuple(names))


def _numbers_first(key: str) -> tuple[float, str]:
    return (float(key) if re.fullmatch(NUMBER, key) else np.inf, key)
