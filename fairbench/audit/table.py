"""The audited table: who is in which group, their outcomes, and any decisions and features."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairbench.audit.attributes import Attribute, Grouping, find_terms
from fairbench.audit.counting import UNKNOWN, Cases
from fairbench.audit.selection import Selection, select
from fairbench.audit.words import condition
from fairbench.core.data import Array, Schema
from fairbench.core.errors import InputError, unknown
from fairbench.core.options import is_none
from fairbench.datasets.own import OwnTable, unknown_notes
from fairbench.datasets.reading.cases import case_weights, weight_note
from fairbench.datasets.reading.features import Features
from fairbench.datasets.reading.labels import (
    People,
    Picker,
    left_out_notes,
    ordered_classes,
    own_labels,
    twin_notes,
)
from fairbench.datasets.reading.values import find_column
from fairbench.datasets.tabular import Tabular


@dataclass(frozen=True)
class Roles:
    """What the user said about the columns, beyond the table's own settings."""

    group: object = None
    privileged: object = None
    group_labels: object = None
    decision: object = None
    selected: object = None


@dataclass(frozen=True, eq=False)
class Outcome:
    """The true outcomes. With two classes, class 1 is favorable."""

    column: str
    classes: tuple[str, ...]
    favorable: tuple[int, ...]
    labels: tuple[Any, ...]  # the user's own value for each class
    y: Array  # -1 where it is unknown

    @property
    def words(self) -> str:
        return condition(self.column, [self.classes[at] for at in self.favorable])


@dataclass(frozen=True, eq=False)
class AuditedTable:
    """The rows that are kept, numbered from 0."""

    source: Tabular
    untouched: pd.DataFrame  # every column, as the user passed it
    names: list[str]  # of those columns, tidied
    cases: Cases
    attributes: list[Attribute]
    outcome: Outcome | None
    decision: str | None  # the column
    selection: Selection | None
    model_columns: list[str]  # those that a fitted model was fitted on
    inputs: list[str]  # the columns that a user's own model is trained on
    features: Features | None  # those of them that we can learn from
    notes: list[str]

    def __len__(self) -> int:
        return len(self.cases.label)

    @cached_property
    def with_blanks(self) -> list[str]:
        """The features that have any."""
        if not self.features:
            return []
        lacking = np.isnan(self.features.x).any(axis=0)
        return [self.features.columns[at].name for at in np.flatnonzero(lacking)]

    def own_columns(self, names: Sequence[str]) -> pd.DataFrame:
        return self.untouched.iloc[:, [self.names.index(name) for name in names]]

    def attribute(self, name: object) -> Attribute:
        """By default the first."""
        if name is None:
            return self.attributes[0]
        (term,) = find_terms([name], self.names)
        for each in self.attributes:
            if set(each.columns) == set(term):
                return each
        raise unknown("attribute to adjust for", name, [each.name for each in self.attributes])

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that the audit reads from the table."""
        arrays = [self.cases.label, self.cases.weight, self.cases.person]
        arrays += [each.codes for each in self.attributes]
        words: list[object] = [(a.name, a.values, a.labels, a.privileged) for a in self.attributes]
        if self.outcome:
            arrays.append(self.outcome.y)
            words.append(self.outcome.words)
        if self.selection:
            arrays += [self.selection.decisions.selected, self.selection.decisions.score]
            words.append(self.selection.words)
        if self.features:
            arrays.append(self.features.x)
            words.append(self.features.columns)
        return hash_of(words, arrays)

    @cached_property
    def sha256(self) -> str | None:
        """Of the user's file, as `sha256sum` gives it."""
        source = self.source
        if not isinstance(source, OwnTable) or source.frame is not None:
            return None
        with Path(source.source).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


def hash_of(words: object, arrays: Sequence[Array | None]) -> str:
    hashed = hashlib.sha256(repr(words).encode())
    for array in arrays:
        hashed.update(b"none" if array is None else np.ascontiguousarray(array).data)
    return hashed.hexdigest()


# From the tidy names, the untouched table, the group columns and those with other roles.
ModelColumns = Callable[[list[str], pd.DataFrame, list[str], list[str]], list[str]]


