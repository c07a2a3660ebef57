"""How people's scores and ranks moved from the control's, even where no decision changed."""

from collections.abc import Sequence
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
    _put_score_shifts(found, tally, repeats, control)
    now, before = (
        np.concatenate(
            [
                select_top(each.score, each.row, top_share, draw, each.case_weight)
                for each, draw in zip(run, draws, strict=True)
            ]
        )
        for run in (repeats, control)
    )
    _put_turnover(found, tally, now, before)
    return found


def _put_score_shifts(
    found: Measures, tally: Tally, repeats: Sequence[Predictions], control: Sequence[Predictions]
) -> None:
    """Tables 4.1 and 4.5. Ranks ascend with the score, so a rank that rose is a better one."""
    pairs = list(zip(repeats, control, strict=True))
    changes = {
        "probability": np.concatenate([a.score - b.score for a, b in pairs]),
        "rank": np.concatenate([rankdata(a.score) - rankdata(b.score) for a, b in pairs]),
    }
    for (side, group), (positive, label) in product(enumerate(SIDES), enumerate(LABELS)):
        members = np.flatnonzero((tally.side == side) & (tally.positive == positive))
        for kind, change in changes.items():
            change = change[members]
            for move, values in (("rose", change > 0), ("fell", change < 0), ("change", change)):
                _put_mean(found, f"shift/{group}/{label}/{kind}_{move}", tally, members, values)


def _put_turnover(found: Measures, tally: Tally, now: Array, before: Array) -> None:
    """The shares of each group, and of each group and label, that enter and leave the top."""
    moves = {"entered": now & ~before, "left": before & ~now}
    for side, group in enumerate(SIDES):
        in_group = tally.side == side
        parts = {group: in_group} | {
            f"{group}/{label}": in_group & (tally.positive == positive)
            for positive, label in enumerate(LABELS)
        }
        for part, inside in parts.items():
            members = np.flatnonzero(inside)
            for move, values in (moves | {"selected": now} if part == group else moves).items():
                _put_mean(found, f"top/{part}/{move}", tally, members, values[members])


def _put_mean(found: Measures, name: str, tally: Tally, members: Array, values: Array) -> None:
    """The mean of `values`, which has one for each member, and its interval."""
    repeat = tally.repeat[members]
    weight = np.ones(len(members)) if tally.weight is None else tally.weight[members]
    means = ratio(*(np.bincount(repeat, each, tally.repeats) for each in (weight * values, weight)))
    cell = np.full(len(tally.repeat), tally.repeats)
    cell[members] = repeat
    influence = (values - means[repeat]) * tally.leverage(cell)[members]
    person, unit = tally.person[members], tally.unit[members]
    estimate = Contrast(means, repeat, person, unit, influence, values, 0, 0).estimate()
    if estimate is None:
        found.undefined[name] = "no test row has this group and label"
        return
    found.metrics[name] = estimate.value
    if estimate.error:
        limits = (0, 1) if values.dtype == bool else (-np.inf, np.inf)
        found.details["intervals"][name] = np.clip(estimate.interval(), *limits).tolist()
