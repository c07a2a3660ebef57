"""How people's scores and ranks moved from the control's, even where no decision changed."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np
from scipy.stats import rankdata

from fairbench.core.data import Array
from fairbench.core.draws import Draw
from fairbench.core.ranking import select_top
from fairbench.core.results import Measures, Predictions
from fairbench.metrics.intervals import Contrast
from fairbench.metrics.rates import SIDES, Tally, ratio

LABELS = ("negative", "positive")


def shifts(
    repeats: Sequence[Predictions],
    control: Sequence[Predictions],
    top_share: float,
    draws: Sequence[Draw],
) -> Measures:
    """`shift/…` and `top/…`, with their intervals in the details."""
    found, tally = Measures(details={"intervals": {}}), Tally(repeats)
    of_halves: Iterator[tuple[str, Contrast]] | None = None
    if tally.halves and control[0].halves:
        own, other = ([half for each in run for half in each.halves] for run in (repeats, control))
        scale = len(repeats[0].row) / len(own[0].row)
        of_halves = _means(tally.halves, own, other, top_share, [draws[0]] * len(own), scale)
    for name, contrast in _means(tally, repeats, control, top_share, draws, 1):
        if of_halves:
            contrast = tally.with_training(contrast, next(of_halves)[1])
        if (estimate := contrast.estimate()) is None:
            found.undefined[name] = "no test row has this group and label"
            continue
        found.metrics[name] = estimate.value
        if estimate.error:
            limits = (0, 1) if contrast.score.dtype == bool else (-np.inf, np.inf)
            found.details["intervals"][name] = np.clip(estimate.interval(), *limits).tolist()
    return found


def _means(
    tally: Tally, repeats: Sequence[Predictions], control: Sequence[Predictions],
    top_share: float, draws: Sequence[Draw], rank_scale: float,
) -> Iterator[tuple[str, Contrast]]:  # fmt: skip
    yield from _score_shifts(tally, list(zip(repeats, control, strict=True)), rank_scale)
    now, before = (
        np.concatenate(
            [
                select_top(each.score, each.row, top_share, draw, each.case_weight)
                for each, draw in zip(run, draws, strict=True)
            ]
        )
        for run in (repeats, control)
    )
    yield from _turnover(tally, now, before)


def _score_shifts(
    tally: Tally, pairs: Sequence[tuple[Predictions, Predictions]], rank_scale: float
) -> Iterator[tuple[str, Contrast]]:
    """Tables 4.1 and 4.5. Ranks ascend with the score, so a rank that rose is a better one."""
    ranks = np.concatenate([rankdata(a.score) - rankdata(b.score) for a, b in pairs])
    changes = {
        "probability": np.concatenate([a.score - b.score for a, b in pairs]),
        "rank": rank_scale * ranks,
    }
    for (side, group), (positive, label) in product(enumerate(SIDES), enumerate(LABELS)):
        inside = (tally.side == side) & (tally.positive == positive)
        mean = _mean_among(tally, inside)
        for kind, change in changes.items():
            for move, values in (("rose", change > 0), ("fell", change < 0), ("change", change)):
                yield f"shift/{group}/{label}/{kind}_{move}", mean(values)


def _turnover(tally: Tally, now: Array, before: Array) -> Iterator[tuple[str, Contrast]]:
    """The shares of each group, and of each group and label, that enter and leave the top."""
    moves = {"entered": now & ~before, "left": before & ~now}
    for side, group in enumerate(SIDES):
        in_group = tally.side == side
        parts = {group: in_group} | {
            f"{group}/{label}": in_group & (tally.positive == positive)
            for positive, label in enumerate(LABELS)
        }
        for part, inside in parts.items():
            mean = _mean_among(tally, inside)
            for move, values in (moves | {"selected": now} if part == group else moves).items():
                yield f"top/{part}/{move}", mean(values)


def _mean_among(tally: Tally, inside: Array) -> Callable[[Array], Contrast]:
    """A function from a value for every row to their mean over the rows `inside`."""
    members = np.flatnonzero(inside)
    repeat, person, unit = tally.repeat[members], tally.person[members], tally.unit[members]
    weight = np.ones(len(members)) if tally.weight is None else tally.weight[members]
    total = np.bincount(repeat, weight, tally.repeats)
    leverage = tally.leverage(np.where(inside, tally.repeat, tally.repeats))[members]

    def mean(everyones: Array) -> Contrast:
        values = everyones[members]
        means = ratio(np.bincount(repeat, weight * values, tally.repeats), total)
        influence = (values - means[repeat]) * leverage
        return Contrast(means, repeat, person, unit, influence, values, 0, 0)

    return mean
