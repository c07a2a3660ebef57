"""Searching for the setting with the smallest gap at the accuracy one needs."""

from fairbench.tuning.results import Trial, Tuning
from fairbench.tuning.search import tune

__all__ = ["Trial", "Tuning", "tune"]
