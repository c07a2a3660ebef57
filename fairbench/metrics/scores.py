"""Measures of scores and not of decisions: AUC and calibration."""

import numpy as np

from fairbench.core.data import Array
from fairbench.metrics.rates import Tally, ratio

_BINS = 10


def auc(positive: Array, score: Array, weight: Array | float = 1) -> float:
    """The chance that a favorable row outscores an unfavorable one; NaN without both."""
    return auc_and_deviations(positive, score, weight)[0]


def areas(tally: Tally, cell: Array, cells: int) -> tuple[Array, Array]:
    """AUC as a statistic."""
    values, deviation = np.empty(cells), np.empty(len(cell))
    ends = np.cumsum(np.bincount(cell, minlength=cells))[:-1]
    for at, rows in enumerate(np.split(np.argsort(cell, kind="stable"), ends)):
        weight = 1 if tally.weight is None else tally.weight[rows]
        positive, score = tally.positive[rows], tally.score[rows]
        values[at], deviation[rows] = auc_and_deviations(positive, score, weight)
    return values, deviation


def auc_and_deviations(
    positive: Array, score: Array, weight: Array | float
) -> tuple[float, Array | float]:
    """With each row's deviation: DeLong's share of its pairs that are in order, less the area."""
    level = np.unique(score, return_inverse=True)[1]
    hits, misses = np.bincount(level, positive * weight), np.bincount(level, ~positive * weight)
    favorable, unfavorable = hits.sum(), misses.sum()
    if not favorable or not unfavorable:
        return np.nan, np.nan
    beaten = (np.cumsum(misses) - misses / 2) / unfavorable
    beating = 1 - (np.cumsum(hits) - hits / 2) / favorable
    area = float((hits * beaten).sum() / favorable)
    of_hits, of_misses = (beaten - area) / favorable, (beating - area) / unfavorable
    return area, np.where(positive, of_hits[level], of_misses[level]) * (favorable + unfavorable)


def calibration(tally: Tally, part: Array, parts: int) -> dict[str, Array]:
    """(repeats, parts) tables of mean score minus base rate, overall and summed over bins."""
    cell = part * _BINS + np.clip((tally.score * _BINS).astype(np.intp), 0, _BINS - 1)
    excess = tally.count(cell, parts * _BINS, tally.score - tally.positive)
    excess = excess.reshape(tally.repeats, parts, _BINS)
    sizes = tally.count(part, parts)
    return {
        "calibration_bias": ratio(excess.sum(axis=2), sizes),
        "calibration_error": ratio(np.abs(excess).sum(axis=2), sizes),
    }