def read(
    source: Tabular, roles: Roles, *, trains: bool, model_columns: ModelColumns | None = None
) -> AuditedTable:
    """Unless it `trains`, rows with no true outcome stay, and count in the selection rates."""
    if isinstance(source, OwnTable) and source.target is None:  # helps to find the header row
        frame, untouched = replace(source, target=roles.decision).tables()
    else:
        frame, untouched = source.tables()
    frame, names = frame.reset_index(drop=True), list(frame.columns)
    chosen = source.choices()
    terms = find_terms(chosen["group"] if roles.group is None else roles.group, names)
    grouping = Grouping(frame, terms, _privileged(source, roles, terms), roles.group_labels)
    taken = _taken(source, roles, names, list(grouping.columns), trains)

    needs = {}
    label = Picker(frame[taken["target"]], "favorable") if "target" in taken else None
    good = label.pick(chosen["favorable"]) if label else set()
    if label and trains:
        needs["label"] = label.found.codes >= 0
    selection = select(frame[taken["decision"]], roles.selected) if "decision" in taken else None
    if selection:
        needs["decision"] = selection.known
    needs["group"] = grouping.has_any
    keep = np.all(list(needs.values()), axis=0)
    if not keep.any():
        raise InputError(f"No row has a {' and a '.join(needs)}.")
    weight = np.ones(keep.sum())
    if "weight" in taken:
        weight = case_weights(frame[taken["weight"]][keep])
        keep[keep] = weight > 0
        needs["weight above 0"], weight = keep, weight[weight > 0] / weight[weight > 0].mean()

    attributes, notes = grouping.attributes(keep)
    notes = [*left_out_notes(needs), *notes]
    if not keep.all():
        frame, untouched = (each[keep].reset_index(drop=True) for each in (frame, untouched))
    selection = selection and replace(selection, decisions=selection.decisions.take(keep))
    outcome, labels = None, np.full(len(frame), UNKNOWN, np.int8)
    if label:
        outcome = _outcome(label, good, keep, untouched.iloc[:, names.index(taken["target"])])
        labels[outcome.y >= 0] = np.isin(outcome.y[outcome.y >= 0], outcome.favorable)
        notes += twin_notes(label)
        if lacking := int((outcome.y < 0).sum()):
            notes.append(
                f"{outcome.column} is blank in {lacking:,} of the rows. They count in selection "
                "rates only, so error rates describe the others alone."
            )
    if "weight" in taken:
        notes.append(weight_note(weight, taken["weight"]))

    others = frame.drop(columns=[*grouping.columns, *taken.values()])
    answers = selection.decisions.selected if selection and not label else labels
    people, identifier = _people(
        source, frame.get(taken.get("person")), others, attributes, answers
    )
    used: list[str] = []
    inputs: list[str] = []
    features = None
    if model_columns:
        used = model_columns(names, untouched, list(grouping.columns), list(taken.values()))
        source = replace(source, features=[n for n in used if n not in taken.values()], ignore=None)
    if not selection or source.features is not None or source.ignore is not None:
        inputs, features = source.features_of(frame, list(grouping.columns), taken, identifier)
        notes += [*features.notes, *(unknown_notes(features.columns) if source.private else ())]
    if source.recognizes_people and others.shape[1]:
        cells = (each.astype("str") if each.dtype == object else each for _, each in others.items())
        people = people.with_copies_joined(features.x.T if trains and features else cells)
    return AuditedTable(
        source, untouched, names, Cases(labels, weight, people.person), attributes, outcome,
        taken.get("decision"), selection, used, inputs, features, [*notes, *people.notes],
    )  # fmt: skip


def _privileged(source: Tabular, roles: Roles, terms: Sequence[tuple[str, ...]]) -> object:
    """A built-in table knows its usual ones."""
    if (given := source.privileged if roles.privileged is None else roles.privileged) is not None:
        return None if isinstance(given, str) and not given.strip() else given
    known = source.known_groups()
    return {name: known[name] for term in terms for name in term if name in known} or None


def _taken(
    source: Tabular, roles: Roles, names: list[str], groups: list[str], trains: bool
) -> dict[str, str]:
    """The columns with a role other than the group's."""
    named = {"target": source.choices()["target"], "decision": roles.decision}
    named |= {role: name for role, name in source.case_roles().items() if not is_none(name)}
    taken = {r: find_column(n, names, f"{r} column") for r, n in named.items() if n is not None}
    if trains and "target" not in taken:
        raise InputError(
            "Say what to audit: decision names a column of decisions or scores, and target one "
            f"of true outcomes. Columns: {', '.join(names[:30])}{' …' if names[30:] else ''}."
        )
    if source.favorable is not None and "target" not in taken:
        raise InputError("favorable is a value of the target. For decisions, use selected.")
    if len({*groups, *taken.values()}) < len(groups) + len(taken):
        raise InputError(f"The {', the '.join(taken)} and each group must be different columns.")
    return taken


def _outcome(label: Picker, good: set[str], keep: Array, own: pd.Series) -> Outcome:
    found = label.found.among(keep)
    classes = ordered_classes(label, found.names, good, require_both=True)
    y = np.array([*map(classes.index, found.names), -1])[found.codes]
    schema = Schema((), classes, tuple(at for at, c in enumerate(classes) if c in good), (), ())
    labels = own_labels(own, People(np.ones(len(y), bool), y, y, schema, ()))
    return Outcome(str(label.values.name), classes, schema.favorable, labels, y)


def _people(
    source: Tabular, ids: pd.Series | None, others: pd.DataFrame,
    attributes: Sequence[Attribute], answers: Array,
) -> tuple[People, str | None]:  # fmt: skip
    """Whose row each is, and the column that shows it, if that is an ID that nobody named."""
    group = max(attributes, key=len).codes + 1
    schema = Schema((), (), (), (), ())
    people = People(np.ones(len(group), bool), answers.astype(np.intp), group, schema, ())
    if ids is not None:
        return people.identified(ids, f"by {ids.name}"), None
    return people.recognized(others) if source.recognizes_people else (people, None)
