"""Finding a model's columns in a table, however the library that read the file named them."""

import re
from collections.abc import Iterable

from fairbench.core.errors import InputError
from fairbench.core.wording import first_few
from fairbench.datasets.reading.table import distinct_names
from fairbench.datasets.reading.values import tidy


def _key(name: object) -> str:
    """pandas writes `a.1` and `Unnamed: 0` for our `a (2)` and `column 1`; LightGBM, `a_b`."""
    text = re.sub(r" \((\d+)\)$", lambda copy: f".{int(copy[1]) - 1}", tidy(name).casefold())
    text = re.sub(r"^column (\d+)$", lambda place: f"unnamed: {int(place[1]) - 1}", text)
    return text.replace(" ", "_")


def places_of(wanted: Iterable[object], columns: Iterable[object]) -> list[int]:
    names = list(columns)
    exact = {name: at for at, name in reversed(list(enumerate(names)))}
    loose = {_key(name): at for at, name in enumerate(distinct_names(names))}
    found = [(name, exact.get(name, loose.get(_key(name), -1))) for name in wanted]
    if absent := [str(name) for name, at in found if at < 0]:
        raise InputError(
            f"The model was fitted on columns that the table lacks: {first_few(absent, 10)}. Give "
            "the table as the model takes it, or audit its answers as a column, with decision."
        )
    return [at for _, at in found]
