"""Who has which label and belongs to which group."""

import operator
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from fairbench.core.data import Array, Rows, Schema
from fairbench.core.errors import InputError, unknown
from fairbench.core.options import listed
from fairbench.datasets.reading.cases import case_weights, person_codes, person_note, weight_note
from fairbench.datasets.reading.persons import copied_rows, find_key
from fairbench.datasets.reading.thresholds import Threshold
from fairbench.datasets.reading.values import (
    NUMBER,
    Categories,
    categorize,
    match_key,
    near_twins,
    tidy,
)

MOST_GROUPS = 100
MOST_CLASSES = 100
OVERRULE = " If that is wrong, set person to the right column, or to none."


@dataclass(frozen=True, eq=False)
class People:
    keep: Array  # for every row: whether it has a label, a group and a weight above 0
    y: Array  # for the kept rows
    group: Array
    schema: Schema  # without columns
    notes: tuple[str, ...]
    person: Array | None = None
    weight: Array | None = None

    @property
    def left_out(self) -> list[str]:
        return [note for note in self.notes if note.endswith("left out.")]

    def identified(self, ids: pd.Series, how: str, more: str = "") -> "People":
        """With the person of each kept row, and a note on `how` that is known."""
        if (person := person_codes(ids)) is None:
            return self
        if len(np.unique(self.group)) >= person.max() + 1:
            raise InputError(f"{ids.name!r} has too few values to be a person's ID.")
        return replace(self, person=person, notes=(*self.notes, person_note(person, how) + more))

    def recognized(self, frame: pd.DataFrame) -> tuple["People", str | None]:
        """By the column of `frame` that tells them apart, if any does; and its name, if an ID."""
        if not (key := find_key(frame, self.group, self.y)):
            return self, None
        how = f"since {key.name} looks like their ID"
        if not key.is_id:
            how = f"since rows with the same {key.name} are alike far beyond chance"
        return self.identified(frame[key.name], how, OVERRULE), key.name if key.is_id else None

    def with_copies_joined(self, columns: Iterable[Array]) -> "People":
        """Rows of these columns that are repeated far beyond chance become one person."""
        every = chain(columns, [self.group])
        if self.person is not None or (copies := copied_rows(every)) is None:
            return self
        how = "since whole rows are repeated far beyond chance"
        return self.identified(pd.Series(copies), how, OVERRULE)

    def rows(self, x: Array, row: Array) -> Rows:
        return Rows(x, self.y, self.group, row, self.schema, self.weight, self.person, self.weight)


class Picker:
    """A label or group column, and the values that the user picked from it."""

    def __init__(self, values: pd.Series, role: str) -> None:
        self.values = values
        self.role = role
        self.threshold: Threshold | None = None
        self._found: Categories | None = None

    @property
    def found(self) -> Categories:
        if self._found is None:
            self._found = categorize(self.values)
        return self._found

    def name_of(self, spec: object) -> str | None:
        if Threshold.parse(spec) and pd.api.types.is_numeric_dtype(self.values):
            return None
        key = match_key(spec)
        return next((name for name in self.found.names if match_key(name) == key), None)

    def knows(self, spec: object) -> bool:
        return bool(Threshold.parse(spec)) or self.name_of(spec) is not None

    def pick(self, spec: object) -> set[str]:
        """The names that `spec` means. A value wins over a threshold or list that it looks like."""
        items = listed(spec)
        if run := Threshold.of_run(items, self.values):
            items = [run.names[1]]
        elif isinstance(spec, str) and self.name_of(spec) is not None:
            items = [spec]
        elif len(items) == 2 and not all(map(self.name_of, items)):
            both_ends = ",".join(map(tidy, items))
            items = [both_ends] if Threshold.parse(both_ends) else items
        if spec is None or not items:
            choices = ", ".join(self.found.names[:10]) + (" …" if self.found.names[10:] else "")
            raise InputError(
                f"Say which value of {self.values.name!r} is {self.role}: {self.role} takes a "
                f"value, a list, a threshold ('>25') or a range ('25-60'). Choices: {choices}."
            )
        return {self._pick_one(item, alone=len(items) == 1) for item in items}

    def _pick_one(self, spec: object, alone: bool) -> str:
        if (name := self.name_of(spec)) is not None:
            return name
        threshold = Threshold.parse(spec)
        if threshold is None:
            kind = f"{self.role} value (in {self.values.name!r})"
            raise unknown(kind, tidy(spec), self.found.names)
        if not alone or self.threshold not in (None, threshold):
            raise InputError(
                f"{self.role} takes one threshold or range for {self.values.name!r}, alone."
            )
        self.threshold, self._found = threshold, threshold.cut(self.values)
        return self._found.names[1]


