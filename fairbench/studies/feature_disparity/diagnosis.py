"""How well each feature alone predicts the label in each group (section 3.3 of the thesis)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtri

from fairbench.core.data import Array, Rows
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.metrics.intervals import Estimate
from fairbench.studies.feature_disparity.fold_auc import (
    count_table,
    cross_validated_auc,
    effective_weights,
)

FOLDS = 10
_MOST_LEVELS = 256  # for the AUC, numbers are ranked this finely and rarer categories are pooled
_VARIANCE_FLOOR = 1e-9  # scikit-learn's `var_smoothing`

Measured = tuple[float, float]  # a value and its variance


@dataclass(frozen=True)
class Difference:
    """One measure in each group, and the standard error of the difference."""

    privileged: float
    unprivileged: float
    error: float
    freedom: float

    @classmethod
    def of(cls, privileged: Measured, unprivileged: Measured, freedom: float) -> "Difference":
        error = float(np.sqrt(privileged[1] + unprivileged[1]))
        return cls(float(privileged[0]), float(unprivileged[0]), error, freedom)

    @property
    def value(self) -> float:
        return self.privileged - self.unprivileged

    @property
    def p(self) -> float:
        """Two-sided, with no allowance for other features."""
        return self.estimate.p

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.value, self.error, self.freedom, 1, None)


@dataclass(frozen=True)
class FeaturePower:
    """Only `auc` is free of the groups' base rates and sizes."""

    feature: str
    accuracy: Difference
    balanced_accuracy: Difference
    auc: Difference


def label_counts(rows: Rows) -> Array:
    """Unfavorable and favorable rows, of the privileged and then of the unprivileged."""
    return np.bincount(2 * ~rows.privileged + rows.favorable, minlength=4).reshape(2, 2)


def people_counts(rows: Rows) -> Array:
    """As `label_counts`, with each person counted once under a label."""
    cells = np.unique(4 * rows.people()[1] + 2 * ~rows.privileged + rows.favorable) % 4
    return np.bincount(cells, minlength=4).reshape(2, 2)


def obstacle(rows: Rows) -> str | None:
    """Why these rows cannot be diagnosed, if so."""
    if rows.is_images:
        return "images have no features to diagnose"
    counts, unit = people_counts(rows), "rows" if rows.person is None else "people"
    if counts.min() >= FOLDS:
        return None
    side, label = np.unravel_index(counts.argmin(), counts.shape)
    return (
        f"the {('privileged', 'unprivileged')[side]} group has {counts.min()} "
        f"{('unfavorable', 'favorable')[label]} {unit}, and cross-validation needs {FOLDS}"
    )


def stratified_folds(
    label: Array, folds: int, seed: int | None, person: Array | None = None
) -> Array:
    """Each row's fold. With no seed they follow the order of the rows."""
    from sklearn.model_selection import StratifiedKFold

    if person is not None:  # dealt out in the order of their mean label, so each fold gets both
        person = np.unique(person, return_inverse=True)[1]
        mean = np.bincount(person, label) / np.bincount(person)
        order = np.lexsort((np.random.default_rng(seed or 0).random(len(mean)), mean))
        return np.argsort(order)[person] % folds
    fold = np.empty(len(label), np.intp)
    splitter = StratifiedKFold(folds, shuffle=seed is not None, random_state=seed)
    for number, (_, test) in enumerate(splitter.split(label, label)):
        fold[test] = number
    return fold


def feature_powers(rows: Rows, draw: Draw, *, shuffle: bool = True) -> list[FeaturePower]:
    """Naive Bayes on one feature and one group at a time, favorable against not, in ten folds.

    For the AUC, numbers enter by rank, and both groups' models train on equally many rows of each
    label. So a feature that is alike in both groups, given the label, has no expected difference.
    """
    if reason := obstacle(rows):
        raise InputError(f"No diagnosis: {reason}.")
    counts = people_counts(rows)
    sides = [
        _side(rows, members, counts.min(axis=0) / own, draw, shuffle)
        for members, own in zip((rows.privileged, ~rows.privileged), counts, strict=True)
    ]
    freedom = float(counts.min() - 1)
    return [
        FeaturePower(
            column.name, *(Difference.of(p, u, freedom) for p, u in zip(*measures, strict=True))
        )
        for column, *measures in zip(rows.schema.columns, *sides, strict=True)
    ]


def _side(
    rows: Rows, members: Array, kept: Array, draw: Draw, shuffle: bool
) -> list[Sequence[Measured]]:
    """Accuracy, balanced accuracy and AUC of each feature in one group."""
    label = rows.favorable[members].astype(np.intp)
    person, weight = (
        None if each is None else each[members] for each in (rows.person, rows.case_weight)
    )
    fold = stratified_folds(label, FOLDS, draw.integer("diagnosis") if shuffle else None, person)
    weight = effective_weights(label, person, weight)
    counted = partial(count_table, fold, label)
    lots = draw.rng("diagnosis/people").random(len(rows))[rows.people()[1][members]]
    found: list[Sequence[Measured]] = []
    for index, column in enumerate(rows.schema.columns):
        values = rows.x[:, index][members]
        if column.categorical:
            level = np.nan_to_num(values + 1).astype(np.intp)  # being missing is a category
            level = np.cumsum(np.bincount(level) > 0)[level] - 1
            table = counted(level, level.max() + 1, weight)
            train = table.sum(axis=0) - table
            selected = (_category_odds(train) + _prior_odds(train)[:, None] > 0)[fold, level]
            level, levels = _pool_rare(level)
            table, scorer = counted(level, levels, weight), _category_odds
        else:
            selected = _gaussian_answers(values, label, fold, weight)
            level, levels = _ranks(values)
            table = counted(level, levels, weight)
            scorer = partial(_rank_odds, normal=_normal_scores(table))
        thinned = None if weight is None else counted(level, levels, weight * (lots < kept[label]))
        rng = draw.rng(f"diagnosis/{column.name}")
        area = cross_validated_auc(table, scorer, kept, rng, thinned)
        found.append((*accuracies(counted(selected == label, 2, weight)), area))
    return found


