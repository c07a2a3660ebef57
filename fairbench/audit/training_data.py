"""The audited table in the form that pipelines train on, and its folds."""

from dataclasses import dataclass, replace

import numpy as np

from fairbench.audit.attributes import Attribute
from fairbench.audit.counting import UNKNOWN, Cases
from fairbench.audit.groups import upper_side
from fairbench.audit.table import AuditedTable
from fairbench.core.components import Classifier, Resplit
from fairbench.core.data import Array, Data, Rows, Schema, Split
from fairbench.core.draws import Draw

FOLDS = 5
_FEWEST_OF_EACH_LABEL = 10


def folds_of(person: Array | None, rows: int, seed: int) -> Array:
    """Each row's fold. A person's rows share one, and neither group nor label plays a part."""
    who = np.arange(rows) if person is None else np.unique(person, return_inverse=True)[1]
    return Draw(seed, 0).rng("folds").permutation(who.max() + 1)[who] % FOLDS


@dataclass(frozen=True)
class Folds(Resplit):
    """A data set whose repeats are folds, so that everyone is tested exactly once."""

    name = "folds"
    version = 2

    seed: int

    def split(self, data: Data, test_share: float, draw: Draw) -> Split:
        rows = data.rows
        held = folds_of(rows.person, len(rows), self.seed) == draw.repeat
        return Split(rows.take(~held), rows.take(held))


def labelled_sample(cases: Cases, most: int | None = None) -> Array:
    """The rows that have a label; of more than `most`, about so many, as whole people."""
    rows = np.flatnonzero(cases.label != UNKNOWN)
    if most is None or len(rows) <= most:
        return rows
    who = rows if cases.person is None else cases.person[rows]
    return rows[Draw(0, 0).rng("sample").random(who.max() + 1)[who] < most / len(rows)]


@dataclass(frozen=True, eq=False)
class TrainingData:
    data: Data
    attribute: Attribute  # which its groups stand for
    group_of: Array  # the data's group for each of the attribute's, and last for a blank


def training_data(
    table: AuditedTable, rows: Array, attribute: Attribute, classifier: Classifier
) -> TrainingData:
    outcome, features, cases = table.outcome, table.features, table.cases.take(rows)
    assert outcome and features
    classes, favorable, labels, y = outcome.classes, outcome.favorable, outcome.labels, outcome.y
    if len(classes) > 2 and not classifier.own_code:  # a cutoff needs two classes
        classes, favorable, labels, y = ("other", "favorable"), (1,), (0, 1), table.cases.label
    label = np.where(table.cases.label == UNKNOWN, np.nan, table.cases.label)
    upper = upper_side(attribute, table.cases, label)
    as_they_are = bool(classifier.own_code and classifier.uses_group)
    owner = _owners(attribute.codes[rows], cases.label, len(attribute), upper, as_they_are)
    used, group = np.unique(owner[attribute.codes[rows]], return_inverse=True)
    names = list(map("+".join, attribute.values))
    schema = Schema(
        features.columns, classes, favorable,
        groups=tuple(names[each] for each in used),
        privileged=tuple(at for at, each in enumerate(used) if each in upper),
    )  # fmt: skip
    weight = cases.weight / cases.weight.mean() if np.ptp(cases.weight) else None
    x = features.x if len(rows) == len(table) else features.x[rows]
    data = Data(
        Rows(x, y[rows].astype(np.intp), group, rows, schema, weight, cases.person, weight),
        table=table.own_columns(table.inputs).loc[rows],
        positions=tuple(table.inputs.index(column.name) for column in features.columns),
        labels=labels,
    )
    group_of = np.where(
        np.isin(owner, used), np.searchsorted(used, owner), np.bincount(group).argmax()
    )
    return TrainingData(data, replace(attribute, codes=attribute.codes[:0]), group_of)


def _owners(codes: Array, label: Array, size: int, upper: tuple[int, ...], keep: bool) -> Array:
    """For each group, and last for a blank, the one that it is trained with.

    Nothing can be fitted to a handful of people, so they join the largest group of their side.
    Their rates are still their own.
    """
    owner = np.arange(size + 1)
    counts = np.bincount(2 * owner[codes] + label, minlength=2 * size + 2).reshape(-1, 2)
    for side in (np.isin(owner, upper), ~np.isin(owner, upper)):
        largest = np.flatnonzero(side)[counts[side][: side[:size].sum()].sum(axis=1).argmax()]
        joins = side & (counts.min(axis=1) < _FEWEST_OF_EACH_LABEL) & (not keep)
        joins[size] = side[size]
        owner = np.where(joins, largest, owner)
    return owner
