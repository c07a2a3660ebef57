"""What one group's errors show along a sweep of model sizes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# A peak is the best of many pairs of points, so a rise or fall must be this many standard errors.
_STANDARD_ERRORS = 3


@dataclass(frozen=True)
class Curve:
    """Positions in the sweep; None where the sweep shows no such thing."""

    threshold: int | None  # the first size that fits its training rows
    peak: int | None  # test error rises to here and then falls, both beyond noise
    falls_first: bool  # it also fell, beyond noise, before that rise

    @property
    def double_descent(self) -> bool:
        return self.peak is not None and self.falls_first

    @property
    def critical(self) -> tuple[int, int] | None:
        """From the last size that does not fit to the first that does, stretched to the peak."""
        if self.threshold is None or (self.threshold == 0 and self.peak is None):
            return None
        ends = [max(self.threshold - 1, 0), self.threshold]
        ends += [] if self.peak is None else [self.peak]
        return min(ends), max(ends)


def read_curve(
    train_error: Sequence[float],
    test_error: Sequence[float],
    standard_error: Sequence[float],
    tolerance: float,
) -> Curve:
    """Errors come in order of rising size."""
    threshold = next((at for at, error in enumerate(train_error) if error < tolerance), None)
    error, noise = np.array(test_error), np.array(standard_error)
    above = error[:, None] - error > _STANDARD_ERRORS * np.hypot(noise[:, None], noise)
    peaks = [at for at in range(len(error)) if above[at, :at].any() and above[at, at:].any()]
    if not peaks:
        return Curve(threshold, None, falls_first=False)
    peak = max(peaks, key=error.__getitem__)
    valleys = np.flatnonzero(above[peak, :peak])
    return Curve(threshold, peak, any(above[:valley, valley].any() for valley in valleys))
