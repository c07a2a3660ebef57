"""Measures of scores and not of decisions: AUC and calibration."""

import numpy as np

from fairbench.core.data import Array
from fairbench.metrics.rates import Tally, ratio

_BINS = 10


def auc(positive: Array, score: Array, weight: Array | float = 1) -> float:
    """The chance that a favorable row outscores an unfavorable one; NaN without both."""
    level = np.unique(score, return_inverse=True)[1]
    hits, misses = np.bincount(level, positive * weight), np.bincount(level, ~positive * weight)
    pairs = hits.sum() * misses.sum()
    return float((hits * (np.cumsum(misses) - misses / 2)).sum() / pairs) if pairs else np.nan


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
