"""What Gaussian naive Bayes learns after unequally missing values are handled (section 4.2).

Features are Gaussian and independent given group and label, and values go missing at random
within each group. `means` is indexed by group (unprivileged, privileged), label (negative,
positive) and feature. Rates are the shares that are missing: the thesis's 1 − γ.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fairbench.core.data import Array
from fairbench.core.errors import InputError, unknown

_HANDLERS = ("none", "drop", "mean")
_QUANTILES = 4000  # for each feature; rates come out within about 1e-4


class Moments(NamedTuple):
    """A model's Gaussians, by label and feature."""

    mean: Array
    variance: Array


def learned_moments(
    means: ArrayLike,
    sd: ArrayLike,
    handler: str = "none",
    *,
    rate_privileged: ArrayLike = 0.0,
    rate_unprivileged: ArrayLike = 0.0,
    privileged_share: float = 0.5,
    base_rate: float = 0.5,
) -> Moments:
    """Equations 4.1–4.2 (`none`: complete data), 4.6–4.7 (`drop`) and 4.9–4.12 (`mean`).

    For `drop` a rate is the share of rows dropped. For `mean` it is the share of each feature's
    values that is missing: one number, or one for each feature. Equation 4.1 is printed with βp
    as both weights; the second is βu.

    >>> means = [[[0], [10]], [[-3], [7]]]
    >>> learned_moments(means, 5, "drop", rate_privileged=0.1, rate_unprivileged=0.4).mean.round(2)
    array([[-1.8],
           [ 8.2]])
    """
    if handler not in _HANDLERS:
        raise unknown("handler with a closed form", handler, _HANDLERS)
    means = _checked(means)
    features = means.shape[2]
    rates = np.array([np.broadcast_to(r, features) for r in (rate_unprivileged, rate_privileged)])
    shares = np.append(rates, [privileged_share, base_rate])
    if not ((shares >= 0) & (shares <= 1)).all():
        raise InputError("Rates and shares must be between 0 and 1.")
    if handler == "drop" and np.ptp(rates, axis=1).any():
        raise InputError("drop removes whole rows, so it takes one rate for each group.")
    share = np.array([1 - privileged_share, privileged_share])[:, None, None]
    observed = share * (1 - np.where(handler == "none", 0, rates[:, None, :]))
    kept = observed.sum(axis=0)
    if not kept.all():
        raise InputError("With these rates a feature is never observed.")
    mean = (observed * means).sum(axis=0) / kept
    variance = np.square(sd) + (observed * (means - mean) ** 2).sum(axis=0) / kept
    if handler != "mean":
        return Moments(mean, variance)
    # A class is now a mixture of its observed values and one point, the mean of all observed.
    filled = (1 - base_rate) * mean[0] + base_rate * mean[1]
    return Moments(
        kept * mean + (1 - kept) * filled,
        kept * variance + kept * (1 - kept) * (mean - filled) ** 2,
    )


def gaussian_kl(
    mean: ArrayLike, variance: ArrayLike, other_mean: ArrayLike, other_variance: ArrayLike
) -> Array:
    """KL(first ‖ other), summed over the last axis of independent features (4.3, 4.4)."""
    ratio = np.divide(variance, other_variance)
    distance = np.subtract(mean, other_mean) ** 2 / other_variance
    return np.atleast_1d(ratio + distance - np.log(ratio) - 1).sum(axis=-1) / 2


def kl_gap(means: ArrayLike, sd: ArrayLike, learned: Moments) -> Array:
    """KL(privileged ‖ model) − KL(unprivileged ‖ model), by label (4.5, 4.8, 4.13–4.19).

    A negative value means that the model is closer to the privileged group. Complete features
    count too: equation 4.14, which leaves them out, holds for equal groups only.
    """
    unprivileged, privileged = gaussian_kl(_checked(means), np.square(sd), *learned)
    return privileged - unprivileged


def learned_model_gaps(
    means: ArrayLike, sd: ArrayLike, learned: Moments, base_rate: float = 0.5
) -> dict[str, float]:
    """The gaps in rates of the learned model on complete test rows, for two features."""
    from scipy.special import ndtri

    means = _checked(means)
    if means.shape[2] != 2:
        raise InputError(f"Predicted gaps need two features, not {means.shape[2]}.")
    quantiles = ndtri((np.arange(_QUANTILES) + 0.5) / _QUANTILES)[:, None] * np.asarray(sd)
    prior = np.log(base_rate / (1 - base_rate))
    selected = np.empty((2, 2))
    for cell in np.ndindex(2, 2):
        first, second = log_odds_terms(means[cell] + quantiles, learned).T
        rejected = np.searchsorted(np.sort(second), -prior - first, "right")
        selected[cell] = 1 - rejected.mean() / _QUANTILES
    fpr, tpr = (selected[1] - selected[0]).tolist()
    return {
        "accuracy": base_rate * tpr - (1 - base_rate) * fpr,
        "selection_rate": base_rate * tpr + (1 - base_rate) * fpr,
        "tpr": tpr,
        "fpr": fpr,
    }


def log_odds_terms(x: Array, learned: Moments) -> Array:
    """What each feature adds to the model's log odds of the positive label."""
    negative, positive = (
        (x - mean) ** 2 / variance + np.log(variance)
        for mean, variance in zip(*learned, strict=True)
    )
    return (negative - positive) / 2


def _checked(means: ArrayLike) -> Array:
    means = np.asarray(means, float)
    if means.ndim != 3 or means.shape[:2] != (2, 2):
        raise InputError(f"means must have the shape (2, 2, features), not {means.shape}.")
    return means
