"""Which entries have a smaller gap than which: a paired test on sizes, and ranks from it.

|a| > |b| holds only if a − b and a + b both have the sign of a, so both must stand out from
their errors (an intersection–union test). No sign is taken on trust. Over several cells, the
test uses the mean of the cells' errors, which is safe however the cells are correlated, and
covers the way that noise inflates a mean of sizes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from fairbench.core.data import Array
from fairbench.core.results import Record
from fairbench.core.wording import with_interval
from fairbench.leaderboard.question import Measure
from fairbench.metrics.multiplicity import ALPHA, holm
from fairbench.metrics.sketch import Sketch, paired_errors


@dataclass(frozen=True, eq=False, slots=True)
class Gap:
    """A gap or an induced gap of one run."""

    value: float
    reach: float  # half of its 95% interval
    repeats: int
    sketch: Sketch | None

    @classmethod
    def of(cls, record: Record, control: Record | None, measure: Measure) -> "Gap":
        value, low, high = with_interval(record.metrics, measure.name)
        sketch = _sketch(record, measure)
        if measure.kind == "induced":
            other = control and _sketch(control, measure)
            sketch = sketch - other if sketch and other and sketch.rows == other.rows else None
        return cls(value, max(high - value, value - low), record.params["repeats"], sketch)


def _sketch(record: Record, measure: Measure) -> Sketch | None:
    rate = "tpr" if measure.rate == "fnr" else measure.rate  # mirrored errors pair alike
    text = record.sketches.get(f"{measure.prefix}gap/{rate}")
    return Sketch.read(text) if text and not has_old_intervals(record) else None


def has_old_intervals(record: Record) -> bool:
    """Those of the first design left out most of the luck of the training rows."""
    return any(part.revision == "design@1" for part in record.parts_of("design"))


def can_pair(gaps: Sequence[Sequence[Gap]]) -> bool:
    rows = {gap.sketch and gap.sketch.rows for entry in gaps for gap in entry}
    return len(rows) == 1 and None not in rows


def beats(gaps: Sequence[Sequence[Gap]]) -> Array:
    """From gaps by entry and cell, a table that is true at [i, j] if i's are smaller than j's."""
    values = np.array([[gap.value for gap in entry] for entry in gaps])
    reach = np.array([[gap.reach for gap in entry] for entry in gaps])
    found = np.zeros((len(gaps), len(gaps)), bool)
    if len(gaps) < 2:
        return found
    size = np.abs(values).mean(axis=1)
    order = np.argsort(size, kind="stable")
    small, large = (order[each] for each in np.triu_indices(len(gaps), 1))
    if can_pair(gaps):
        sketches = [[gap.sketch for gap in entry if gap.sketch] for entry in gaps]
        errors, freedom = paired_errors(sketches, large, small)
    else:
        errors, freedom = _unpaired_errors(gaps, reach, large, small)
    other = np.where(values[large] < 0, -values[small], values[small])
    margins = np.abs(values[large]) + np.array([-1, 1])[:, None, None] * other
    weight = errors.sum(axis=0)
    freedom = weight.sum(axis=1) / (weight / freedom.min(axis=0)).sum(axis=1)
    p = 2 * stdtr(freedom, -_weakest_ratio(margins, errors))
    # A size that its own interval cannot tell from zero is not larger than any other.
    found[small, large] = (holm(p) < ALPHA) & (size > reach.mean(axis=1))[large]
    return found


def _unpaired_errors(
    gaps: Sequence[Sequence[Gap]], reach: Array, a: Array, b: Array
) -> tuple[Array, Array]:
    """The largest errors that any correlation could give, from the runs' own intervals."""
    freedom = np.array([[gap.repeats - 1 for gap in entry] for entry in gaps])
    error = reach / stdtrit(freedom, 1 - ALPHA / 2) + 1e-12
    return np.array([error[a] + error[b]] * 2), np.array([freedom[a], freedom[b]])


def _weakest_ratio(margins: Array, errors: Array) -> Array:
    """The least ratio of summed margins to summed errors, taking either one in each cell."""
    ratio = np.zeros(margins.shape[1])
    for _ in range(50):  # Dinkelbach's method, which ends after a few steps
        slack = margins - ratio[:, None] * errors
        second = slack[1] < slack[0]
        margin, error = (np.where(second, x[1], x[0]).sum(axis=1) for x in (margins, errors))
        ratio, before = margin / error, ratio
        if np.array_equal(ratio, before):
            break
    return np.maximum(ratio, 0)


def ranks(beating: Array) -> list[int]:
    """The unbeaten share rank 1; of the rest, the unbeaten share the next place; and so on."""
    rank = np.zeros(len(beating), int)
    while (left := rank == 0).any():
        rank[left & ~beating[left].any(axis=0)] = 1 + (~left).sum()
    return list(map(int, rank))
