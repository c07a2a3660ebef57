"""A pipeline from the audit's options, and one fit of it that can be asked about any rows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairbench.audit.study import AuditStudy
from fairbench.audit.training_data import Folds, TrainingData
from fairbench.core.components import Answers, Model, Stage
from fairbench.core.data import Array, Data, Rows, Split
from fairbench.core.draws import Draw, digest
from fairbench.core.errors import InputError
from fairbench.core.estimators import usual_settings
from fairbench.core.interrupts import interrupt_survives
from fairbench.core.source import Source
from fairbench.core.specs import split
from fairbench.core.task import Task
from fairbench.datasets.reading.features import code_like
from fairbench.datasets.reading.numbers import with_numbers, without_marks
from fairbench.datasets.tabular import Tabular
from fairbench.engine.cutoff import find_cutoff
from fairbench.engine.fitting import fit_model
from fairbench.engine.grid import expand
from fairbench.handlers import HANDLERS
from fairbench.tracking.autolog import without_autolog

_FIRST_NEW_ROW = 2**40  # past the number of any row that was trained on


def pipeline_task(source: Tabular, options: Mapping[str, Any]) -> Task:
    """From `classifier`, `handler`, and the parameters of the classifier and the design."""
    options = {name: value for name, value in options.items() if value is not None}
    handler = options.pop("handler", "")
    task, *others = expand(AuditStudy(), {"dataset": source, "classifier": "logistic", **options})
    if others:
        raise InputError("An audit takes one value for each option.")
    if not isinstance(handler, str):
        raise InputError(
            "handler must be a name. Put your own imputer in the classifier's pipeline."
        )
    classifier, design = task.classifier, task.design
    names = split(handler, "+")
    if not names or HANDLERS.get(names[0]).stage is not Stage.REPAIR:
        names.insert(0, "native" if classifier.accepts_missing else "mean")
    repair, *steps = map(HANDLERS.get, names)
    if repair.name == "native" and not classifier.accepts_missing:
        raise InputError(f"native leaves blanks, which {classifier.label} cannot take.")
    if any(step.stage is Stage.REPAIR for step in steps):
        raise InputError("handler takes one repair of blanks, which comes first: knn+reweighing.")
    if "cutoff" not in options and classifier.accepts_cutoff and not classifier.own_code:
        design = replace(design, cutoff="base_rate")
    design = replace(design, reference=names[0] if repair.own_code else names[0].casefold())
    dataset = Folds(source, design.seed)
    return replace(task, dataset=dataset, handlers=tuple(steps), design=design, reference=repair)


@contextmanager
def as_on_a_worker() -> Iterator[None]:
    """So that a fit here gives the same answers as the same task does there."""
    import sklearn  # noqa: F401  (loads the libraries whose threads are to be limited)
    from threadpoolctl import threadpool_limits

    with without_autolog(), usual_settings(), threadpool_limits(1), interrupt_survives():
        yield


class Pipeline:
    """A task's handlers, classifier and cutoff, fitted on some rows."""

    def __init__(self, task: Task, train: Rows, draw: Draw, key: str) -> None:
        self._draw, self._transforms = draw, []
        notes: list[str] = []
        for handler in (task.reference, *task.handlers_at(Stage.PREPARE)):
            handled = handler.fit(train, draw)
            train = handled.train
            self._transforms.append(handled.transform)
            notes += handled.notes

        def fit(tables: Split, name: str) -> Model:
            return fit_model(task, tables.train, tables.test, draw, digest(key, name))

        tables = Split(train, train)
        self._model = fit(tables, "")
        self._cutoff = find_cutoff(task, tables, self._model, fit, draw)
        self.notes = (*notes, *self._model.notes)

    def answer(self, rows: Rows) -> Answers:
        source = rows.schema.source
        for transform in self._transforms:
            rows = transform(rows)
        if source and source.is_new:
            rows = replace(rows, schema=replace(rows.schema, source=source))
        answers = self._model.predict(rows)
        return self._cutoff.apply(answers, rows, self._draw) if self._cutoff else answers


class NewRows:
    """Answers for a data frame, which it reads as the audited table was read."""

    def __init__(
        self, pipeline: Pipeline, training: TrainingData, source: Tabular, inputs: list[str],
        uses_group: bool,
    ) -> None:  # fmt: skip
        self._pipeline, self._inputs = pipeline, inputs
        self._schema, self._positions = training.data.rows.schema, training.data.positions
        self._attribute = training.attribute if uses_group else None
        self._group_of = training.group_of
        self._decimal, self._marks = (
            getattr(source, n, None) for n in ("decimal", "missing_marks")
        )
        group_columns = training.attribute.columns if uses_group else ()
        self.columns = tuple(dict.fromkeys([*inputs, *group_columns]))

    def __call__(self, frame: pd.DataFrame) -> tuple[Array, Array]:
        row = _FIRST_NEW_ROW + np.arange(len(frame))
        frame = frame.set_axis(self.columns, axis=1).set_axis(row)
        tidy = with_numbers(frame, self._decimal, ".")
        if self._marks is not None:
            tidy = without_marks(tidy, self._marks)
        columns, nothing = self._schema.columns, np.zeros(len(frame), np.intp)
        group = self._group_of[self._attribute.codes_of(tidy)] if self._attribute else nothing
        x = code_like(tidy[[column.name for column in columns]], columns)
        rows = Rows(x, nothing, group, row, self._schema)
        data = Data(rows, table=frame[self._inputs], positions=self._positions)
        schema = replace(self._schema, source=Source(data, is_new=True))
        with usual_settings():
            answers = self._pipeline.answer(replace(rows, schema=schema))
        return answers.label, answers.score
