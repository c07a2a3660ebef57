"""The order of a table's entries, who may lead it, and which ranks the tests leave plausible."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairbench.core.data import Array
from fairbench.core.errors import InputError
from fairbench.leaderboard.entries import LESS_ACCURATE, LEVELS_DOWN, Comparison, Entry, Estimate
from fairbench.leaderboard.measures import DIRECTIONS, GAPS, Measure, amplification, reading
from fairbench.leaderboard.names import METHODS
from fairbench.leaderboard.paired import Scores
from fairbench.leaderboard.question import Question, is_named
from fairbench.leaderboard.runs import Run
from fairbench.metrics.multiplicity import ALPHA, holm
from fairbench.metrics.rates import SIDES

_NO_GAIN = 0.1  # of what the other group loses


@dataclass(frozen=True, eq=False)
class Ranking:
    entries: list[Entry]  # best first
    by_cell: Array  # their scores, where lower is better
    told_apart: int = 0  # pairs
    is_paired: bool = True
    against: Entry | None = None
    baseline: Entry | None = None  # with which levelling down is judged
    margin: float = 0  # of accuracy


def people(run: Run) -> Hashable:
    """Runs share their luck if this is equal. Generated data sets share their random draws."""
    params = run.record.params
    return params["dataset"] if "target" in params or "n_rows" not in params else None


def _weights(entry: Entry) -> Array:
    return np.array(entry.weights or [1 / len(entry.runs)] * len(entry.runs))


def scores(entries: Sequence[Entry], measure: Measure, *, compared: bool = True) -> Scores:
    """An amplification is `compared` by the size of the gap, where the control's errors cancel."""
    grid = [entry.runs for entry in entries]
    shared = all(
        len({run.record.control_key for run in cell}) == 1 for cell in zip(*grid, strict=True)
    )
    if measure.kind == "amplification" and not (compared and shared):
        readings = [[amplification(run.record, measure) for run in row] for row in grid]
    else:
        readings = [[run.reading(measure) for run in row] for row in grid]
    return Scores(readings, _weights(entries[0]), list(map(people, grid[0])))


def estimates(entries: Sequence[Entry], measure: Measure) -> list[Estimate | None]:
    """Each entry's size or value, where all its runs have the metric."""
    known = [entry for entry in entries if entry.has(measure.name)]
    found = _estimates(scores(known, measure, compared=False), measure) if known else []
    return list(map(dict(zip(known, found, strict=True)).get, entries))


def _estimates(found: Scores, measure: Measure) -> list[Estimate]:
    ends = np.array(found.intervals())
    if measure.is_share:
        ends = np.clip(ends, *((-1, 0) if measure.kind == "highest" else (0, 1)))
    return [_estimate(v, a, b, measure) for v, a, b in zip(found.estimates, *ends, strict=True)]


def _estimate(value: float, low: float, high: float, measure: Measure) -> Estimate:
    """From scores, in which the highest value is the lowest."""
    if measure.kind == "highest":
        value, low, high = -value, -high, -low
    return Estimate(float(value), *(() if math.isnan(low + high) else (float(low), float(high))))


def rank(entries: Sequence[Entry], measure: Measure, question: Question) -> Ranking:
    """Gives each entry its place."""
    if not entries:
        return Ranking([], np.zeros((0, 0)))
    found = scores(entries, measure)
    own = scores(entries, measure, compared=False) if measure.kind == "amplification" else found
    for entry, estimate in zip(entries, _estimates(own, measure), strict=True):
        entry.estimate = estimate
    # Sizes that the correction takes to zero keep their order.
    keys = list(zip(own.estimates, own.uncorrected, strict=True))
    order = np.array(sorted(range(len(entries)), key=keys.__getitem__))
    better, worse = (order[each] for each in np.triu_indices(len(entries), 1))
    p = np.ones((len(entries), len(entries)))  # that the row is better than the column
    p[better, worse] = found.p_values(worse, better)
    if measure.by_size:  # a size that cannot be told from zero is not larger than any other
        p[:, [not (each.estimate and each.estimate.low) for each in entries]] = 1
    beats = np.zeros_like(p, bool)
    beats[better, worse] = holm(p[better, worse]) < ALPHA
    for entry, beaten in zip(entries, beats.T, strict=True):
        entry.beaten_by = [entries[winner].name for winner in order if beaten[winner]]

    baseline = None
    if len(entries) > 1 and _are_methods(entries[0].runs[0]):
        baseline = _bar(entries, measure, p, question.accuracy_margin)
    order = _place(entries, keys, beats, measure)
    against = _named(entries, question.against) if question.against else None
    if against:
        _compare(entries, entries.index(against), found, p, measure)
    return Ranking(
        [entries[each] for each in order], own.by_cell[order], int(beats.sum()),
        len(entries) < 2 or found.is_paired, against, baseline, question.accuracy_margin,
    )  # fmt: skip


def _are_methods(run: Run) -> bool:
    """Entries that differ in their data or their attack cannot be held to one accuracy."""
    settings = (name for part in run.record.parts if part.kind in METHODS for name in part.params)
    return set(run.by) <= {*METHODS, *settings}


