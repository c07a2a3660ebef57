"""Fitting a task's classifier: one model for all, or one for each group."""

from collections.abc import Mapping

import numpy as np

from fairbench.core.components import Answers, FitContext, Model, Stage
from fairbench.core.data import Rows
from fairbench.core.draws import Draw, digest
from fairbench.core.naming import metric_names
from fairbench.core.results import Predictions
from fairbench.core.task import Task
from fairbench.metrics.measure import rates_by_group
from fairbench.metrics.rates import Tally


class GroupModels(Model):
    """Each group's own model, and the rows that it was trained on."""

    def __init__(self, models: Mapping[int, Model], train: Rows) -> None:
        self.models = models
        self.train = train
        self.notes = tuple(dict.fromkeys(note for each in models.values() for note in each.notes))
        names = metric_names(train.schema.groups)
        self.history = [
            {
                f"model/{names[group]}/{name}": value
                for group, metrics in zip(models, epoch, strict=True)
                for name, value in metrics.items()
            }
            for epoch in zip(*(model.history for model in models.values()), strict=False)
        ]

    def predict(self, rows: Rows) -> Answers:
        label, score = np.zeros(len(rows), np.intp), np.full(len(rows), np.nan)
        for group, model in self.models.items():
            if (members := rows.group == group).any():
                answers = model.predict(rows.take(members))
                label[members], score[members] = answers.label, answers.score
        return Answers(label, score)


def fit_model(task: Task, train: Rows, test: Rows, draw: Draw, key: str) -> Model:
    """Fit on `train`. The test rows serve the learning curves alone."""
    if not task.design.per_group:
        return _fit_one(task, train, test, draw, key)
    order = draw.rng("per group").permutation(len(train))
    members = {int(group): order[train.group[order] == group] for group in np.unique(train.group)}
    size = min(map(len, members.values()))
    models = {
        group: _fit_one(
            task, train.take(index[:size]), test.take(test.group == group), draw, digest(key, group)
        )
        for group, index in members.items()
    }
    return GroupModels(models, train.take(np.concatenate([i[:size] for i in members.values()])))


def rates_of(model: Model, rows: Rows) -> dict[str, float]:
    """A model's rates on any rows, overall and by group."""
    answers = model.predict(rows)
    predictions = Predictions(
        rows.schema, rows.row, rows.group, rows.y, answers.label.astype(np.intp), answers.score
    )
    return rates_by_group(Tally([predictions])).metrics


def _fit_one(task: Task, train: Rows, test: Rows, draw: Draw, key: str) -> Model:
    def observe(model: Model) -> dict[str, float]:
        return {
            f"{part}/{name}": value
            for part, rows in (("train", train), ("test", test))
            for name, value in rates_of(model, rows).items()
        }

    classifier = task.classifier
    training = next(iter(task.handlers_at(Stage.TRAINING)), None)
    sees_groups = (
        classifier.uses_group or classifier.logs_by_group or (training and training.uses_group)
    )
    rows = train if sees_groups else train.without_groups()
    return classifier.fit(rows, FitContext(draw, key, training, observe))
