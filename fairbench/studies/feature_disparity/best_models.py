"""Each group's own best model on all features: feature disparity as definition 3.1.1 has it."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mode
from typing import NamedTuple

import numpy as np

from fairbench.core.data import Array, Rows
from fairbench.core.results import Record
from fairbench.studies.feature_disparity.diagnosis import (
    Difference,
    Measured,
    accuracies,
    label_counts,
    people_counts,
)
from fairbench.studies.feature_disparity.fold_auc import delong_variance
from fairbench.studies.feature_disparity.own_group_tasks import CANDIDATES, FOLDS, training_rows

# Folds share training rows. With no signal, that doubles the variance which test rows explain.
_SHARED_TRAINING = 2


@dataclass(frozen=True)
class BestModels:
    accuracy: Difference
    auc: Difference
    # When both groups train on equally many rows of each label. Only this is free of their sizes.
    matched_auc: Difference
    chosen: tuple[str, str]  # the most accurate, for the privileged and for the unprivileged


def best_models(rows: Rows, records: Sequence[Record]) -> BestModels | None:
    """From the runs of these rows' `own_group_tasks`; None if one of them is absent."""
    runs = {(r.task.handlers[0], r.task.classifier.label): r for r in records if r.task}
    counts = label_counts(rows)
    handlers = [training_rows(side, counts) for side in ("privileged", "unprivileged")]
    if any((h, name) not in runs for pair in handlers for h in pair for name in CANDIDATES):
        return None
    sides = [[_best([runs[h, name] for name in CANDIDATES]) for h in pair] for pair in handlers]
    (privileged, privileged_matched), (unprivileged, unprivileged_matched) = sides
    freedom = float(people_counts(rows).min() - 1)
    return BestModels(
        Difference.of(privileged.accuracy, unprivileged.accuracy, freedom),
        Difference.of(privileged.auc, unprivileged.auc, freedom),
        Difference.of(privileged_matched.auc, unprivileged_matched.auc, freedom),
        (privileged.name, unprivileged.name),
    )


class _Best(NamedTuple):
    accuracy: Measured
    auc: Measured
    name: str


def _best(candidates: Sequence[Record]) -> _Best:
    folds = list(zip(*(record.details()["folds"] for record in candidates), strict=True))
    answers, areas, squares = (
        np.split(np.array([[each[name] for each in fold] for fold in folds]), len(folds) // FOLDS)
        for name in ("answers", "auc", "squares")
    )
    accuracy, area, names = zip(*map(_one_round, answers, areas, squares), strict=True)
    # Rounds reuse the same people, so their mean keeps the variance of one.
    return _Best(tuple(np.mean(accuracy, axis=0)), tuple(np.mean(area, axis=0)), mode(names))


def _one_round(answers: Array, areas: Array, squares: Array) -> _Best:
    """Each is by fold and candidate. `answers` counts the wrong and right ones of each label."""
    folds = np.arange(FOLDS)
    by_accuracy = _chosen_by_others(answers[..., 1].sum(axis=-1))
    by_auc = folds, _chosen_by_others(areas)
    variance = delong_variance(areas[by_auc], squares[by_auc], answers[by_auc].sum(axis=-1))
    return _Best(
        accuracies(answers[folds, by_accuracy])[0],
        (float(areas[by_auc].mean()), _SHARED_TRAINING * variance),
        CANDIDATES[mode(by_accuracy.tolist())],
    )


def _chosen_by_others(merit: Array) -> Array:
    """For each fold, the candidate that did best in the other folds."""
    return (merit.sum(axis=0) - merit).argmax(axis=1)
