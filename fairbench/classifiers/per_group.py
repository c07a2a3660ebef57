"""One model for each group, answering as one."""

from collections.abc import Mapping

import numpy as np

from fairbench.core.components import Answers, Model
from fairbench.core.data import Rows
from fairbench.core.naming import metric_names


class GroupModels(Model):
    """Each group's own model, and the rows that it was trained on."""

    def __init__(self, models: Mapping[int, Model], train: Rows) -> None:
        self.models = models
        self.train = train
        self.hardware = next(iter(models.values())).hardware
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
