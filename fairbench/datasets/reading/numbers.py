"""Numbers as people write them: 1,234.5 and 1.234,5, with currency and percent signs."""

import numpy as np
import pandas as pd

from fairbench.core.data import Array
from fairbench.core.errors import InputError
from fairbench.core.options import listed
from fairbench.datasets.reading.values import match_key, missing_keys

MARKS = {"point": ".", "comma": ","}
_SPACES = " \u00a0\u202f\u2009"
_UNITS = rf"[{_SPACES}]*(?:[$€£¥₹%]|\b(?:USD|EUR|GBP|CHF)\b)[{_SPACES}]*"
# Full-width signs, as Chinese and Japanese keyboards type them.
_WIDE_TO_PLAIN = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_SAMPLE = 200


def as_text(values: pd.Series) -> pd.Series:
    """Stripped text, with every spelling of "missing" made missing."""
    text = values.astype("str").str.strip()
    return text.mask(text.str.lower().isin(missing_keys((text == "+").any())))


def read_numbers(text: pd.Series, mark: str) -> Array:
    """The number in each cell when `mark` is the decimal mark; NaN where there is none."""
    if mark == ".":
        try:
            return text.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
        except ValueError:
            pass
    grouping = f"[{'.' if mark == ',' else ','}'’{_SPACES}]"
    whole = rf"(?:[1-9]\d{{0,2}}(?:{grouping}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}|\d+)"
    shape = rf"[-+]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    if not text.str.isascii().all():
        text = text.str.translate(_WIDE_TO_PLAIN)
    bare = text.str.replace(_UNITS, "", regex=True).str.replace("−", "-")
    bare = bare.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    bare = bare.str.replace(r"^(.*\d) ?-$", r"-\1", regex=True)
    digits = bare.where(bare.str.fullmatch(shape)).str.replace(grouping, "", regex=True)
    plain = digits.str.replace(",", ".").where(digits.str.count(",") < 2)
    # Scaling the text, and not the number, keeps 7% equal to 0.07 to the last bit.
    percent = text.str.contains("%", regex=False) & ~plain.str.contains("[eE]")
    plain = plain.mask(percent, plain + "e-2")
    return plain.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)


def with_numbers(frame: pd.DataFrame, decimal: str | None, usual: str | None) -> pd.DataFrame:
    """`frame` with each text column that holds only numbers turned into numbers.

    1.234 can be read in two ways. The user's `decimal` settles that, then the columns that have
    one reading, then the mark that is `usual` in this kind of file.
    """
    marks = [MARKS[decimal]] if decimal else list(MARKS.values())
    texts = {name: as_text(values) for name, values in frame.items() if _is_text(values)}
    readings = {name: _readings(text, marks) for name, text in texts.items()}
    proven = {mark for found in readings.values() if len(found) == 1 for mark in found} - {""}
    preferred = proven.pop() if len(proven) == 1 else usual
    columns = dict(frame.items()) | texts
    for name, found in readings.items():
        if len(found) > 1 and preferred is None:
            raise InputError(
                f"Column {name!r} has numbers written like 1.234 or 1,234, which can be read in "
                "two ways. Set decimal to point or comma."
            )
        if found:
            numbers = found[preferred or ""] if len(found) > 1 else next(iter(found.values()))
            # Long IDs differ in digits that a float does not hold.
            if not (np.abs(numbers) > 2**53).any() or _as_many(numbers, texts[name]):
                columns[name] = pd.Series(numbers, frame.index)
    return pd.DataFrame(columns, copy=False)


def _as_many(numbers: Array, text: pd.Series) -> bool:
    return bool(pd.Series(numbers).nunique() == text.nunique() or not text.str.isdigit().any())


def without_marks(frame: pd.DataFrame, marks: object) -> pd.DataFrame:
    """`frame` with the user's own marks for "missing" made missing."""
    keys = {match_key(mark) for mark in listed(marks)}
    numbers = read_numbers(pd.Series(list(keys), dtype="str"), ".")

    def cleared(values: pd.Series) -> pd.Series:
        if pd.api.types.is_numeric_dtype(values):
            return values.mask(values.isin(numbers))
        return values.mask(values.isin([v for v in values.unique() if match_key(v) in keys]))

    return with_numbers(frame.apply(cleared), None, ".")


def _is_text(values: pd.Series) -> bool:
    """Categories that are not text were made so on purpose, and stay as they are."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return pd.api.types.is_string_dtype(values.cat.categories)
    return pd.api.types.is_string_dtype(values.dtype)


def _readings(text: pd.Series, marks: list[str]) -> dict[str, Array]:
    """The column under each mark that fits all of it. The mark is '' if the column has none."""
    present = text.notna().to_numpy()
    sample = text.iloc[np.flatnonzero(present)[:_SAMPLE]]
    fitting = [mark for mark in marks if not np.isnan(read_numbers(sample, mark)).any()]
    if fitting and not any(each.str.contains("[.,]").any() for each in (sample, text)):
        fitting = [""]
    found = {mark: read_numbers(text, mark or ".") for mark in fitting}
    return {mark: read for mark, read in found.items() if not np.isnan(read[present]).any()}
