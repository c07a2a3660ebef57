"""The one path of every task: split, disparity, handlers, fit, attack, answers."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from fairbench.core.components import Answers, Handler, Model, Stage, hold_out
from fairbench.core.data import PER_ROW, Data, Rows, Split
from fairbench.core.draws import Draw, digest
from fairbench.core.errors import InputError
from fairbench.core.estimators import usual_settings
from fairbench.core.hardware import processor
from fairbench.core.keys import stage_keys
from fairbench.core.ranking import select_top
from fairbench.core.results import Predictions
from fairbench.core.source import with_source
from fairbench.core.study import Fitted
from fairbench.core.task import Task
from fairbench.engine.cutoff import find_cutoff
from fairbench.engine.failures import Failure
from fairbench.engine.fitting import fit_model
from fairbench.engine.imputations import fit_each, handle_each
from fairbench.metrics.individual import Neighborhoods, comparable
from fairbench.tracking.autolog import without_autolog

T = TypeVar("T")
# They are small, slow to find, and the same for all batches of a repeat.
_NEIGHBORHOODS: dict[tuple[str, int, Draw], Neighborhoods] = {}
_MOST_NEIGHBORHOODS = 100
_LEFT_OUT = 0.2  # of fixed training rows, in each repeat of a network
_NO_HALVES = (
    "No model could be fitted on half of the training rows, so the intervals allow for those rows "
    "only as far as the repeats differ."
)


@without_autolog()
@usual_settings()
def run_repeat(
    tasks: Sequence[Task], data: Data, data_hash: str, draw: Draw
) -> list[Predictions | Failure]:
    """One repeat of tasks on one data set. A stage that several of them share runs once."""
    stages = _Stages(data, data_hash, draw)
    halves = [_Half(stages, which) for which in (0, 1)]
    outcomes: list[Predictions | Failure] = []

    def clock() -> float:
        return time.perf_counter() + sum(each.seconds_saved for each in (stages, *halves))

    for task in tasks:
        started = clock()
        try:
            predictions = stages.predict(task)
        except Exception as error:
            outcomes.append(replace(Failure.of(error), seconds=clock() - started))
            continue
        if draw.repeat < task.pairs:
            try:
                predictions = replace(predictions, halves=[half.predict(task) for half in halves])
            except Exception:  # such as a group with one label in one half; the task itself stands
                predictions = replace(predictions, notes=(*predictions.notes, _NO_HALVES))
        outcomes.append(replace(predictions, seconds=clock() - started))
    return outcomes


class _Stages:
    def __init__(self, data: Data, data_hash: str, draw: Draw) -> None:
        self.data = data
        self.data_hash = data_hash
        self.draw = draw
        self.seconds_saved = 0.0  # by sharing stages
        self._latest: dict[str, tuple[str, Any, float]] = {}

    def _shared(self, stage: str, key: str, compute: Callable[[], T]) -> T:
        """Tasks that share a stage come one after another, so only the latest is kept."""
        if stage in self._latest and self._latest[stage][0] == key:
            self.seconds_saved += self._latest[stage][2]
        else:
            self._latest.pop(stage, None)
            started = time.perf_counter()
            self._latest[stage] = key, compute(), time.perf_counter() - started
        result: T = self._latest[stage][1]
        return result

    def _fit_and_answer(self, task: Task) -> tuple[Fitted, Predictions]:
        draw, keys = self.draw, stage_keys(task, self.data_hash)
        split = self._shared("split", keys.split, lambda: with_source(self._split(task), self.data))
        original = self._shared("original", keys.original, lambda: self._complete(split, task))
        disturbed = self._shared("disturbed", keys.disturbed, lambda: self._disturb(original, task))
        handled, chain = disturbed, task.handlers_at(Stage.REPAIR, Stage.PREPARE)
        for link, (handler, key) in enumerate(zip(chain, keys.handled, strict=True)):
            handled = self._shared(f"handler {link}", key, partial(self._handle, handler, handled))

        fit_key = digest(keys.fit, draw.seed, draw.repeat)

        def fit(table: Split, key: str) -> Model:
            return fit_model(task, table.train, table.test, draw, key)

        model = self._shared("model", fit_key, lambda: fit_each(handled, fit_key, fit))
        test = handled.test
        answers = self._shared("answers", fit_key, lambda: model.predict(test))

        def refit(tables: Split, name: str) -> Model:
            return fit_each(tables, digest(fit_key, name), fit)

        if cutoff := find_cutoff(task, handled, model, refit, draw):
            answers = cutoff.apply(answers, test, draw)
        near = self._near(task, original, keys.original)
        predictions = self._decide(task, test, answers, near)
        if attack := task.attack:
            attacked = self._shared("attack", keys.attack, lambda: attack.run(model, test, draw))
            predictions = replace(self._decide(task, test, attacked, near), clean=predictions)

        fitted = Fitted(
            task, draw, split, original, disturbed, handled, model,
            refit=lambda rows, name: fit_model(task, rows, test, draw, digest(fit_key, name)),
        )  # fmt: skip
        return fitted, predictions

    def predict(self, task: Task) -> Predictions:
        fitted, predictions = self._fit_and_answer(task)
        handled, model = fitted.handled, fitted.model
        notes = [*self.data.notes, *handled.notes, *model.notes, *predictions.notes]
        if handled.test.case_weight is not None and not task.classifier.accepts_weights:
            notes.append(
                f"{task.classifier.label} takes no weights, so it was trained without them. Its "
                "rates are weighted."
            )
        if task.design.cutoff and not task.classifier.accepts_cutoff:
            notes.append(f"{task.classifier.label} takes no cutoff, so its own labels stand.")
        return replace(
            predictions,
            metrics={**handled.metrics, **predictions.metrics, **task.study.probe(fitted)},
            probed=task.study.probe_rows(fitted),
            history=model.history,
            hardware={"device": processor(), "precision": "float64", **model.hardware},
            notes=tuple(notes),
        )

    def _split(self, task: Task) -> Split:
        design = task.design
        draw = self.draw if design.split_seed is None else Draw(design.split_seed, 0)
        split = task.dataset.split(self.data, design.test_share, draw)
        if share := design.validation_share:
            cut = hold_out(split.train, share, self.draw.rng("validation"))
            return replace(split, train=cut.train, test=cut.test)
        if task.varies_training and self._is_fixed(task):
            sample = hold_out(split.train, _LEFT_OUT, self.draw.rng("training sample")).train
            note = f"Each repeat leaves out another {_LEFT_OUT:.0%} of the fixed training rows."
            return replace(split, train=sample, notes=(*split.notes, note))
        return split

    def _is_fixed(self, task: Task) -> bool:
        """Whether all repeats have the same test rows, which are then never trained on."""
        return self.data.is_test is not None or task.design.split_seed is not None

    def _complete(self, split: Split, task: Task) -> Split:
        if task.first_repair is None or not (split.train.has_missing or split.test.has_missing):
            return split
        repaired = self._handle(task.first_repair, split)
        note = f"The data's own missing values were repaired first, with {task.design.reference}."
        return replace(repaired, notes=(*repaired.notes, note), others=())

    def _disturb(self, split: Split, task: Task) -> Split:
        if task.disparity is None:
            return split
        return with_source(task.disparity.apply(split, self.draw), self.data)

    def _handle(self, handler: Handler, split: Split) -> Split:
        return handle_each(handler, split, self.draw)

    def _near(self, task: Task, original: Split, rows_key: str) -> Neighborhoods | None:
        if not (neighbors := task.design.consistency_neighbors):
            return None
        if (key := (rows_key, neighbors, self.draw)) not in _NEIGHBORHOODS:
            if len(_NEIGHBORHOODS) == _MOST_NEIGHBORHOODS:
                del _NEIGHBORHOODS[next(iter(_NEIGHBORHOODS))]
            rng = self.draw.rng("consistency")
            _NEIGHBORHOODS[key] = Neighborhoods(comparable(original.test), neighbors, rng)
        return _NEIGHBORHOODS[key]

    def _decide(
        self, task: Task, test: Rows, answers: Answers, near: Neighborhoods | None
    ) -> Predictions:
        label, score = np.asarray(answers.label, np.intp), np.asarray(answers.score, float)
        if not np.isfinite(score).all():
            raise InputError(f"{task.classifier.label} gave scores that are not finite.")
        if task.design.budget is not None:
            top = select_top(score, test.row, task.design.budget, self.draw, test.case_weight)
            label = top.astype(np.intp)
        metrics: Mapping[str, float] = answers.metrics
        if near:
            selected = np.isin(label, test.schema.favorable)
            metrics = {**metrics, "consistency": near.consistency(selected, test.case_weight)}
        return Predictions.of(
            test, label, score, columns=answers.columns, metrics=metrics, notes=answers.notes
        )


class _Half(_Stages):
    """The same stages on half of the rows that repeats train on, answering for all rows."""

    def __init__(self, whole: _Stages, which: int) -> None:
        draw = Draw(whole.draw.integer(f"half {which}"), whole.draw.repeat)
        super().__init__(whole.data, whole.data_hash, draw)
        self._whole, self._which = whole, which

    def predict(self, task: Task) -> Predictions:
        fitted, predictions = self._fit_and_answer(task)
        trained = np.isin(predictions.row, fitted.loaded.train.row)
        clean = predictions.clean and replace(predictions.clean, trained=trained)
        return replace(predictions, trained=trained, clean=clean)

    def _split(self, task: Task) -> Split:
        split = self._whole._split(task)
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(split.train, name), getattr(split.test, name)])
            for name in PER_ROW
            if getattr(split.test, name) is not None
        }
        everyone = replace(split.test, **arrays)
        trained_on = split.train if self._is_fixed(task) else everyone
        cut = hold_out(trained_on, 0.5, self._whole.draw.rng("halves"))
        return Split((cut.train, cut.test)[self._which], everyone)

    def _near(self, task: Task, original: Split, rows_key: str) -> None:
        return None
