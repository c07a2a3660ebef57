"""How good a model's decisions are, as statistics that get intervals."""

import numpy as np

from fairbench.core.data import Array
from fairbench.metrics.rates import Tally, mean_defined, ratio
from fairbench.metrics.statistics import mean_of, totals


def accuracy(tally: Tally, cell: Array, cells: int) -> tuple[Array, Array]:
    return mean_of(tally, cell, cells, tally.correct)


def balanced_accuracy(tally: Tally, cell: Array, cells: int) -> tuple[Array, Array]:
    """The mean recall of the classes that a cell has, if they are two or more."""
    classes = len(tally.schema.classes)
    of_class = cell * classes + tally.y_true
    recalls, deviation = mean_of(tally, of_class, cells * classes, tally.correct)
    recalls = recalls.reshape(cells, classes)
    present = np.isfinite(recalls).sum(axis=1)
    rows = totals(tally, of_class, cells * classes).reshape(cells, classes)
    scale = ratio(rows.sum(axis=1).repeat(classes), (rows * present[:, None]).ravel())
    values = np.where(present > 1, mean_defined(recalls.T), np.nan)
    return values, deviation * scale[of_class]


def f1(tally: Tally, cell: Array, cells: int) -> tuple[Array, Array]:
    """2 TP / (2 TP + FP + FN): a row counts once if it is favorable, and once if it is selected."""
    counted = tally.positive.astype(float) + tally.selected
    return mean_of(tally, cell, cells, tally.positive & tally.selected, counted)


def label_stability(tally: Tally, cell: Array, cells: int) -> tuple[Array, Array]:
    """The share of a row's other tests that gave it the same label, for rows that have some."""
    record = tally.record
    same_answer = record * len(tally.schema.classes) + tally.y_pred
    others = np.bincount(record)[record] - 1
    agreeing = np.bincount(same_answer)[same_answer] - 1
    values, deviation = mean_of(tally, cell, cells, agreeing / np.maximum(others, 1), others > 0)
    # A model's oddity lowers the other repeats' values as much again as its own, so each repeat
    # stands for twice its distance from the mean (the jackknife's pseudo-values).
    table = values.reshape(tally.repeats, -1)
    return (2 * table - mean_defined(table)).ravel(), deviation
