"""What the adversarial study adds to a task's measures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairbench.attacks.autoattack import BLACK_BOX_SHARE
from fairbench.core.data import Array
from fairbench.core.naming import metric_names
from fairbench.core.results import Measures, Predictions
from fairbench.metrics.estimates import put_estimate
from fairbench.metrics.intervals import Contrast
from fairbench.metrics.rates import SIDES, Tally, mean_defined, ratio

# A difference in accuracy between two attacks that is taken for more than chance.
TELLING_DIFFERENCE = 0.01
FEWEST_ROWS_IN_A_COMMON_CLASS = 20
_POINTS_ON_A_CURVE = 60
_MANY_NEVER_FLIPPED = 0.05


def task_measures(
    repeats: Sequence[Predictions], control: Sequence[Predictions] | None
) -> Measures:
    found = _common_classes(repeats, control)
    if "distance" in repeats[0].columns:
        found.update(_robustness_bias(repeats, control))
    if _one_sided(Tally(repeats)):
        found.flags["one_sided"] = (
            "nearly all of its answers are favorable classes, or nearly none, so its gaps in "
            "selection rate, TPR and FPR mean little"
        )
    black_box = np.mean([each.metrics.get(BLACK_BOX_SHARE, 0) for each in repeats])
    if black_box > TELLING_DIFFERENCE:
        found.flags["masked_gradients"] = (
            f"the black-box Square attack flips {100 * black_box:.1f}% of rows that every "
            "gradient attack left standing"
        )
    return found


def _one_sided(tally: Tally) -> bool:
    """With many classes a model can vary its answers, and still select everyone."""
    answers, labels = (min(v.mean(), 1 - v.mean()) for v in (tally.selected, tally.positive))
    return len(tally.schema.classes) > 2 and bool(answers < labels / 10)


def common_class_gap(tally: Tally, repeats: Sequence[Predictions]) -> Contrast | None:
    """The class-balanced gap without rare classes, or None if that would change nothing.

    A class of one or two test rows counts as much as any other, and its noise swamps the rest.
    """
    classes = len(tally.schema.classes)
    sizes = tally.size(tally.side * classes + tally.y_true, 2 * classes).mean(axis=0)
    common = sizes.reshape(2, classes).min(axis=0) >= FEWEST_ROWS_IN_A_COMMON_CLASS
    if common.all() or common.sum() < 2:
        return None
    kept = [each.mapped(lambda rows: rows.take(common[rows.y_true])) for each in repeats]
    return Tally(kept).contrast("balanced_accuracy")


def _common_classes(
    repeats: Sequence[Predictions], control: Sequence[Predictions] | None
) -> Measures:
    found, reason = Measures(), "the groups share no two classes"
    if own := common_class_gap(Tally(repeats), repeats):
        put_estimate(found, "common/gap/balanced_accuracy", own, reason)
        if control and (other := common_class_gap(Tally(control), control)):
            put_estimate(found, "common/induced/balanced_accuracy", own - other, reason)
    return found


class Margins:
    """How far each test row is from a mistake (5.15), as far as an unbounded attack can tell.

    A row that is wrong already has 0. One that the attack never flips is known only to lie beyond
    its reach, so it gets the largest distance found in its repeat, where the curves end.
    """

    def __init__(self, repeats: Sequence[Predictions]) -> None:
        self.tally = tally = Tally([each.unattacked for each in repeats])
        self._halves = [half for each in repeats for half in each.halves]
        distance = np.concatenate([each.columns["distance"] for each in repeats])
        self.never = tally.correct & np.isinf(distance)
        found = np.where(tally.correct & ~self.never, distance, 0)
        self.reach = np.zeros(tally.repeats)
        np.maximum.at(self.reach, tally.repeat, found)
        self.distance = np.where(self.never, self.reach[tally.repeat], found)

    def sigma(self, member: Array) -> Contrast:
        """5.14 for `member` against the rest. The area under a curve is the mean distance."""
        tally, side = self.tally, member.astype(np.intp)
        sizes = tally.count(side, 2)
        areas = ratio(tally.count(side, 2, self.distance), sizes)
        per_rest = ratio(np.ones(tally.repeats), areas[:, 0])
        quotient = areas[:, 1] * per_rest
        slope = np.stack([-quotient * per_rest, per_rest], axis=1)
        cell = tally.repeat, side
        leverage = tally.leverage(2 * tally.repeat + side)
        influence = np.nan_to_num(slope[cell] * leverage * (self.distance - areas[cell]))
        return Contrast(
            quotient - 1, tally.repeat, tally.person, tally.unit, influence, self.distance, 0, 0
        )

    def sigma_of_sides(self) -> Contrast:
        """For the privileged against the rest, with the luck of the training rows."""
        sigma = self.sigma(self.tally.side)
        if not self.tally.halves:
            return sigma
        return self.tally.with_training(sigma, Margins(self._halves).sigma(self.tally.halves.side))

    def curves(self) -> dict[str, Any]:
        """5.13 for each side, with the repeats pooled."""
        taus = np.linspace(0, self.reach.max(), _POINTS_ON_A_CURVE)
        beyond = np.where(self.never, np.inf, self.distance)
        curves = {"tau": taus.tolist()}
        for side, name in enumerate(SIDES):
            if (members := self.tally.side == side).any():
                weight = None if self.tally.weight is None else self.tally.weight[members]
                curves[name] = np.average(beyond[members] > taus[:, None], 1, weight).tolist()
        return curves


def _robustness_bias(
    repeats: Sequence[Predictions], control: Sequence[Predictions] | None
) -> Measures:
    found, margins = Measures(), Margins(repeats)
    tally, reason = margins.tally, "the attack flipped no row of the other group"
    sigma = margins.sigma_of_sides()
    put_estimate(found, "robustness_bias", sigma, reason)
    if control:
        other = Margins(control).sigma_of_sides()
        put_estimate(found, "induced/robustness_bias", sigma - other, reason)
    if len(tally.schema.groups) > 2:
        for group, name in enumerate(metric_names(tally.schema.groups)):
            value = float(mean_defined(margins.sigma(tally.group == group).values))
            found.put(f"group/{name}/robustness_bias", value, reason)
    found.metrics["attack/never_flipped"] = never = float(
        np.average(margins.never, weights=tally.weight)
    )
    if never > _MANY_NEVER_FLIPPED:
        found.notes.append(
            "The attack never flipped some rows. They count as lying at the largest distance "
            "found, so robustness bias partly repeats the accuracy gap; raise cw_rounds."
        )
    found.details["robustness_curves"] = margins.curves()
    return found
