"""Counting rates by group, with each person counted once.

Every rate but the AUC is a function of a group's totals in twelve cells: each label (unfavorable,
favorable or unknown) under each decision, and under each decision of a rival. Its variance then
follows from the cells' sums of products over people, so the rows are read only once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from fairbench.audit.estimates import Estimates, Rates
from fairbench.core.data import Array
from fairbench.metrics.rates import ratio
from fairbench.metrics.scores import auc_and_deviations

UNKNOWN = 2  # beside the labels 0 and 1, of which 1 is favorable
_CELLS = 12
_LABEL, _SELECTED, _RIVAL = (
    np.arange(_CELLS) % 3,
    np.arange(_CELLS) // 3 % 2,
    np.arange(_CELLS) // 6,
)
CHANGES = ("selection_rate", "tpr", "fpr", "precision", "balanced_accuracy", "auc")


@dataclass(frozen=True, eq=False)
class Cases:
    """What each row counts for."""

    label: Array  # 0, 1 or UNKNOWN
    weight: Array
    person: Array | None  # None if nobody has several rows

    def take(self, rows: Array) -> "Cases":
        person = None if self.person is None else self.person[rows]
        return Cases(self.label[rows], self.weight[rows], person)

    def people(self, among: Array | slice = slice(None)) -> int:
        who = self.label[among] if self.person is None else np.unique(self.person[among])
        return len(who)


@dataclass(frozen=True, eq=False)
class Decisions:
    selected: Array
    score: Array | None = None  # higher is more favorable; NaN where there is none
    halves: Sequence["Decisions"] = ()  # of pairs of models, each trained on half of the people

    def take(self, rows: Array) -> "Decisions":
        score = None if self.score is None else self.score[rows]
        return Decisions(self.selected[rows], score, [each.take(rows) for each in self.halves])

    def without_scores(self) -> "Decisions":
        return Decisions(self.selected, None, [each.without_scores() for each in self.halves])


class Partition(NamedTuple):
    codes: Array  # each row's group; -1 for none
    size: int


def _definitions(selected: Array) -> dict[str, tuple[Array, Array]]:
    """The cells that each rate counts, and those among which it does."""
    selected, good, bad = selected == 1, _LABEL == 1, _LABEL == 0
    return {
        "selection_rate": (selected, np.ones(_CELLS, bool)),
        "base_rate": (good, good | bad),
        "tpr": (selected, good),
        "fnr": (~selected, good),
        "fpr": (selected, bad),
        "precision": (good, selected & (good | bad)),
        "accuracy": (selected == good, good | bad),
    }


class _Table:
    """The twelve cells of each group."""

    def __init__(self, cases: Cases, partition: Partition, selected: Array, rival: Array) -> None:
        self._cases, self._groups = cases, partition.size
        self._cell = (partition.codes + 1) * _CELLS + (6 * rival + 3 * selected + cases.label)
        self.totals = self.sums(cases.weight)

    def sums(self, values: Array | None) -> Array:
        sums = np.bincount(self._cell, values, (self._groups + 1) * _CELLS)
        return sums.reshape(-1, _CELLS)[1:]

    def products(self) -> Array:
        """(groups, cells, cells): the products of each person's weight in two cells, summed."""
        weight, person = self._cases.weight, self._cases.person
        if person is None:
            return self.sums(weight**2)[:, :, None] * np.eye(_CELLS)
        from scipy.sparse import csr_array

        by_person = csr_array((weight, (person, self._cell)))
        pairs = (by_person.T @ by_person).tocoo()
        (group, cell), (other, its_cell) = (np.divmod(each, _CELLS) for each in pairs.coords)
        same = group == other
        products = np.zeros((self._groups + 1, _CELLS, _CELLS))
        products[group[same], cell[same], its_cell[same]] = pairs.data[same]
        return products[1:]

    def rates(self, selected: Array = _SELECTED) -> dict[str, tuple[Array, Array]]:
        """Each rate's values, and how they move with each cell's total."""
        found = {}
        for name, (counted, among) in _definitions(selected).items():
            total = self.totals @ among
            value = ratio(self.totals @ (counted & among), total)
            found[name] = value, ratio((counted - value[:, None]) * among, total[:, None])
        (tpr, tpr_slope), (fpr, fpr_slope) = found["tpr"], found["fpr"]
        return found | {"balanced_accuracy": ((1 + tpr - fpr) / 2, (tpr_slope - fpr_slope) / 2)}


def _squares(slopes: Array, products: Array) -> Array:
    slopes = np.broadcast_to(slopes, products.shape[:2])
    return np.einsum("gi,gij,gj->g", slopes, products, slopes).clip(min=0)


def _aucs(cases: Cases, partition: Partition, score: Array) -> tuple[Array, Array]:
    """Each group's AUC, and what each row adds to its error."""
    codes = np.where((cases.label == UNKNOWN) | np.isnan(score), -1, partition.codes)
    order = np.argsort(codes.astype(np.int16), kind="stable")  # short codes sort in linear time
    ends = np.cumsum(np.bincount(codes + 1, minlength=partition.size + 1))
    areas, influence = np.empty(partition.size), np.zeros(len(codes))
    for group, rows in enumerate(np.split(order, ends[:-1])[1:]):
        good, weight = cases.label[rows] == 1, cases.weight[rows]
        areas[group], deviation = auc_and_deviations(good, score[rows], weight)
        influence[rows] = ratio(weight, weight.sum()) * deviation
    return areas, influence