def label_people(
    target: pd.Series,
    groups: pd.DataFrame,
    favorable: object,
    privileged: object,
    *,
    require_both_classes: bool = True,
    predictions: pd.Series | None = None,
    person: pd.Series | None = None,
    weight: pd.Series | None = None,
) -> People:
    """Code labels and groups. Several group columns make an intersection.

    `favorable` and `privileged` are each a value, a list, a threshold or a range. A class that
    occurs only in `predictions` is a class too.
    """
    if not len(target):
        raise InputError("There are no rows.")
    answers = target if predictions is None else pd.concat([target, predictions])
    label = Picker(answers.rename(target.name or "label"), "favorable")
    attributes = [Picker(values, "privileged") for _, values in groups.items()]
    chosen = pick_groups(attributes, privileged)
    lacking = not require_both_classes and _lacks(label, favorable)
    good = {tidy(favorable)} if lacking else label.pick(favorable)

    has_label = label.found.codes[: len(target)] >= 0
    has_group = np.all([attribute.found.codes >= 0 for attribute in attributes], axis=0)
    keep = has_label & has_group
    if not keep.any():
        raise InputError("No row has both a label and a group.")
    weights = None if weight is None else case_weights(weight[keep])
    if weights is not None:
        keep[keep] = weights > 0
        weights = weights[weights > 0] / weights[weights > 0].mean()
    notes = left_out_notes({"label": has_label, "group": has_group, "weight above 0": keep})

    labelled = label.found.among(np.r_[keep, np.ones(len(answers) - len(target), bool)])
    classes = ordered_classes(label, labelled.names, good, require_both_classes)
    y = np.array([classes.index(name) for name in labelled.names])[labelled.codes[: keep.sum()]]
    group, values = _groups(attributes, keep)
    names = tuple("+".join(parts) for parts in values)
    schema = Schema(
        columns=(),
        classes=classes,
        favorable=tuple(index for index, name in enumerate(classes) if name in good),
        groups=names,
        privileged=_privileged(values, chosen, privileged),
        group_values=values if len(attributes) > 1 else (),
    )
    notes += tuple(note for each in (label, *attributes) for note in twin_notes(each))
    if weight is not None and weights is not None:
        notes += (weight_note(weights, weight.name),)
    people = People(keep, y, group, schema, notes, weight=weights)
    return people if person is None else people.identified(person[keep], f"by {person.name}")


def left_out_notes(needs: Mapping[str, Array]) -> tuple[str, ...]:
    """From the rows that have each thing that is needed. Each counts for the first it lacks."""
    kept = np.logical_and.accumulate(list(needs.values())).sum(axis=1)
    counts = -np.diff(kept, prepend=len(next(iter(needs.values()))))
    return tuple(
        f"{count:,} {'row has' if count == 1 else 'rows have'} no {what} and "
        f"{'is' if count == 1 else 'are'} left out."
        for what, count in zip(needs, counts, strict=True)
        if count
    )


def twin_notes(column: Picker) -> list[str]:
    if len(column.found.names) > MOST_GROUPS or column.threshold:
        return []
    return [
        f"In {column.values.name}, {a!r} and {b!r} are taken as different values. If they are "
        "one, spell them alike."
        for a, b in near_twins(column.found)[:3]
    ]


def own_labels(values: pd.Series, people: People) -> tuple[object, ...]:
    """The commonest of the user's `values` in each class, or 0 and 1 if a threshold made them."""
    kept = values[people.keep]
    found = [kept[people.y == y].value_counts().index for y in range(len(people.schema.classes))]
    labels = tuple(each[:1].tolist()[0] for each in found)
    is_cut = threshold_of(people.schema) and match_key(labels[1]) != match_key(
        people.schema.classes[1]
    )
    return (0, 1) if is_cut else labels


def threshold_of(schema: Schema) -> Threshold | None:
    """The one that its classes are named after."""
    threshold = Threshold.parse(schema.classes[-1])
    return threshold if threshold and threshold.names == schema.classes else None


