"""Multiple imputation: one model for each completed table, answering as one."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from fairbench.core.components import Answers, Handler, Model
from fairbench.core.data import Rows, Split
from fairbench.core.draws import Draw, digest
from fairbench.core.errors import InputError


def handle_each(handler: Handler, split: Split, draw: Draw) -> Split:
    """Fit the handler to each table, and keep every table that it gives."""
    first, *others = (
        Split(each.train, each.transform(table.test), table.metrics, (*table.notes, *each.notes))
        for table in (split, *split.others)
        for handled in [handler.fit(table.train, draw)]
        for each in (handled, *handled.others)
    )
    return replace(first, others=tuple(others))


def fit_each(split: Split, key: str, fit: Callable[[Split, str], Model]) -> Model:
    """`fit` gets a table, and the key of its fit."""
    if not split.others:
        return fit(split, key)
    tables = (split, *split.others)
    models = [fit(table, digest(key, at)) for at, table in enumerate(tables)]
    return _Averaged(models, tables)


class _Averaged(Model):
    def __init__(self, models: Sequence[Model], tables: Sequence[Split]) -> None:
        self._models = models
        self._versions = [each.train for each in tables], [each.test for each in tables]
        self.hardware = models[0].hardware
        note = f"Scores are means over {len(models)} imputed tables, with one model for each."
        self.notes = tuple(dict.fromkeys([note, *(n for each in models for n in each.notes)]))

    def layers(self) -> None:
        raise InputError("An attack needs one model, not one for each imputed table.")

    def predict(self, rows: Rows) -> Answers:
        # Each model answers for its own version of the training and test rows.
        versions = next((v for v in self._versions if v[0] is rows), [rows] * len(self._models))
        answers = [model.predict(x) for model, x in zip(self._models, versions, strict=True)]
        labels, scores = np.array([a.label for a in answers]), np.array([a.score for a in answers])
        score, classes = scores.mean(axis=0), len(rows.schema.classes)
        if classes == 2 and ((labels == (scores > 0.5)) | (scores == 0.5)).all():
            label = (score > 0.5).astype(np.intp)
        else:  # the models have thresholds of their own, so they vote; the first breaks a tie
            votes = np.array([(labels == each).sum(axis=0) for each in range(classes)], float)
            votes[labels[0], np.arange(len(rows))] += 0.5
            label = votes.argmax(axis=0)
        return Answers(label, score, notes=answers[0].notes)
