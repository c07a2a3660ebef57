"""Names for entries and tables. An entry's can be typed back, to run it or to filter by it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from fairbench.core.naming import axis_spec, distinguishing
from fairbench.core.parts import KINDS, Part
from fairbench.core.results import Record
from fairbench.core.wording import short

Attributes = tuple[tuple[str, Any], ...]  # axes, parameters and versions, each with its value
METHODS = ("handler", "classifier")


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
