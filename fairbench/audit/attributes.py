"""The attributes that people are grouped by: single columns, and their intersections."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairbench.audit.words import condition
from fairbench.core.data import Array
from fairbench.core.errors import InputError, unknown
from fairbench.core.options import listed
from fairbench.datasets.reading.labels import MOST_GROUPS, Picker, pick_groups, twin_notes
from fairbench.datasets.reading.thresholds import Threshold
from fairbench.datasets.reading.values import categorize, find_column, match_key, tidy

MOST_INTERSECTIONS = 1000
Picked = dict[str, set[str]]  # by column, the values that one privileged combination allows


@dataclass(frozen=True, eq=False)
class Attribute:
    columns: tuple[str, ...]
    values: tuple[tuple[str, ...], ...]  # each group's value in every column, as the file has it
    labels: tuple[str, ...]  # each group's name for readers
    privileged: tuple[int, ...]  # the groups that the user named so, if any
    cuts: tuple[Threshold | None, ...]  # for each column, what divides its numbers in two
    codes: Array  # each row's group; -1 if a cell is blank

    @property
    def name(self) -> str:
        return "+".join(self.columns)

    def __len__(self) -> int:
        return len(self.values)

    def condition(self, groups: Sequence[int]) -> str:
        """As in "sex = female", "age >25" or "race ≠ White"."""
        others = [label for at, label in enumerate(self.labels) if at not in groups]
        if len(groups) > 2 and len(others) == 1:
            return f"{self.name} ≠ {others[0]}"
        return condition(self.name, [self.labels[at] for at in groups])

    def take(self, rows: Array | slice) -> "Attribute":
        return replace(self, codes=self.codes[rows])

    def codes_of(self, frame: pd.DataFrame) -> Array:
        """The groups of other rows; -1 for a value that is blank or new."""
        keys = []
        for column, cut in zip(self.columns, self.cuts, strict=True):
            found = cut.cut(frame[column]) if cut else categorize(frame[column])
            keys.append(np.array([*map(match_key, found.names), None])[found.codes])
        position = {tuple(map(match_key, parts)): at for at, parts in enumerate(self.values)}
        return np.array([position.get(key, -1) for key in zip(*keys, strict=True)], np.intp)


class GroupColumn(Picker):
    """A group column. Its values can be picked by their labels too."""

    def __init__(self, values: pd.Series, labels: Mapping[object, object]) -> None:
        super().__init__(values, "privileged")
        self.labels = {match_key(code): tidy(label) for code, label in labels.items()}

    def name_of(self, spec: object) -> str | None:
        codes = [code for code, label in self.labels.items() if match_key(label) == match_key(spec)]
        return next(filter(None, map(super().name_of, (spec, *codes))), None)

    def label(self, name: str) -> str:
        return self.labels.get(match_key(name), name)

    def fits(self, spec: object) -> bool:
        is_numeric = pd.api.types.is_numeric_dtype(self.values)
        return bool(is_numeric and Threshold.parse(spec)) or self.name_of(spec) is not None


class Grouping:
    """What `group`, `privileged` and `group_labels` say about a table."""

    def __init__(
        self, frame: pd.DataFrame, terms: list[tuple[str, ...]], privileged: object, labels: object
    ) -> None:
        names = list(dict.fromkeys(name for term in terms for name in term))
        by_column = _labels_by_column(labels, names)
        self.terms = terms
        self.columns = {name: GroupColumn(frame[name], by_column.get(name, {})) for name in names}
        self._spec = privileged
        self._picked = [] if privileged is None else self._pick(privileged)

    def _pick(self, spec: object) -> list[Picked]:
        columns = self.columns
        if isinstance(spec, Mapping):
            named = {find_column(name, columns, "group column"): v for name, v in spec.items()}
            return [{name: columns[name].pick(value) for name, value in named.items()}]
        if len(self.terms) == 1 or (isinstance(spec, str) and self._joins_columns(spec)):
            ways = pick_groups(list(columns.values()), spec)
            return [dict(zip(columns, way, strict=True)) for way in ways]
        items = listed(spec)
        if len(items) == len(columns) and all(map(GroupColumn.fits, columns.values(), items)):
            return self._pick(dict(zip(columns, items, strict=True)))
        owned: dict[str, list[object]] = {}
        for item in items:
            owned.setdefault(self._owner(item), []).append(item)
        return self._pick(owned)

    def _joins_columns(self, spec: str) -> bool:
        """A value may hold a plus itself, as '65+' does."""
        columns = self.columns.values()
        return any("+" in str(i) and not any(c.fits(i) for c in columns) for i in listed(spec))

    def _owner(self, item: object) -> str:
        owners = [name for name, column in self.columns.items() if column.fits(item)]
        if not owners:
            names = (name for column in self.columns.values() for name in column.found.names)
            raise unknown("privileged value", item, names)
        if owners[1:]:
            raise InputError(
                f"privileged {item!r} could be meant for {' or '.join(owners)}. Give one value for "
                f"each column, in the order {'+'.join(self.columns)}."
            )
        return owners[0]

    @property
    def has_any(self) -> Array:
        """Whether each row is in a group of some attribute."""
        known = {name: column.found.codes >= 0 for name, column in self.columns.items()}
        return np.any([np.all([known[n] for n in term], axis=0) for term in self.terms], axis=0)

    def attributes(self, keep: Array) -> tuple[list[Attribute], list[str]]:
        """Those asked for and the intersection of them all, among the kept rows; and notes."""
        found = [self._attribute(term, keep) for term in self.terms]
        notes = [note for column in self.columns.values() for note in twin_notes(column)]
        for each in found:
            most = MOST_GROUPS if len(each.columns) == 1 else MOST_INTERSECTIONS
            if len(each) > most:
                raise InputError(
                    f"{each.name!r} makes {len(each):,} groups, and the limit is {most:,}. For a "
                    "number, give privileged as a threshold, such as '>25'."
                )
            if len(each) < 2 or len(each.privileged) == len(each):
                raise InputError(
                    f"{each.name!r} leaves nobody to compare with. "
                    f"Its groups: {', '.join(each.labels) or 'none'}."
                )
            if not each.privileged and self._picked and set(each.columns) <= set(self._picked[0]):
                raise InputError(f"With privileged={self._spec!r} the privileged group is empty.")
            if blank := int((each.codes < 0).sum()):
                notes.append(
                    f"{each.name} is blank in {blank:,} of the rows. They count for the other "
                    "attributes only."
                )
        if set(self.columns) not in map(set, self.terms):
            whole = self._attribute(tuple(self.columns), keep)
            if len(whole) > MOST_INTERSECTIONS:
                notes.append(
                    f"{whole.name} makes {len(whole):,} groups, more than the limit of "
                    f"{MOST_INTERSECTIONS:,}. Name smaller intersections, as a+b."
                )
            elif len(whole) > max(len(whole.privileged), 1):
                found.append(whole)
        return found, notes

    def _attribute(self, term: tuple[str, ...], keep: Array) -> Attribute:
        columns = [self.columns[name] for name in term]
        cells = np.array([column.found.codes[keep] for column in columns])
        known = (cells >= 0).all(axis=0)
        combined = np.zeros(known.sum(), np.int64)
        for column, codes in zip(columns, cells[:, known], strict=True):
            combined = pd.factorize(combined * len(column.found.names) + codes, sort=True)[0]
        examples = np.zeros((combined.max(initial=-1) + 1, len(term)), np.intp)
        examples[combined] = cells[:, known].T
        values = tuple(
            tuple(column.found.names[code] for column, code in zip(columns, each, strict=True))
            for each in examples
        )
        privileged = tuple(
            at
            for at, parts in enumerate(values)
            if any(
                all(part in way.get(name, ()) for name, part in zip(term, parts, strict=True))
                for way in self._picked
            )
        )
        group = np.full(cells.shape[1], -1)
        group[known] = combined
        labels = tuple("+".join(map(GroupColumn.label, columns, parts)) for parts in values)
        return Attribute(
            term, values, labels, privileged, tuple(c.threshold for c in columns), group
        )


def find_terms(spec: object, columns: Sequence[str]) -> list[tuple[str, ...]]:
    """The columns of each attribute in `race,sex` or `race+sex`. A name may hold either sign."""

    def is_column(name: object) -> bool:
        return tidy(name).casefold() in map(str.casefold, columns)

    terms = []
    for term in [spec] if is_column(spec) else [] if spec is None else listed(spec):
        parts = [term] if is_column(term) else str(term).split("+")
        terms.append(tuple(dict.fromkeys(find_column(p, columns, "group column") for p in parts)))
    if not terms:
        shown = ", ".join(columns[:30]) + (" …" if columns[30:] else "")
        raise InputError(f"Say which column is the group. Choices: {shown}.")
    return list(dict.fromkeys(terms))


def _labels_by_column(spec: object, columns: Sequence[str]) -> dict[str, dict[object, object]]:
    """From `5=White,3=Black`, `race:5=White,3=Black,sex:1=Male`, or the same as dictionaries."""
    found: dict[str, dict[object, object]] = {}
    if isinstance(spec, Mapping) and all(isinstance(each, Mapping) for each in spec.values()):
        return {find_column(name, columns, "group column"): dict(v) for name, v in spec.items()}
    column = None if columns[1:] else columns[0]
    if isinstance(spec, Mapping) and column:
        return {column: dict(spec)}
    # A comma that no `code=` follows belongs to a label.
    for item in [] if spec is None else re.split(r"[,;](?=[^,;=]*=)", str(spec)):
        key, _, label = item.partition("=")
        name, colon, code = key.rpartition(":")
        column = find_column(name, columns, "group column") if colon else column
        if not (column and code.strip() and label.strip()):
            example = f"{columns[0]}:1=First,2=Second"
            raise InputError(f"Cannot read group_labels {item!r}. Write them as {example!r}.")
        found.setdefault(column, {})[code] = label
    return found
