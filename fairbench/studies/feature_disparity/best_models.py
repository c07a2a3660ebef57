"""Each group's own best model on all features: feature disparity as definition 3.1.1 has it."""

from dataclasses import dataclass, replace
from statistics import mode
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from fairbench.classifiers import CLASSIFIERS
from fairbench.core.components import FitContext
from fairbench.core.data import Array, Rows
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.handlers import HANDLERS
from fairbench.studies.feature_disparity.diagnosis import (
    Difference,
    Measured,
    accuracies,
    label_counts,
    obstacle,
    stratified_folds,
)
from fairbench.studies.feature_disparity.fold_auc import count_table, ordered_auc

CANDIDATES = ("logistic", "nb", "boosting")
_MOST_ROWS = 10_000  # of each group, to train on
_FOLDS = 5
_FEW_ROWS, _ROUNDS = 500, 3  # with few rows the luck of the folds matters, so they are redrawn
_MOST_TEST_ROWS = 20_000  # in each fold
# Folds share training rows. With no signal, that doubles the variance which test rows explain.
_SHARED_TRAINING = 2


@dataclass(frozen=True)
class BestModels:
    accuracy: Difference
    auc: Difference
    # When both groups train on equally many rows of each label. Only this is free of their sizes.
    matched_auc: Difference
    chosen: tuple[str, str]  # the most accurate, for the privileged and for the unprivileged


def best_models(rows: Rows, draw: Draw) -> BestModels:
    """Cross-validate the candidates within each group. The other folds choose each fold's model."""
    if reason := obstacle(rows):
        raise InputError(f"No diagnosis: {reason}.")
    counts = label_counts(rows)
    schema = replace(rows.schema, classes=("unfavorable", "favorable"), favorable=(1,))
    rows = replace(rows, y=rows.favorable.astype(np.intp), schema=schema)
    matched = _within_limit(counts.min(axis=0))
    sides = []
    with threadpool_limits(1):
        for members, own in zip((rows.privileged, ~rows.privileged), counts, strict=True):
            group, sizes = rows.take(members), _within_limit(own)
            whole = _best(group, sizes / own, draw)
            same = np.array_equal(sizes, matched)
            sides.append((whole, whole if same else _best(group, matched / own, draw)))
    (privileged, privileged_matched), (unprivileged, unprivileged_matched) = sides
    freedom = float(counts.min() - 1)
    return BestModels(
        Difference.of(privileged.accuracy, unprivileged.accuracy, freedom),
        Difference.of(privileged.auc, unprivileged.auc, freedom),
        Difference.of(privileged_matched.auc, unprivileged_matched.auc, freedom),
        (privileged.name, unprivileged.name),
    )


def _within_limit(counts: Array) -> Array:
    return counts * min(1, _MOST_ROWS / counts.sum())


class _Best(NamedTuple):
    accuracy: Measured
    auc: Measured
    name: str


def _best(rows: Rows, kept: Array, draw: Draw) -> _Best:
    """The best model trained on the share `kept` of each label."""
    few = np.bincount(rows.y) @ kept < _FEW_ROWS
    rounds = [_one_round(rows, kept, draw, number) for number in range(_ROUNDS if few else 1)]
    accuracy, area, names = zip(*rounds, strict=True)
    # Rounds reuse the same people, so their mean keeps the variance of one.
    return _Best(tuple(np.mean(accuracy, axis=0)), tuple(np.mean(area, axis=0)), mode(names))


def _one_round(rows: Rows, kept: Array, draw: Draw, turn: int) -> _Best:
    fold = stratified_folds(rows.y, _FOLDS, draw.integer(f"best models/folds/{turn}"))
    rng = draw.rng(f"best models/{turn}")
    answers, ranks = [], []
    for number in range(_FOLDS):
        held = fold == number
        train = _sample(rows, ~held, kept, rng)
        test = _sample(rows, held, np.full(2, min(1, _MOST_TEST_ROWS / held.sum())), rng)
        repair = HANDLERS.get("indicator").fit(train, draw)
        test, alone = repair.transform(test), np.zeros(len(test), np.intp)
        for name in CANDIDATES:
            found = CLASSIFIERS.get(name).fit(repair.train, FitContext(draw)).predict(test)
            level = np.unique(found.score, return_inverse=True)[1]
            answers.append(count_table(alone, test.y, found.label == test.y, 2)[0])
            ranks.append(count_table(alone, test.y, level, _MOST_TEST_ROWS + 2)[0])
    right, ranked = (
        np.reshape(each, (_FOLDS, len(CANDIDATES), 2, -1)) for each in (answers, ranks)
    )

    folds = np.arange(_FOLDS)
    by_accuracy = _chosen_by_others(right[..., 1].sum(axis=-1))
    accuracy = accuracies(right[folds, by_accuracy])[0]
    areas, variance = ordered_auc(ranked[folds, _chosen_by_others(ordered_auc(ranked)[0])])
    name = CANDIDATES[mode(by_accuracy.tolist())]
    return _Best(accuracy, (float(areas.mean()), _SHARED_TRAINING * variance), name)


def _sample(rows: Rows, among: Array, shares: Array, rng: np.random.Generator) -> Rows:
    labels = (rng.permutation(np.flatnonzero(among & (rows.y == label))) for label in (0, 1))
    picked = [each[: max(round(s * len(each)), 1)] for each, s in zip(labels, shares, strict=True)]
    return rows.take(np.sort(np.concatenate(picked)))


def _chosen_by_others(merit: Array) -> Array:
    """For each fold, the candidate that did best in the other folds."""
    return (merit.sum(axis=0) - merit).argmax(axis=1)
