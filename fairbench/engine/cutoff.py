"""The score from which a person is selected: a given one, or one matched to the base rate."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fairbench.core.components import Answers, Model
from fairbench.core.data import Array, Rows, Split
from fairbench.core.draws import Draw
from fairbench.core.estimators import uniform_by_row
from fairbench.core.task import Task

_FOLDS = 3
_ROWS_FOR_EACH_PARAMETER = 10  # with so many, training rows score much as new rows do
Fit = Callable[[Split, str], Model]  # of the tables, and a name for the fit


@dataclass(frozen=True)
class Cutoff:
    score: float
    tie_chance: float = 1.0  # of being selected with exactly that score

    def chance(self, score: Array) -> Array:
        return np.where(score == self.score, self.tie_chance, score > self.score)

    def apply(self, answers: Answers, rows: Rows, draw: Draw) -> Answers:
        lot = uniform_by_row(rows.row, draw.integer("cutoff ties"))
        return replace(answers, label=(lot < self.chance(answers.score)).astype(np.intp))


def find_cutoff(task: Task, split: Split, model: Model, fit: Fit, draw: Draw) -> Cutoff | None:
    """None where the model's own labels stand. The test rows of `split` play no part."""
    if task.design.cutoff is None or not task.classifier.accepts_cutoff:
        return None
    if task.design.cutoff != "base_rate":
        return Cutoff(float(task.design.cutoff))
    train = split.train
    score, weight = model.predict(train).score, _weights(train)
    if not np.ptp(score):  # a lottery would hide that the model has learned nothing
        return None
    parameters = task.classifier.fitted_parameters(train)
    if parameters is None or parameters * _ROWS_FOR_EACH_PARAMETER > len(train):
        held_out_score, chance = _cross_validate(split, fit, draw)
        base_rate = np.average(train.favorable, weights=weight)
        error = np.sqrt(base_rate * (1 - base_rate) * (weight**2).sum()) / weight.sum()
        # Otherwise the model's own scores are better: a tree's few values differ from fit to fit.
        if abs(np.average(chance, weights=weight) - base_rate) > error:
            score = held_out_score
    return matched_cutoff(score, train.favorable, weight)


def matched_cutoff(score: Array, favorable: Array, weight: Array) -> Cutoff:
    """The cutoff that selects as much weight as is favorable."""
    values, position = np.unique(-score[weight > 0], return_inverse=True)
    tied = np.bincount(position, weight[weight > 0])
    selected, wanted = np.cumsum(tied), weight[favorable].sum()
    last = min(int(np.searchsorted(selected, wanted)), len(values) - 1)
    return Cutoff(-values[last], 1 - (selected[last] - wanted) / tied[last])


def _weights(rows: Rows) -> Array:
    """The data's own, whatever a handler made of them. Synthetic rows do not count."""
    return np.where(rows.row < 0, 0.0, 1.0 if rows.case_weight is None else rows.case_weight)


def _cross_validate(split: Split, fit: Fit, draw: Draw) -> tuple[Array, Array]:
    """Each training row's score from a model that never saw its person, and its chance of being
    selected under the cutoff matched to the rows which that model did see."""
    _, person = split.train.people()
    fold = draw.rng("cutoff folds").permutation(person.max() + 1)[person] % _FOLDS
    score, chance = np.empty((2, len(fold)))
    for at in np.unique(fold):
        held = fold == at
        first, *others = (
            Split(table.train.take(~held), table.train.take(held))
            for table in (split, *split.others)
        )
        model, seen = fit(replace(first, others=tuple(others)), f"cutoff fold {at}"), first.train
        cutoff = matched_cutoff(model.predict(seen).score, seen.favorable, _weights(seen))
        score[held] = model.predict(first.test).score
        chance[held] = cutoff.chance(score[held])
    return score, chance