def accuracies(table: Array) -> tuple[Measured, Measured]:
    """Accuracy and balanced accuracy, from counts by fold, label, and wrong or right."""
    selected = (table[:, 0, 0] + table[:, 1, 1]).sum() / table.sum()
    # Folds share training rows. That adds nothing to the variance if everyone gets one answer,
    # and doubles it if a useless feature splits them evenly.
    sharing = 1 + 2 * min(selected, 1 - selected)

    def mean(counts: Array) -> Measured:
        wrong, right = counts.sum(axis=0) + 1
        variance = sharing * wrong * right / (wrong + right) ** 2 / counts.sum()
        return float((counts[:, 1] / counts.sum(axis=1)).mean()), float(variance)

    value, variance = np.add(mean(table[:, 0]), mean(table[:, 1]))
    return mean(table.sum(axis=1)), (value / 2, variance / 4)


def _prior_odds(counts: Array) -> Array:
    return np.diff(np.log(counts.sum(axis=-1)))[..., 0]


def _category_odds(counts: Array) -> Array:
    """The log likelihood ratio of each level, with Laplace's smoothing."""
    logs = np.log((counts + 1) / (counts + 1).sum(axis=-1, keepdims=True))
    return logs[..., 1, :] - logs[..., 0, :]


def _gaussian_odds(values: Array, mean: Array, variance: Array) -> Array:
    """`mean` and `variance` hold the unfavorable label's, then the favorable one's."""
    logs = [np.log(v) + (values - m) ** 2 / v for m, v in zip(mean, variance, strict=True)]
    return (logs[0] - logs[1]) / 2


def _gaussian_answers(values: Array, label: Array, fold: Array, weight: Array | None) -> Array:
    """Who is selected by the other folds' model. Being missing counts as evidence of its own."""
    known = ~np.isnan(values)
    table = count_table(fold, label, known, 2, weight)
    train = table.sum(axis=0) - table
    odds = _prior_odds(train)[fold]
    if not known.all():
        odds += _category_odds(train)[fold, known.astype(np.intp)]
    if not known.any() or not np.ptp(values[known]):
        return odds > 0
    z = np.where(known, (values - values[known].mean()) / values[known].std(), 0)
    seen = train[..., 1].T
    powers = (z, z * z) if weight is None else (weight * z, weight * z * z)
    sums = [np.bincount(label * FOLDS + fold, w, 2 * FOLDS).reshape(2, -1) for w in powers]
    mean, square = ((each.sum(axis=1, keepdims=True) - each) / seen.clip(min=1) for each in sums)
    variance = (square - mean**2).clip(min=0) + _VARIANCE_FLOOR
    evidence = _gaussian_odds(z, mean.take(fold, axis=1), variance.take(fold, axis=1))
    return odds + np.where(known & (seen > 1).all(axis=0)[fold], evidence, 0) > 0


def _pool_rare(level: Array) -> tuple[Array, int]:
    sizes = np.bincount(level)
    if len(sizes) <= _MOST_LEVELS:
        return level, len(sizes)
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.minimum(rank, _MOST_LEVELS)[level], _MOST_LEVELS + 1


def _ranks(values: Array) -> tuple[Array, int]:
    """Levels of about equally many rows, in rising order; the last holds the missing values."""
    known = np.sort(values[~np.isnan(values)])
    places = np.linspace(0, len(known) - 1, min(_MOST_LEVELS, len(known))).astype(np.intp)
    edges = np.unique(known[places])
    return np.searchsorted(edges, values), len(edges) + 1


def _normal_scores(table: Array) -> Array:
    sizes = table.sum(axis=(0, 1))[:-1]
    return ndtri((sizes.cumsum() - sizes / 2) / max(sizes.sum(), 1))


def _rank_odds(counts: Array, normal: Array) -> Array:
    """Gaussian naive Bayes on normal scores, which no skew or outlier can mislead."""
    present = counts[..., :-1]
    odds = _category_odds(np.stack([present.sum(axis=-1), counts[..., -1]], axis=-1))
    # One more row of deviation 1, so that no variance is 0.
    sizes = present.sum(axis=-1) + 1
    mean = present @ normal / sizes
    variance = (present @ normal**2 + 1) / sizes - mean**2
    moments = (np.moveaxis(each, -1, 0)[..., None] for each in (mean, variance))
    return np.concatenate([odds[..., :1] + _gaussian_odds(normal, *moments), odds[..., 1:]], -1)