def _variance(cases: Cases, partition: Partition, influence: Array) -> Array:
    group = partition.codes + 1
    if cases.person is not None:
        units, unit = np.unique(cases.person * (partition.size + 1) + group, return_inverse=True)
        group, influence = units % (partition.size + 1), np.bincount(unit, influence)
    return np.bincount(group, influence**2, partition.size + 1)[1:]


def _values(cases: Cases, partition: Partition, decisions: Decisions) -> dict[str, Array]:
    table = _Table(cases, partition, decisions.selected, decisions.selected)
    found = {name: value for name, (value, _) in table.rates().items()}
    if decisions.score is not None:
        found["auc"] = _aucs(cases, partition, decisions.score)[0]
    return found


def _half_differences(models: Sequence[dict[str, Array]], rate: str, groups: int) -> Array:
    values = np.array([each[rate] for each in models]).reshape(-1, groups)
    return np.nan_to_num(values[::2] - values[1::2]) / 2


def _effective_count(value: Array, variance: Array, people: Array, rows: Array) -> Array:
    """As many independent people as would give this variance. Few people cannot show that their
    rows are unlike, so the count then falls back towards theirs."""
    shown = ratio(value * (1 - value), variance)
    trust = (ndtri(0.975) / stdtrit(np.maximum(people - 1, 1), 0.975)) ** 2
    return np.fmin(shown, np.clip(np.nan_to_num(shown) * trust, people, rows))


def _measure(cases: Cases, partition: Partition, decisions: Decisions) -> dict[str, Estimates]:
    table = _Table(cases, partition, decisions.selected, decisions.selected)
    products, squares = table.products(), table.sums(cases.weight**2)
    found = {n: (value, _squares(slope, products)) for n, (value, slope) in table.rates().items()}
    counts = {}
    for name, (_, among) in _definitions(_SELECTED).items():
        total = (table.totals @ among) ** 2
        people, rows = ratio(total, _squares(among, products)), ratio(total, squares @ among)
        counts[name] = _effective_count(*found[name], people, rows)
    if decisions.score is not None:
        areas, influence = _aucs(cases, partition, decisions.score)
        found["auc"] = areas, _variance(cases, partition, influence)
    good, bad = counts["tpr"], counts["fpr"]
    for name in found.keys() - counts.keys():  # these rest on people of both labels
        value, variance = found[name]
        # One more misplaced person of each label, or a small perfect sample would seem certain.
        shown = value * (1 - value) / (variance + 0.25 / good**2 + 0.25 / bad**2)
        counts[name] = np.clip(shown, np.minimum(good, bad), 4 / (1 / good + 1 / bad))
    halves = [_values(cases, partition, each) for each in decisions.halves]
    return {
        name: Estimates(*each, counts[name], _half_differences(halves, name, partition.size))
        for name, each in found.items()
    }


def _changes(
    cases: Cases, partition: Partition, after: Decisions, before: Decisions
) -> dict[str, Estimates]:
    table = _Table(cases, partition, after.selected, before.selected)
    products, new, old = table.products(), table.rates(), table.rates(_RIVAL)
    found = {n: (new[n][0] - old[n][0], _squares(new[n][1] - old[n][1], products)) for n in new}
    if after.score is not None and before.score is not None:
        area, influence = _aucs(cases, partition, after.score)
        old_area, old_influence = _aucs(cases, partition, before.score)
        found["auc"] = area - old_area, _variance(cases, partition, influence - old_influence)
    # A small sample may hold no changed answer by chance, so one more person's is allowed for.
    unseen = {
        name: ratio(_squares(among, products), (table.totals @ among) ** 2) ** 2
        for name, (_, among) in _definitions(_SELECTED).items()
    }
    of_both = (unseen["tpr"] + unseen["fpr"]) / 4
    models = [[_values(cases, partition, h) for h in each.halves] for each in (after, before)]
    changes = {}
    for name in found.keys() & CHANGES:
        halves, old_halves = (_half_differences(each, name, partition.size) for each in models)
        changes[name] = Estimates(
            found[name][0], found[name][1] + unseen.get(name, of_both),
            np.full(partition.size, np.nan),
            halves - old_halves if halves.shape == old_halves.shape else halves,
        )  # fmt: skip
    return changes


def _joined(parts: Sequence[dict[str, Estimates]]) -> Rates:
    return {name: Estimates.joined([each[name] for each in parts]) for name in sorted(parts[0])}


def measure(cases: Cases, partitions: Sequence[Partition], decisions: Decisions) -> Rates:
    """Every rate, for the groups of all partitions end to end."""
    if (cases.label == UNKNOWN).all():
        decisions = decisions.without_scores()
    return _joined([_measure(cases, each, decisions) for each in partitions])


def changes(
    cases: Cases, partitions: Sequence[Partition], after: Decisions, before: Decisions
) -> Rates:
    """As `measure`, for the rates `after` minus those `before`, paired row by row."""
    return _joined([_changes(cases, each, after, before) for each in partitions])


def confusion(cases: Cases, partition: Partition, selected: Array) -> Array:
    """Rows by group, decision and label."""
    return (
        _Table(cases, partition, selected, np.zeros_like(selected))
        .sums(None)[:, :6]
        .reshape(-1, 2, 3)
    )


def means(cases: Cases, partition: Partition, values: Array) -> Array:
    """Of each group, over the rows that have a value."""
    weight, group = np.where(np.isnan(values), 0, cases.weight), partition.codes + 1
    sums = (
        np.bincount(group, w, partition.size + 1) for w in (weight * np.nan_to_num(values), weight)
    )
    return ratio(*sums)[1:]
