"""A user's fitted model, asked as it is on the columns that it was fitted on."""

import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairbench.adapters.estimators import GROUP, asks_for, steps_of, uses_group
from fairbench.adapters.lookup import find
from fairbench.audit.attributes import Attribute
from fairbench.audit.columns import places_of
from fairbench.audit.counting import Decisions
from fairbench.audit.selection import answer_by_score, select
from fairbench.audit.subject import Donors, Rule, Subject
from fairbench.audit.table import AuditedTable, hash_of
from fairbench.classifiers import CLASSIFIERS
from fairbench.core.components import Component
from fairbench.core.data import Array
from fairbench.core.draws import global_seed
from fairbench.core.errors import InputError
from fairbench.core.specs import read_spec
from fairbench.core.wording import first_few
from fairbench.datasets.reading.values import find_columns, match_key

_SAVED = (".joblib", ".pkl", ".pickle")
_MADE_UP_NAME = re.compile(r"(Column_|f)?\d+")  # what boosting libraries call an array's columns


@dataclass(frozen=True, eq=False)
class FittedModel:
    estimator: Any
    name: str

    @property
    def unfrozen(self) -> Any:
        """What can be cloned and trained again."""
        is_frozen = type(self.estimator).__name__ == "FrozenEstimator"
        return self.estimator.estimator if is_frozen else self.estimator

    @property
    def column_names(self) -> list[Any] | None:
        """None if it was fitted on an array."""
        model = self.unfrozen
        for part in (model, *steps_of(model)[:1], getattr(model, "estimator_", None)):
            for attribute in ("feature_names_in_", "feature_names_"):
                names = list(getattr(part, attribute, ()))
                if not all(_MADE_UP_NAME.fullmatch(str(name)) for name in names):
                    return names
        return None

    def columns(
        self, features: object, ignore: object, names: list[str], untouched: pd.DataFrame,
        groups: list[str], taken: list[str],
    ) -> list[str]:  # fmt: skip
        """Its columns, among the table's `names`."""
        if (own := self.column_names) is not None:
            used = [names[at] for at in places_of(own, untouched.columns)]
            given = find_columns(features, names, "feature") or used
            if set(given) != set(used) or set(find_columns(ignore, names, "column")) & set(used):
                raise InputError(
                    f"{self.name} is audited on the columns that it was fitted on, so features "
                    f"and ignore cannot change them: {first_few(used, 30)}."
                )
            return used
        left_out = {*taken, *find_columns(ignore, names, "column to ignore")}
        with_groups = [name for name in names if name not in left_out]
        guesses = [[name for name in with_groups if name not in groups], with_groups]
        width = getattr(self.unfrozen, "n_features_in_", None)
        for used in guesses if features is None else [find_columns(features, names, "feature")]:
            if len(used) == width or not width:
                return used
        raise InputError(
            f"{self.name} was fitted on {width} columns without names. List them, in its order, "
            "as features."
        )


def fitted_model(classifier: object) -> tuple[object, FittedModel | None]:
    """The classifier, read from its file if it is one; and the same again, if it is fitted."""
    value, name = classifier, type(classifier).__name__
    if isinstance(classifier, str | os.PathLike) and str(classifier).casefold().endswith(_SAVED):
        classifier = value = _load(Path(classifier).expanduser())
        name = type(value).__name__
    elif isinstance(classifier, str):
        name, settings = read_spec(classifier)
        if settings or ":" not in name:
            return classifier, None
        value = find(name, {}, "classifier", list(CLASSIFIERS)).value
    if (
        isinstance(value, type | Component)
        or not hasattr(value, "predict")
        or not _is_fitted(value)
    ):
        return classifier, None
    model = FittedModel(value, name)
    if name == "FrozenEstimator":
        model = replace(model, name=type(model.unfrozen).__name__)
    return classifier if model.unfrozen is value else model.unfrozen, model


def _load(path: Path) -> Any:
    import joblib

    try:
        return joblib.load(path)
    except Exception as error:  # unpickling runs the model's own code, which may raise anything
        raise InputError(f"Cannot load {path}: {type(error).__name__}: {error}") from error


def _is_fitted(model: Any) -> bool:
    """By scikit-learn's convention. What cannot be trained is taken as it is."""
    if not hasattr(model, "fit"):
        return True
    if steps := steps_of(model):
        return _is_fitted(steps[-1])
    for test in ("__sklearn_is_fitted__", "is_fitted"):
        if callable(getattr(model, test, None)):
            return bool(getattr(model, test)())
    return any(name.endswith("_") and not name.startswith("_") for name in vars(model))


class _Caller:
    """Calls the model in the form that it takes: its own column names, or an array."""

    def __init__(self, model: FittedModel, width: int) -> None:
        self._model, self._names, self._width = model, model.column_names, width
        self._form: int | None = None

    def __call__(self, method: str, frame: pd.DataFrame) -> Array:
        """The columns past the model's own are the group's, for a model that asks for it."""
        x, group = frame.iloc[:, : self._width], frame.iloc[:, self._width :]
        estimator, errors = self._model.estimator, []
        wanted = group.shape[1] and asks_for(self._model.unfrozen, method, GROUP)
        arguments = {GROUP: group.squeeze(axis=1)} if wanted else {}
        for form in range(3) if self._form is None else [self._form]:
            try:
                with global_seed(0), warnings.catch_warnings():
                    # LightGBM makes up names for an array's columns, and then misses them.
                    warnings.filterwarnings("ignore", "X does not have valid feature names")
                    answer = np.asarray(getattr(estimator, method)(self._as(form, x), **arguments))
            except (MemoryError, Warning):
                raise
            except Exception as error:
                errors.append(error)
            else:
                self._form = form
                return answer
        raise InputError(
            f"{self._model.name} cannot answer for this table: {type(errors[0]).__name__}: "
            f"{' '.join(str(errors[0]).split())}"
        ) from errors[0]

    def _as(self, form: int, x: pd.DataFrame) -> Any:
        """A file has no type for categories, which boosting libraries need."""
        if self._names is not None:
            x = x.set_axis(self._names, axis=1)
        elif form == 0 and hasattr(self._model.unfrozen, "n_features_in_"):
            return x.to_numpy()
        text = x.select_dtypes(["str", "object"]).columns
        return x.astype(dict.fromkeys(text, "category")) if form == 2 else x


