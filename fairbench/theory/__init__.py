"""Closed forms that the measurements are held to."""

from fairbench.theory.missing_values import (
    Moments,
    gaussian_kl,
    kl_gap,
    learned_model_gaps,
    learned_moments,
)

__all__ = ["Moments", "gaussian_kl", "kl_gap", "learned_model_gaps", "learned_moments"]
