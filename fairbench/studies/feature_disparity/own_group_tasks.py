"""The tasks of the diagnosis: each candidate classifier, cross-validated within each group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairbench.classifiers import CLASSIFIERS
from fairbench.core.components import Dataset, Handled, Handler, Resplit, Stage
from fairbench.core.data import Array, Data, Rows, Split
from fairbench.core.draws import Draw
from fairbench.core.results import Measures, Predictions
from fairbench.core.study import Study
from fairbench.core.task import Design, Task
from fairbench.handlers.simple import Indicator, Mean
from fairbench.studies.feature_disparity.diagnosis import label_counts, stratified_folds
from fairbench.studies.feature_disparity.fold_auc import count_table, effective_weights, placements

CANDIDATES = ("logistic", "nb", "boosting")
FOLDS = 5
_MOST_ROWS = 10_000  # of each group, to train on
_MOST_TEST_ROWS = 20_000  # of each group, in each fold
_FEW_ROWS, _ROUNDS = 500, 3  # with few rows the luck of the folds matters, so they are redrawn


@dataclass(frozen=True)
class StratifiedFolds(Resplit):
    """Favorable against not. Repeats are folds within each group and label, round after round."""

    seed: int

    def identity(self) -> dict[str, Any]:
        """The folds depend on the loaded rows alone, and every key holds the hash of those."""
        return {"component": "stratified folds", "version": self.version, "seed": self.seed}

    def split(self, data: Data, test_share: float, draw: Draw) -> Split:
        schema = replace(data.rows.schema, classes=("unfavorable", "favorable"), favorable=(1,))
        rows = replace(data.rows, y=data.rows.favorable.astype(np.intp), schema=schema)
        round_, fold = divmod(draw.repeat, FOLDS)
        seed = Draw(self.seed, round_).integer("folds")
        held = stratified_folds(_cells(rows), FOLDS, seed, rows.person) == fold
        test = rows.take(held)
        sizes = _at_most(_MOST_TEST_ROWS, label_counts(test))
        return Split(rows.take(~held), _sample(test, sizes, draw.rng("test rows")))


@dataclass(frozen=True)
class OwnGroup(Handler):
    """Train on one side's rows alone, with their blanks filled and marked."""

    name = "own group"
    stage = Stage.REPAIR

    side: str
    matched: bool  # as many rows of each label as the other side can have too

    @property
    def label(self) -> str:
        return f"matched_{self.side}_rows" if self.matched else f"{self.side}_rows"

    @property
    def uses_group(self) -> bool:
        return True

    def sizes(self, counts: Array) -> Array:
        """The rows to train on, laid out like `label_counts`."""
        own = 0 if self.side == "privileged" else 1
        sizes = np.zeros_like(counts)
        sizes[own] = _at_most(_MOST_ROWS, counts.min(axis=0) if self.matched else counts[own])
        return sizes

    def fit(self, train: Rows, draw: Draw) -> Handled:
        rows = _sample(train, self.sizes(label_counts(train)), draw.rng("own group"))
        return Indicator().fit(rows, draw)


@dataclass(frozen=True)
class Diagnosis(Study):
    """Keeps of each fold the sums from which accuracy, AUC and their variances follow."""

    name = "diagnosis"

    def needs_intervals(self, task: Task) -> bool:
        return False

    def measure(
        self, task: Task, repeats: Sequence[Predictions], control: Sequence[Predictions] | None
    ) -> Measures:
        (handler,) = task.handlers
        assert isinstance(handler, OwnGroup)
        folds = []
        for each in repeats:
            own = each.take(each.privileged == (handler.side == "privileged"))
            one_fold = np.zeros_like(own.y_true)
            level = np.unique(own.score, return_inverse=True)[1]
            weight = effective_weights(own.y_true, own.person, own.case_weight)
            table = count_table(one_fold, own.y_true, level, level.max() + 1, weight)
            area, squares = placements(table[0])
            answers = count_table(one_fold, own.y_true, own.y_pred == own.y_true, 2, weight)[0]
            folds.append(
                {"answers": answers.tolist(), "auc": float(area), "squares": squares.tolist()}
            )
        return Measures(details={"folds": folds})


def training_rows(side: str, counts: Array) -> tuple[OwnGroup, OwnGroup]:
    """All of a side's rows, and the matched ones. For the smaller side they are often the same."""
    whole, matched = OwnGroup(side, matched=False), OwnGroup(side, matched=True)
    return whole, whole if np.array_equal(whole.sizes(counts), matched.sizes(counts)) else matched


def own_group_tasks(dataset: Dataset, rows: Rows, seed: int) -> list[Task]:
    counts, folds, tasks = label_counts(rows), StratifiedFolds(dataset, seed), []
    for side in ("privileged", "unprivileged"):
        for handler in dict.fromkeys(training_rows(side, counts)):
            rounds = _ROUNDS if handler.sizes(counts).sum() < _FEW_ROWS else 1
            design = Design(repeats=rounds * FOLDS, seed=seed, consistency_neighbors=0)
            tasks += [
                Task(
                    Diagnosis(),
                    folds,
                    None,
                    (handler,),
                    CLASSIFIERS.get(name),
                    None,
                    design,
                    Mean(),
                )
                for name in CANDIDATES
            ]
    return tasks


def _cells(rows: Rows) -> Array:
    return 2 * ~rows.privileged + rows.y


def _at_most(limit: int, counts: Array) -> Array:
    """Each side's counts, scaled down to `limit` in all. A label keeps at least one row."""
    shares = np.minimum(1, limit / counts.sum(axis=-1, keepdims=True))
    return np.maximum(np.rint(counts * shares), 1).astype(int)


def _sample(rows: Rows, sizes: Array, rng: np.random.Generator) -> Rows:
    cells = _cells(rows)
    picked = [
        np.flatnonzero(cells == at)[rows.take(cells == at).shuffled(rng)[:size]]
        for at, size in enumerate(sizes.flat)
    ]
    return rows.take(np.sort(np.concatenate(picked)))