class Fitted(Subject):
    kind = "fitted"

    def __init__(
        self, model: FittedModel, table: AuditedTable, selected: object, attribute: Attribute
    ) -> None:
        columns = table.model_columns
        self.uses_group = uses_group(model.unfrozen)
        group = attribute.columns if self.uses_group else ()
        self._table, self._columns = table, [*columns, *group]
        self._frame = table.own_columns(self._columns)
        call = _Caller(model, len(columns))
        self._rule, self._favorable, words = _rule(model, call, self._frame, table, selected)
        self._rule = replace(self._rule, columns=tuple(self._columns))
        self._decisions = self._decide(self._frame)
        self.description = f"your fitted {model.name}, as it is (selected: {words})"
        self.identity = hash_of(self.description, [self._decisions.selected, self._decisions.score])
        self.is_probability = self._rule.is_probability
        if table.outcome:
            self.notes = (
                "If the model was trained on these rows, it looks more accurate here than it is.",
            )

    def _decide(self, frame: pd.DataFrame) -> Decisions:
        label, score = self._rule.answer(frame)
        return Decisions(np.isin(label, self._favorable), score)

    @property
    def decisions(self) -> Decisions:
        return self._decisions

    def ask(self, rows: Array, donors: Donors) -> Decisions:
        assert self._table.features
        taken = {self._table.features.columns[at].name: each for at, each in donors.items()}
        columns = {
            at: self._frame.iloc[:, at].iloc[taken.get(name, rows)].reset_index(drop=True)
            for at, name in enumerate(self._columns)
        }
        return self._decide(pd.DataFrame(columns).set_axis(self._frame.columns, axis=1))

    def rule(self) -> Rule:
        return self._rule


def _rule(
    model: FittedModel, call: _Caller, frame: pd.DataFrame, table: AuditedTable, selected: object
) -> tuple[Rule, Sequence[int], str]:
    """With the places of its favorable answers, and those in words."""
    columns, estimator = tuple(frame.columns), model.estimator
    answers = pd.Series(_one_each(call, "predict", frame), name="answer")
    classes = np.ravel(getattr(estimator, "classes_", ())).tolist()
    possible = pd.Series(classes, name="answer") if classes else answers
    if selected is None:
        selected = _favorable_answers(model, possible, table)
    selection = select(possible, selected)
    if selection.cut and not classes:  # it answers with scores
        by_score = partial(answer_by_score, selection.cut, selection.is_probability)

        def cut(frame: pd.DataFrame) -> tuple[Array, Array]:
            return by_score(pd.DataFrame({"answer": _one_each(call, "predict", frame)}))

        return Rule(columns, (False, True), cut, selection.is_probability), [1], selection.words

    is_good = dict(zip(possible.tolist(), selection.decisions.selected.tolist(), strict=True))
    labels = tuple(sorted(is_good, key=is_good.__getitem__))
    signs = np.array([is_good[each] for each in classes], float)
    is_probability = bool(classes) and hasattr(estimator, "predict_proba")

    def answer(frame: pd.DataFrame) -> tuple[Array, Array | None]:
        codes, given = pd.factorize(_one_each(call, "predict", frame))
        place = {match_key(label): at for at, label in enumerate(labels)}
        label = np.array([*(place.get(match_key(each), -1) for each in given), -1])[codes]
        if (label < 0).any():
            raise InputError(f"{model.name}.predict must give each row one of its classes.")
        if is_probability:
            return label, (call("predict_proba", frame) @ signs).astype(float)
        if len(classes) == 2 and hasattr(estimator, "decision_function"):
            return label, _one_each(call, "decision_function", frame) * np.diff(signs)
        return label, None

    favorable = [at for at, label in enumerate(labels) if is_good[label]]
    return Rule(columns, labels, answer, is_probability), favorable, selection.words


def _one_each(call: _Caller, method: str, frame: pd.DataFrame) -> Array:
    if (answers := call(method, frame)).size != len(frame):
        raise InputError(f"The model's {method} must give one answer for each row.")
    return answers.ravel()


def _favorable_answers(model: FittedModel, possible: pd.Series, table: AuditedTable) -> object:
    """Those of the target, if the model answers in its words. Any guess could reverse the audit."""
    outcome, answers = table.outcome, possible.unique()
    if outcome:
        own = {match_key(each) for each in table.own_columns([outcome.column]).squeeze().unique()}
        if {match_key(each) for each in answers} <= own:
            return table.source.choices()["favorable"]
    shown = first_few(sorted(map(str, answers[:1000])), 5)
    raise InputError(
        f"Say with selected which of {model.name}'s answers is the favorable one. It gives {shown}."
    )
