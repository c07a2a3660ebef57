"""What a cell says, whatever its spelling: missing, a number or a category."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Context, Decimal
from difflib import SequenceMatcher
from itertools import combinations

import numpy as np
import pandas as pd

from fairbench.core.data import Array
from fairbench.core.errors import InputError, unknown
from fairbench.core.options import listed

# "None" and "unknown" are not here: both are common answers in their own right.
_MISSING = frozenset(
    {
        "",
        "?",
        "-",
        "--",
        "–",
        "—",
        ".",
        "na",
        "n/a",
        "n.a.",
        "n.a",
        "nan",
        "nat",
        "null",
        "<na>",
        "\\n",
    }
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"}
)
NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?"
_TRUTH = {"true": "1", "false": "0"}
_SYNONYMS = {"yes": "1", "no": "0"}
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_PLAIN_SIGNS = str.maketrans(
    dict.fromkeys("‐–—−", "-") | dict.fromkeys("‘’", "'") | dict.fromkeys("“”", '"')
    | {"≥": ">=", "≤": "<="}
)  # fmt: skip
_QUOTED = re.compile(r"""(["'])(.+)\1""")
# A final dot, what joins two words, and spaces beside a sign.
_NEEDLESS = re.compile(r"(?<=[^.])\.$|(?<=[^\W\d_])[ _-]+(?=[^\W\d_])| (?=[^\w.])|(?<=[^\w.]) ")


def missing_keys(has_plus: bool) -> frozenset[str]:
    """What stands for "missing" in a column. Beside '+', a dash is a value."""
    return _MISSING - {"-", "–"} if has_plus else _MISSING


def tidy(value: object) -> str:
    """`value` as text without stray spaces. A whole number has no decimal point."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return " ".join(unicodedata.normalize("NFC", str(value)).split())


def exact_key(value: object) -> str:
    """Equal for 'Yes' and ' yes', and for 1, 1.0, '1' and True."""
    text = tidy(value).casefold()
    if re.fullmatch(NUMBER, text):
        return format(Decimal(text).normalize(Context(prec=len(text))), "zf")
    return _TRUTH.get(text, text)


def match_key(value: object) -> str:
    """Equal for two spellings of one value: also for 'Non-white', 'non white.' and '"nonwhite"'."""
    text = tidy(value)
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).translate(_PLAIN_SIGNS)
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[2]
    return exact_key(_NEEDLESS.sub("", text))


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
    names = {key: max(sorted(each), key=each.__getitem__) for key, each in spellings.items()}
    ordered = sorted(names, key=lambda key: _numbers_first(exact_key(names[key])))
    position = {key: index for index, key in enumerate(ordered)}
    recode = np.array([position.get(key, -1) for key in keys] + [-1])
    return Categories(recode[codes], tuple(names[key] for key in ordered))


def near_twins(found: Categories) -> list[tuple[str, str]]:
    """Names that may be one value, but not so surely as to merge them. The commoner comes first."""
    sizes = np.bincount(found.codes[found.codes >= 0], minlength=len(found.names))
    order = np.argsort(-sizes, kind="stable")
    keys = [unicodedata.normalize("NFKD", match_key(name)) for name in found.names]
    keys = ["".join(c for c in key if not unicodedata.combining(c)) for key in keys]

    def alike(a: int, b: int) -> bool:
        short, long = sorted((keys[a], keys[b]), key=len)
        if short == long or _SYNONYMS.get(long) == short:
            return True
        if short.isalpha() and long.startswith(short) and len(short) <= 3 < len(long) + 2:
            return True
        is_slip = sizes[b] <= sizes[a] / 10 and re.sub(r"\D", "", short) == re.sub(r"\D", "", long)
        return is_slip and len(long) > 2 and SequenceMatcher(None, short, long).ratio() >= 0.75

    return [(found.names[a], found.names[b]) for a, b in combinations(order, 2) if alike(a, b)]


def _numbers_first(key: str) -> tuple[float, str]:
    return (float(key) if re.fullmatch(NUMBER, key) else np.inf, key)
