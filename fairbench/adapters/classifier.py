"""Users' own classifiers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fairbench.adapters.estimators import (
    Estimator,
    has_method,
    parts_of,
    steps_of,
    weight_argument,
    wrap_estimator,
)
from fairbench.adapters.libraries import comes_from
from fairbench.adapters.lookup import Found
from fairbench.classifiers.tabular import degenerate_model, softmax
from fairbench.core.components import Answers, Classifier, FitContext, Model
from fairbench.core.data import Array, Rows
from fairbench.core.errors import InputError
from fairbench.core.estimators import convergence_notes

if TYPE_CHECKING:
    from fairbench.adapters.forms import Form, Write

_TRIAL_ROWS = 100


def adapt(found: Found) -> Classifier | None:
    """A classifier from an estimator or a torch module, or the class of one."""
    if _is_torch_module(found.value):
        from fairbench.adapters import torch_module

        return torch_module.adapt(found)
    if hasattr(found.value, "fit") and has_method(found.value, "predict"):
        classifier = wrap_estimator(found, OwnClassifier)
        estimator = classifier.code.value
        kind = getattr(_tags(estimator), "estimator_type", None)
        if kind not in (None, "classifier"):
            raise InputError(f"{classifier.label} is a {kind}, not a classifier.")
        if comes_from(estimator, "aif360.sklearn.postprocessing."):
            raise InputError(
                f"{classifier.label} adjusts the scores of another model. Name both, with "
                "AIF360's PostProcessingMeta(model, postprocessor)."
            )
        return classifier
    if found.import_path:
        raise InputError(
            f"{found.import_path} is no classifier: it needs the methods fit and predict."
        )
    return None


def _is_torch_module(value: object) -> bool:
    """For an object or a class, and without importing torch."""
    kind = value if isinstance(value, type) else type(value)
    return any(
        (base.__module__, base.__name__) == ("torch.nn.modules.module", "Module")
        for base in kind.__mro__
    )


def _tags(estimator: Any) -> Any:
    try:
        return estimator.__sklearn_tags__()
    except AttributeError:  # it, or a step of it, does not inherit from BaseEstimator
        return None


@dataclass(frozen=True)
class OwnClassifier(Estimator, Classifier):
    """The user's scikit-learn classifier."""

    name = "own"
    version = 2

    @property
    def accepts_missing(self) -> bool:  # type: ignore[override]
        estimator = self.code.value
        if any("Imputer" in type(part).__name__ for part in parts_of(estimator)):
            return True
        tags = _tags((steps_of(estimator) or [estimator])[-1])
        return bool(tags and tags.input_tags.allow_nan)

    @property
    def accepts_weights(self) -> bool:  # type: ignore[override]
        with self.running(0):
            return weight_argument(self.code.value) is not None

    @property
    def accepts_many_classes(self) -> bool:  # type: ignore[override]
        tags = getattr(_tags(self.code.value), "classifier_tags", None)
        return not self._constrains_labels and (tags is None or tags.multi_class)

    @property
    def accepts_cutoff(self) -> bool:
        scores = (has_method(self.code.value, n) for n in ("predict_proba", "decision_function"))
        return any(scores) and not self._constrains_labels

    @property
    def _constrains_labels(self) -> bool:
        modules = "fairlearn.reductions", "fairlearn.postprocessing", "aif360.sklearn.postproc"
        return any(comes_from(part, *modules) for part in parts_of(self.code.value))

    def fit(self, train: Rows, context: FitContext) -> Model:
        from fairbench.adapters.forms import first_that_works, forms_for, own_labels

        if model := degenerate_model(train):
            return model
        seed = context.draw.integer("classifier")
        own, codes = own_labels(train), tuple(range(len(train.schema.classes)))
        # Labels that are 0 and 1 already are never swapped, since settings may name them.
        attempts = (
            partial(self._fit, train, form, write, labels, seed)
            for labels in ([own] if set(own) == set(codes) else [own, codes])
            for form, write in forms_for(self.code.value, train)
        )
        return first_that_works(attempts, self.label)

    def _fit(
        self, train: Rows, form: Form, write: Write, labels: tuple[Any, ...], seed: int
    ) -> Model:
        from fairbench.adapters.calling import call
        from fairbench.adapters.forms import Matrix, own_labels, write_labels

        estimator, x = self.fresh(seed), write(train)
        y, favorable = write_labels(train, labels, x), labels[train.schema.favorable[0]]
        with self.running(seed), convergence_notes(self.label) as notes:
            call(estimator, "fit", train, x, y, favorable=favorable)
        model = _OwnModel(self, estimator, write, labels, np.unique(train.y), seed)
        model.predict(train.take(slice(_TRIAL_ROWS)))
        if isinstance(form, Matrix):
            notes.append(
                f"{self.label} cannot take the table as it is, so it got numbers and one-hot "
                "categories."
            )
        if labels != own_labels(train):
            binary = ", with 1 for the favorable one" if len(labels) == 2 else ""
            notes.append(f"{self.label} needs classes numbered from 0, and got them{binary}.")
        model.notes = tuple(notes)
        return model


@dataclass(eq=False)
class _OwnModel(Model):
    owner: OwnClassifier
    estimator: Any
    write: Write
    labels: tuple[Any, ...]  # what the estimator calls each class
    classes: Array  # those that it was trained on
    seed: int

    def predict(self, rows: Rows) -> Answers:
        from fairbench.adapters.calling import call

        def answer(method: str) -> Array:
            with self.owner.running(self.seed):
                return np.asarray(call(self.estimator, method, rows, self.write(rows)))

        name, label = self.owner.label, self._codes(answer("predict"))
        if len(label) != len(rows) or not np.isin(label, self.classes).all():
            raise InputError(f"{name}.predict must give each row one of the labels that it got.")
        notes: tuple[str, ...] = ()
        classes = self._score_columns()
        last = (steps_of(self.estimator) or [self.estimator])[-1]
        if hasattr(self.estimator, "predict_proba"):
            probabilities = answer("predict_proba")
        elif hasattr(self.estimator, "decision_function"):
            probabilities = softmax(answer("decision_function"))
        elif comes_from(last, "fairlearn") and hasattr(last, "_pmf_predict"):
            probabilities = answer("_pmf_predict")  # the chances by which it draws lots
        else:
            probabilities = label[:, None] == classes
            notes = (f"{name} gives no scores, so its labels serve as scores.",)
        if probabilities.shape != (len(rows), len(classes)) or np.isnan(probabilities).any():
            raise InputError(f"{name} must give each row a score for each class, and no NaN.")
        score = probabilities @ np.isin(classes, rows.schema.favorable).astype(float)
        return Answers(label, score.clip(0, 1), notes=notes)

    def _codes(self, labels: Any) -> Array:
        # CatBoost gives True back as text.
        code_of = {key: at for at, label in enumerate(self.labels) for key in (str(label), label)}
        return np.array([code_of.get(label, -1) for label in np.ravel(labels).tolist()], np.intp)

    def _score_columns(self) -> Array:
        """The class of each: as `classes_` says, or else in the order of the sorted labels."""
        named = self._codes(getattr(self.estimator, "classes_", ()))
        if sorted(named) == list(self.classes):
            return named
        return np.array(sorted(self.classes, key=self.labels.__getitem__))
