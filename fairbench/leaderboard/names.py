"""Names for entries and tables. An entry's can be typed back, to run it or to filter by it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from fairbench.core.errors import InputError, unknown
from fairbench.core.naming import axis_spec, distinguishing
from fairbench.core.parts import KINDS, Part
from fairbench.core.results import Record
from fairbench.core.specs import split
from fairbench.core.wording import short

Attributes = tuple[tuple[str, Any], ...]  # axes, parameters and versions, each with its value
METHODS = ("handler", "classifier")


class Names:
    """The user's own names for methods, data sets, scenarios and metrics."""

    def __init__(self, given: Mapping[str, str] | str | None = None) -> None:
        # A mapping may serve many leaderboards. In typed text, a name that is not met is a slip.
        self._is_typed = isinstance(given, str)
        pairs = (
            map(_renaming, split(given, ",")) if isinstance(given, str) else (given or {}).items()
        )
        self._given = {str(old): str(new) for old, new in pairs}
        self._met: dict[str, None] = {}

    def __call__(self, name: str, otherwise: str | None = None) -> str:
        self._met[name] = None
        return self._given.get(name, otherwise or name)

    def of_entries(self, names: Mapping[Attributes, str]) -> dict[Attributes, str]:
        old: dict[str, str] = {}
        for name in names.values():
            if old.setdefault(self(name), name) != name:
                raise InputError(f"{old[self(name)]} and {name} would both be named {self(name)}.")
        return {entry: self(name) for entry, name in names.items()}

    def check(self, metrics: Iterable[str]) -> None:
        """Once the tables are made."""
        self._met |= dict.fromkeys(metrics)
        for name in self._given:
            if self._is_typed and name not in self._met:
                raise unknown("method, data set, scenario or metric", name, list(self._met))

    def __str__(self) -> str:
        return ",".join(f"{old}={new}" for old, new in self._given.items() if old in self._met)


def _renaming(text: str) -> tuple[str, str]:
    *old, new = split(text, "=") or [""]
    if not old:
        raise InputError(f"Cannot read the name {text!r}. Write it as in mean=Mean imputation.")
    return "=".join(old), new


def assignments(attributes: Iterable[tuple[str, Any]]) -> str:
    def text(name: str, value: Any) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        return str(value)[:8] if name == "data_hash" else short(value)

    return ", ".join(f"{name}={text(name, value)}" for name, value in attributes)


def distinct_names(things: Iterable[Attributes], heads: Sequence[str]) -> dict[Attributes, str]:
    """Each by the values of `heads`, and in brackets what tells those with equal ones apart."""
    return _told_apart(
        {each: " / ".join(short(v) for h in heads for n, v in each if n == h) for each in things}
    )


def method_names(
    things: Mapping[Attributes, Record], heads: Sequence[str]
) -> dict[Attributes, str]:
    """As `distinct_names`, with each component's settings in its own brackets."""
    values: dict[tuple[str, str], set[Any]] = defaultdict(set)
    for record in things.values():
        for part in record.parts:
            for name, value in part.settings(record.params).items():
                values[part.label, name].add(value)

    def shown(held: Mapping[str, Any], part: Part, name: str) -> bool:
        if name not in held:
            return False
        differs = len(values[part.label, name]) > 1 and held[name] != "none"
        return differs or (part.kind in METHODS and name in part.changed)

    def title(held: Mapping[str, Any], record: Record) -> str:
        return " / ".join(
            axis_spec(record, name, partial(shown, held)) if name in KINDS else short(held[name])
            for name in heads
            if name in held
        )

    return _told_apart({each: title(dict(each), record) for each, record in things.items()})


def _told_apart(titles: Mapping[Attributes, str]) -> dict[Attributes, str]:
    rows = list(map(dict, titles))
    candidates = sorted(
        dict.fromkeys(name for row in rows for name in row),
        key=lambda name: (name not in KINDS, name.endswith(("_version", "_hash"))),
    )
    shown = distinguishing(rows, list(titles.values()), candidates)
    names = {}
    for (attributes, title), row in zip(titles.items(), rows, strict=True):
        more = assignments((n, row[n]) for n in shown if row.get(n, "none") != "none")
        names[attributes] = f"{title} ({more})" if more else title
    return names
