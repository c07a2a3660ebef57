"""Writing a run's estimates: each with its interval, and the sketch that pairs it with others."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from fairbench.core.results import Measures, Predictions
from fairbench.metrics.halves import Halves
from fairbench.metrics.intervals import Contrast, Estimate
from fairbench.metrics.rates import SIDES, Tally, mean_defined
from fairbench.metrics.sizes import size_difference
from fairbench.metrics.statistics import Statistic, between_sides, over_everyone

Bounds = tuple[float, float]
FRACTION: Bounds = (0, 1)
UNBOUNDED: Bounds = (-np.inf, np.inf)
_CONTROL_GAPS: WeakKeyDictionary[Predictions, dict[Any, dict[Any, Contrast]]] = WeakKeyDictionary()


class Control:
    """The run to compare with. It serves many tasks, so its gaps live as long as its rows."""

    def __init__(self, repeats: Sequence[Predictions], *, clean: bool = False) -> None:
        self._repeats = [each.unattacked for each in repeats] if clean else repeats
        self._gaps = _CONTROL_GAPS.setdefault(repeats[0], {}).setdefault((clean, *repeats[1:]), {})

    @cached_property
    def tally(self) -> Tally:
        return Tally(self._repeats)

    def gap(self, of: str | Statistic) -> Contrast:
        """Of a rate, by its name, or of a statistic."""
        if of not in self._gaps:
            tally = self.tally
            self._gaps[of] = (
                tally.contrast(of) if isinstance(of, str) else between_sides(tally, of)[0]
            )
        return self._gaps[of]


def put_estimate(
    found: Measures, name: str, contrast: Contrast, reason: str, limit: float = np.inf
) -> Estimate | None:
    """A contrast's metrics, or else the `reason` why it is undefined."""
    if estimate := contrast.estimate():
        found.metrics |= estimate.metrics(name, limit)
    else:
        found.undefined[name] = reason
    return estimate


def put_with_interval(found: Measures, name: str, values: Sequence[float], bounds: Bounds) -> None:
    """A value and the ends of its interval."""
    names = (name, f"{name}_low", f"{name}_high")
    found.metrics |= dict(zip(names, np.clip(values, *bounds).tolist(), strict=True))


def put_level(found: Measures, name: str, level: Contrast, bounds: Bounds) -> dict[str, Contrast]:
    """The interval of a value that `found` has, unless it would rest on other repeats than that.

    Like the functions below, it returns what there is to sketch.
    """
    estimate, value = level.estimate(), found.metrics.get(name, np.nan)
    if estimate is None or not np.isclose(estimate.value, value):
        return {}
    put_with_interval(found, name, (value, *estimate.interval()), bounds)
    return {name: level}


def put_gap(
    found: Measures, name: str, gap: Contrast, control: Contrast | None, reason: str, limit: float
) -> dict[str, Contrast]:
    """`gap/NAME`, which is within ±`limit`, and how it differs from the control's."""
    put_estimate(found, f"gap/{name}", gap, reason, limit)
    if control:
        put_estimate(found, f"induced/{name}", gap - control, reason, 2 * limit)
        if grown := size_difference(gap, control):
            put_with_interval(found, f"amplification/{name}", grown, (-limit, limit))
        else:
            found.undefined[f"amplification/{name}"] = reason
    return {f"gap/{name}": gap}


def put_statistic(
    found: Measures, name: str, statistic: Statistic, tally: Tally, control: Control | None,
    reason: str, bounds: Bounds = FRACTION, halves: Halves | None = None,
) -> dict[str, Contrast]:  # fmt: skip
    """A statistic over everyone and for each side, and its gap.

    `halves` stands in for the luck of the training rows where the tally cannot measure it.
    """
    level, values = over_everyone(tally, statistic)
    gap, sides = between_sides(tally, statistic)
    if halves:
        level, gap = replace(level, halves=halves), replace(gap, halves=halves)
    found.put(name, float(mean_defined(values)), reason)
    for side, value in zip(SIDES, mean_defined(sides), strict=True):
        found.put(f"{side}/{name}", value, reason)
    other = control.gap(statistic) if control else None
    sketched = put_gap(found, name, gap, other, reason, bounds[1] - bounds[0])
    return sketched | put_level(found, name, level, bounds)


def without_intervals(metrics: Mapping[str, float]) -> dict[str, float]:
    """For one repeat, which shows nothing of how its model would vary."""
    estimated = [name for name in metrics if f"{name}_low" in metrics and f"{name}_high" in metrics]
    ends = {name + end for name in estimated for end in ("_low", "_high", "_p")}
    return {name: value for name, value in metrics.items() if name not in ends}
