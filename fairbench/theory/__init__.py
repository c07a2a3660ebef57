"""Closed forms that the measurements are held to."""

from fairbench.theory.feature_disparity import feature_disparity_rates, own_model_rates
from fairbench.theory.missing_values import (
    Moments,
    gaussian_kl,
    kl_gap,
    learned_model_gaps,
    learned_moments,
)

__all__ = [
    "Moments",
    "feature_disparity_rates",
    "gaussian_kl",
    "kl_gap",
    "learned_model_gaps",
    "learned_moments",
    "own_model_rates",
]
