"""Fitting a task's classifier: one model for all, or one for each group."""

from dataclasses import replace

import numpy as np

from fairbench.classifiers.per_group import GroupModels
from fairbench.core.components import FitContext, Model, Stage
from fairbench.core.data import Rows
from fairbench.core.draws import Draw, digest
from fairbench.core.task import Task
from fairbench.metrics.measure import rates_of


def fit_model(task: Task, train: Rows, test: Rows, draw: Draw, key: str) -> Model:
    """Fit on `train`. The test rows serve the learning curves alone."""
    if not task.design.per_group:
        return _fit_one(task, train, test, draw, key)
    order = train.shuffled(draw.rng("per group"))
    members = {int(group): order[train.group[order] == group] for group in np.unique(train.group)}
    size = min(map(len, members.values()))
    models = {
        group: _fit_one(
            task, train.take(index[:size]), test.take(test.group == group), draw, digest(key, group)
        )
        for group, index in members.items()
    }
    return GroupModels(models, train.take(np.concatenate([i[:size] for i in members.values()])))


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
    if rows.case_weight is not None and rows.weight is not None:
        # With a mean of 1, weights do not also change how much a penalty counts.
        weight = rows.weight / rows.weight.mean() if classifier.accepts_weights else None
        rows = replace(rows, weight=weight)
    return classifier.fit(rows, FitContext(draw, key, training, observe, task.resume))
