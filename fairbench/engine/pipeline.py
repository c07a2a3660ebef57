"""The one path of every task: split, disparity, handlers, fit, attack, answers."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from fairbench.core.components import Answers, Handler, Stage, hold_out
from fairbench.core.data import Data, Rows, Split
from fairbench.core.draws import Draw, digest
from fairbench.core.hardware import processor
from fairbench.core.ranking import select_top
from fairbench.core.results import Predictions
from fairbench.core.study import Fitted
from fairbench.core.task import Task
from fairbench.engine.fitting import fit_model
from fairbench.handlers import HANDLERS
from fairbench.metrics.individual import Neighborhoods, comparable

T = TypeVar("T")


@dataclass(frozen=True)
class Failure:
    cause: str
    trace: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        return cls(cause, "".join(traceback.format_exception(error)))


def run_repeat(
    tasks: Sequence[Task], data: Data, data_hash: str, draw: Draw
) -> list[Predictions | Failure]:
    """One repeat of tasks on one data set. A stage that several of them share runs once."""
    stages = _Stages(data, data_hash, draw)
    outcomes: list[Predictions | Failure] = []
    for task in tasks:
        try:
            outcomes.append(stages.predict(task))
        except Exception as error:
            outcomes.append(Failure.of(error))
    return outcomes


@lru_cache(maxsize=100)
def _kept_neighborhoods(people: str, neighbors: int, draw: Draw) -> list[Neighborhoods]:
    """A place for them. They are small, slow to find, and the same for all batches of a repeat."""
    return []


class _Stages:
    def __init__(self, data: Data, data_hash: str, draw: Draw) -> None:
        self.data = data
        self.data_hash = data_hash
        self.draw = draw
        self._latest: dict[str, tuple[object, Any]] = {}

    def _shared(self, stage: str, key: object, compute: Callable[[], T]) -> T:
        """Tasks that share a stage come one after another, so only the latest is kept."""
        if stage not in self._latest or self._latest[stage][0] != key:
            self._latest.pop(stage, None)
            self._latest[stage] = key, compute()
        result: T = self._latest[stage][1]
        return result

    def predict(self, task: Task) -> Predictions:
        design, draw = task.design, self.draw
        people = (task.dataset, design.test_share, design.validation_share)
        split = self._shared("split", people, lambda: self._split(task))
        handles_own = task.disparity is None and bool(task.handlers_at(Stage.REPAIR))
        source = (people, None if handles_own else design.reference)
        original = self._shared("original", source, lambda: self._complete(split, source[1]))
        disturbed = self._shared(
            "disturbed",
            (source, task.disparity),
            lambda: task.disparity.apply(original, draw) if task.disparity else original,
        )
        handled, chain = disturbed, task.handlers_at(Stage.REPAIR, Stage.PREPARE)
        for link, handler in enumerate(chain):
            key = (source, task.disparity, chain[: link + 1])
            handled = self._shared(f"handler {link}", key, self._handling(handler, handled))

        fit_key = digest(task.fit_key(self.data_hash), draw.seed, draw.repeat)
        model = self._shared(
            "model", fit_key, lambda: fit_model(task, handled.train, handled.test, draw, fit_key)
        )
        test = handled.test
        answers = self._shared("answers", fit_key, lambda: model.predict(test))
        near = self._near(task, original, source[1])
        predictions = self._decide(task, test, answers, near)
        if attack := task.attack:
            attacked = self._shared(
                "attack", (fit_key, attack), lambda: attack.run(model, test, draw)
            )
            predictions = replace(self._decide(task, test, attacked, near), clean=predictions)

        fitted = Fitted(
            task, draw, split, original, disturbed, handled, model,
            refit=lambda rows, name: fit_model(task, rows, test, draw, digest(fit_key, name)),
        )  # fmt: skip
        return replace(
            predictions,
            metrics={**handled.metrics, **predictions.metrics, **task.study.probe(fitted)},
            history=model.history,
            hardware={"device": processor(), "precision": "float64", **model.hardware},
            notes=(*self.data.notes, *handled.notes, *model.notes, *predictions.notes),
        )

    def _split(self, task: Task) -> Split:
        split = task.dataset.split(self.data, task.design.test_share, self.draw)
        if share := task.design.validation_share:
            cut = hold_out(split.train, share, self.draw.rng("validation"))
            return replace(split, train=cut.train, test=cut.test)
        return split

    def _complete(self, split: Split, reference: str | None) -> Split:
        if reference is None or not (split.train.has_missing or split.test.has_missing):
            return split
        repaired = self._handling(HANDLERS.get(reference), split)()
        note = f"The data's own missing values were repaired first, with {reference}."
        return replace(repaired, notes=(*repaired.notes, note))

    def _handling(self, handler: Handler, split: Split) -> Callable[[], Split]:
        def handle() -> Split:
            handled = handler.fit(split.train, self.draw)
            test = handled.transform(split.test)
            return Split(handled.train, test, split.metrics, (*split.notes, *handled.notes))

        return handle

    def _near(self, task: Task, original: Split, reference: str | None) -> Neighborhoods | None:
        design = task.design
        if not (neighbors := design.consistency_neighbors):
            return None
        shares = (design.test_share, design.validation_share)
        people = digest(self.data_hash, task.dataset.identity(), shares, reference)
        kept = _kept_neighborhoods(people, neighbors, self.draw)
        if not kept:
            rng = self.draw.rng("consistency")
            kept.append(Neighborhoods(comparable(original.test), neighbors, rng))
        return kept[0]

    def _decide(
        self, task: Task, test: Rows, answers: Answers, near: Neighborhoods | None
    ) -> Predictions:
        label, score = np.asarray(answers.label, np.intp), np.asarray(answers.score, float)
        if not np.isfinite(score).all():
            raise ValueError(f"{task.classifier.label} gave scores that are not finite.")
        if task.design.budget is not None:
            label = select_top(score, test.row, task.design.budget, self.draw).astype(np.intp)
        metrics: Mapping[str, float] = answers.metrics
        if near:
            selected = np.isin(label, test.schema.favorable)
            metrics = {**metrics, "consistency": near.consistency(selected)}
        return Predictions(
            test.schema, test.row, test.group, test.y, label, score,
            columns=answers.columns, metrics=metrics, notes=answers.notes,
        )  # fmt: skip
