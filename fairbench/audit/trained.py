"""A pipeline that the audit trains. Everyone is scored by a fit that has not seen them."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from fairbench.audit.attributes import Attribute
from fairbench.audit.counting import Decisions
from fairbench.audit.pipeline import NewRows, Pipeline, as_on_a_worker
from fairbench.audit.subject import Donors, Rule, Subject
from fairbench.audit.table import AuditedTable
from fairbench.audit.training_data import FOLDS, folds_of, labelled_sample, training_data
from fairbench.audit.words import joined, repair_title
from fairbench.core.components import Answers, hold_out
from fairbench.core.data import Array, Rows, Split
from fairbench.core.draws import Draw, digest
from fairbench.core.errors import InputError, RunError
from fairbench.core.source import with_source
from fairbench.core.task import Task
from fairbench.engine.plan import Plan

_FEWEST_PEOPLE = 4 * FOLDS
_NO_HALVES = "No model could be fitted on half of the rows, so intervals omit the luck of training."


class Trained(Subject):
    is_probability = True

    def __init__(self, task: Task, table: AuditedTable, attribute: Attribute) -> None:
        if (people := table.cases.people()) < _FEWEST_PEOPLE:
            raise InputError(f"Training a model needs {_FEWEST_PEOPLE} people, not {people}.")
        self._task, self._table = task, table
        rows = labelled_sample(table.cases)
        self._training = training_data(table, rows, attribute, task.classifier)
        data = self._training.data
        (run,) = Plan(task.study, {}, data={task.dataset: data}).add([task])
        if run.skip:
            raise InputError(f"This pipeline cannot run: {run.skip}.")
        self._rows = with_source(Split(data.rows, data.rows), data).train
        self._fold = folds_of(data.rows.person, len(rows), task.design.seed)
        self.kind = "trained" if task.classifier.own_code else "stand_in"
        self.uses_group = task.uses_group or task.reference.uses_group
        self.description, self.identity = _describe(task, data.rows, attribute), run.key

    def _fit(self, rows: Rows, draw: Draw, name: str) -> Pipeline:
        return Pipeline(self._task, rows, draw, digest(self.identity, draw, name))

    @cached_property
    def _pipelines(self) -> list[Pipeline]:
        rows, draws = self._rows, self._task.design.draws()
        return [self._fit(rows.take(self._fold != draw.repeat), draw, "fold") for draw in draws]

    @cached_property
    def decisions(self) -> Decisions:
        try:
            with as_on_a_worker():
                decisions = self._answer(self._rows, self._fold)
        except InputError:
            raise
        except Exception as error:
            raise RunError(
                f"The audited pipeline failed: {type(error).__name__}: {error} It was given the "
                f"columns {joined(self._table.inputs, most=30)}; features can name others."
            ) from error
        self.notes = tuple(dict.fromkeys(note for each in self._pipelines for note in each.notes))
        if not self._task.classifier.accepts_weights and self._rows.case_weight is not None:
            self.notes += ("The model takes no weights in training. Its rates are weighted.",)
        with suppress(Exception), as_on_a_worker():  # a half may lack what the whole can fit
            return replace(decisions, halves=self._halves())
        self.notes += (_NO_HALVES,)
        return decisions

    def _halves(self) -> list[Decisions]:
        found = []
        for draw in self._task.design.draws():
            cut = hold_out(self._rows.without_groups(), 0.5, draw.rng("halves"))
            first = np.isin(self._rows.row, cut.train.row)
            for which, half in enumerate((first, ~first)):
                own = Draw(draw.integer(f"half {which}"), draw.repeat)
                pipeline = self._fit(self._rows.take(half), own, "half")
                found.append(self._decided(pipeline.answer(self._rows)))
        return found

    def _decided(self, answers: Answers) -> Decisions:
        return Decisions(np.isin(answers.label, self._rows.schema.favorable), answers.score)

    def _answer(self, rows: Rows, fold: Array) -> Decisions:
        selected, score = np.zeros(len(rows), bool), np.zeros(len(rows))
        for at in np.unique(fold):
            part = self._decided(self._pipelines[at].answer(rows.take(fold == at)))
            selected[fold == at], score[fold == at] = part.selected, part.score
        return Decisions(selected, score)

    def ask(self, rows: Array, donors: Donors) -> Decisions:
        asked = self._rows.take(rows)
        for column, donor in donors.items():
            asked.x[:, column] = self._rows.x[donor, column]
        with as_on_a_worker():
            return self._answer(asked, self._fold[rows])

    def rule(self) -> Rule:
        """Fitted on all the rows."""
        task, table, labels = self._task, self._table, self._training.data.labels
        assert labels
        with as_on_a_worker():
            pipeline = self._fit(self._rows, task.design.draws()[0], "all")
        answer = NewRows(pipeline, self._training, table.source, table.inputs, self.uses_group)
        return Rule(answer.columns, labels, answer, is_probability=True)


def _describe(task: Task, rows: Rows, attribute: Attribute) -> str:
    label, cutoff = task.classifier.label, task.design.cutoff
    steps = [repair_title(task.design.reference)] if rows.has_missing else []
    steps += [f"with {handler.label}" for handler in task.handlers]
    if task.design.per_group:
        steps.append("one for each group")
    if cutoff and task.classifier.accepts_cutoff:
        matched = cutoff == "base_rate"
        steps.append(
            "selecting as many as the base rate" if matched else f"with a cutoff of {cutoff}"
        )
    if task.uses_group:
        steps.append(f"using {attribute.name}")
    if task.classifier.own_code:
        return ", ".join([f"your {label}, trained anew on this table", *steps])
    return f"a stand-in that fairbench trained, not your own model ({', '.join([label, *steps])})"