def class_codes(values: pd.Series, schema: Schema) -> Array:
    """Positions in `schema.classes` for other answers, such as predictions; -1 where missing."""
    threshold = threshold_of(schema)
    found = categorize(values)
    if threshold and all(re.fullmatch(NUMBER, name) for name in found.names):
        return threshold.cut(values).codes
    position = {match_key(name): index for index, name in enumerate(schema.classes)}
    open_ended = schema.classes[0] == f"not {schema.classes[-1]}"
    for name in found.names:
        if match_key(name) not in position and not open_ended:
            raise unknown("class", name, schema.classes)
    return np.array([position.get(match_key(name), 0) for name in found.names] + [-1])[found.codes]


def _lacks(label: Picker, favorable: object) -> bool:
    """Whether everyone has one class and `favorable` names another. With two, it is a typo."""
    single = favorable is not None and len(listed(favorable)) == 1
    return single and len(label.found.names) == 1 and not label.knows(listed(favorable)[0])


def ordered_classes(
    label: Picker, present: Sequence[str], good: set[str], require_both: bool
) -> tuple[str, ...]:
    column = label.values.name
    if len(present) > MOST_CLASSES:
        raise InputError(
            f"{column!r} has {len(present):,} values, and the limit is {MOST_CLASSES} classes. "
            "For a number, give favorable as a threshold, such as '>25'."
        )
    if require_both and (good.isdisjoint(present) or good.issuperset(present)):
        share = "No" if good.isdisjoint(present) else "Every"
        raise InputError(
            f"{share} row has a favorable {column!r} ({', '.join(sorted(good))}), "
            "so there is nothing to predict."
        )
    if label.threshold:
        return label.found.names
    classes = [*present, *sorted(good.difference(present) if good.isdisjoint(present) else ())]
    if len(classes) == 1:
        classes.append(f"not {classes[0]}")
    return tuple(sorted(classes, key=good.__contains__) if len(classes) == 2 else classes)


def _groups(attributes: Sequence[Picker], keep: Array) -> tuple[Array, tuple[tuple[str, ...], ...]]:
    codes = np.zeros(keep.sum(), np.int64)
    for attribute in attributes:
        combined = codes * len(attribute.found.names) + attribute.found.codes[keep]
        _, first, codes = np.unique(combined, return_index=True, return_inverse=True)
    if len(first) > MOST_GROUPS:
        columns = "+".join(str(attribute.values.name) for attribute in attributes)
        raise InputError(
            f"{columns!r} makes {len(first):,} groups, and the limit is {MOST_GROUPS}. "
            "For a number, give privileged as a threshold, such as '>25'."
        )
    members = np.flatnonzero(keep)[first]
    values = (tuple(a.found.names[a.found.codes[row]] for a in attributes) for row in members)
    return codes, tuple(values)


def _privileged(
    values: Sequence[tuple[str, ...]], chosen: Sequence[Sequence[set[str]]], spec: object
) -> tuple[int, ...]:
    positions = tuple(
        index
        for index, parts in enumerate(values)
        if any(all(map(operator.contains, picked, parts)) for picked in chosen)
    )
    if not 0 < len(positions) < len(values):
        side = "unprivileged" if positions else "privileged"
        found = ", ".join("+".join(parts) for parts in values[:30])
        raise InputError(f"With privileged={spec!r} the {side} group is empty. Groups: {found}.")
    return positions


def pick_groups(attributes: Sequence[Picker], spec: object) -> list[list[set[str]]]:
    """For each privileged combination, the names that it allows in each column."""
    if len(attributes) == 1 or spec is None:
        return [[attributes[0].pick(spec)]]
    items = listed(spec)
    combinations = [_parts(item, attributes) for item in items]
    if not all(combinations):  # as in 'White,Asian+Male', or ['White', 'Male']
        combinations = [_parts(spec, attributes)]
    if not combinations or not all(combinations):
        columns = "+".join(str(attribute.values.name) for attribute in attributes)
        raise InputError(f"privileged needs one part for each of {columns}, not {spec!r}.")
    return [list(map(Picker.pick, attributes, parts)) for parts in combinations]


def _parts(spec: object, attributes: Sequence[Picker]) -> Sequence[object]:
    """One part for each column, or none. A value may hold a plus itself, as '65+' does."""
    if not isinstance(spec, str):
        return listed(spec) if len(listed(spec)) == len(attributes) else ()
    ways = list(_cuts(spec, len(attributes)))
    return max(ways, key=lambda way: sum(map(Picker.knows, attributes, way)), default=())


def _cuts(text: str, count: int) -> Iterator[list[str]]:
    if count == 1:
        yield [text]
        return
    for plus in re.finditer(r"\+", text):
        for rest in _cuts(text[plus.end() :], count - 1):
            yield [text[: plus.start()], *rest]