def _bar(entries: Sequence[Entry], measure: Measure, p: Array, margin: float) -> Entry:
    """Marks those that cannot lead, and returns the baseline for levelling down."""
    accuracy = np.array([entry.mean(measure.accuracy) for entry in entries])
    best = int(accuracy.argmax())
    controls = [at for at, entry in enumerate(entries) if entry.runs[0].is_baseline]
    baseline = controls[0] if controls else best
    if measure.kind in GAPS:
        for at in np.flatnonzero(p[:, baseline] < ALPHA).tolist():
            # Of equalized odds, the true positive rate counts: it is what a group can lose.
            if _levels_down(
                entries[at], entries[baseline], replace(measure, rate=measure.rates[0])
            ):
                entries[at].barred.append(LEVELS_DOWN)
    if np.ptp(accuracy) > margin:
        others = np.delete(np.arange(len(entries)), best)
        found = scores(entries, Measure("highest", "accuracy", measure.clean))
        lower = holm(found.p_values(others, np.full_like(others, best), margin)) < ALPHA
        for at in others[lower]:
            entries[at].barred.append(LESS_ACCURATE)
    return entries[baseline]


def _levels_down(entry: Entry, baseline: Entry, measure: Measure) -> bool:
    """Whether the group that is ahead under the baseline loses, and the other gains nothing."""
    names = [measure.of(side) for side in SIDES]
    direction = DIRECTIONS.get(measure.rate)
    if not direction or not all(each.has(name) for each in (entry, baseline) for name in names):
        return False
    sides = [Measure(direction, name) for name in names]
    readings = [
        [run.reading(side) for side in sides for run in each.runs] for each in (entry, baseline)
    ]
    weights = _weights(entry)
    both = Scores(readings, np.tile(weights, 2) / 2, [*map(people, entry.runs)] * 2)
    losses = (both.by_cell[0] - both.by_cell[1]).reshape(2, -1)
    gap = measure.of("induced" if measure.kind == "induced" else "gap")
    higher = np.array([run.record.metrics[gap] > 0 for run in baseline.runs])
    privileged_is_ahead = higher == (direction == "highest")
    ahead, behind = np.where(privileged_is_ahead, losses[::-1], losses) @ weights
    if ahead <= 0 or -behind > _NO_GAIN * ahead:
        return False
    if measure.kind == "induced":  # to give back what the baseline added to the control is no loss
        if not all(run.control for run in entry.runs):
            return False
        controls = [
            reading(r.control, None, side) for side in sides for r in entry.runs if r.control
        ]
        below = np.maximum(both.by_cell - [each.largest.value for each in controls], 0)
        losses = (below[0] - below[1]).reshape(2, -1)
        if np.where(privileged_is_ahead, losses[1], losses[0]) @ weights < ahead / 2:
            return False
    # The two groups' mean must have fallen beyond noise, or a gain could have been missed.
    return bool(both.p_values(np.array([0]), np.array([1]))[0] < ALPHA)


def _place(
    entries: Sequence[Entry], keys: Sequence[tuple[float, float]], beats: Array, measure: Measure
) -> Array:
    """Those that cannot lead follow the others, by accuracy. Only equal results share a rank."""
    places = [
        (1, -(entry.mean(measure.accuracy) or 0), *key) if entry.barred else (0, 0, *key)
        for entry, key in zip(entries, keys, strict=True)
    ]
    free = np.array([not entry.barred for entry in entries])
    count, order = int(free.sum()), sorted(range(len(entries)), key=places.__getitem__)
    ranks: dict[tuple[float, ...], int] = {}
    for position, at in enumerate(order, 1):
        entry = entries[at]
        entry.rank = ranks.setdefault(places[at], position)
        if entry.barred:
            entry.rank_low, entry.rank_high = count + 1, len(entries)
        else:
            entry.rank_low = 1 + int(beats[free, at].sum())
            entry.rank_high = count - int(beats[at, free].sum())
    return np.array(order)


def _named(entries: Sequence[Entry], name: str) -> Entry | None:
    by = entries[0].runs[0].by
    found = [entry for entry in entries if name in (entry.name, entry.marked_name)] or [
        entry for entry in entries if len(by) == 1 and is_named(entry.runs[0].record, by[0], name)
    ]
    if len(found) > 1:
        names = ", ".join(entry.name for entry in found)
        raise InputError(f"against={name} could mean any of: {names}. Give one of them.")
    return found[0] if found else None


def _compare(entries: Sequence[Entry], at: int, found: Scores, p: Array, measure: Measure) -> None:
    """Each other entry with this one, corrected for those comparisons alone."""
    others = np.delete(np.arange(len(entries)), at)
    one = np.full_like(others, at)
    adjusted = holm(np.minimum(p[others, at], p[at, others]))
    differences = found.estimates[others] - found.estimates[at]
    lows, highs = found.least_difference(others, one), -found.least_difference(one, others)
    for other, corrected, *ends in zip(others, adjusted, differences, lows, highs, strict=True):
        verdict = "better" if p[other, at] < p[at, other] else "worse"
        entries[int(other)].comparison = Comparison(
            _estimate(ends[0], ends[1], ends[2], measure),
            float(corrected),
            verdict if corrected < ALPHA else "not told apart",
        )
