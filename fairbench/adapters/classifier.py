"""Users' own classifiers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairbench.adapters.estimators import (
    Wrapper,
    on_matrix_or_frame,
    parts_of,
    raw_frame,
    seeded_copy,
    wrap_estimator,
)
from fairbench.adapters.lookup import Found
from fairbench.classifiers.tabular import degenerate_model, softmax
from fairbench.core.components import Answers, Classifier, FitContext, Model
from fairbench.core.data import Array, Rows
from fairbench.core.draws import global_seed
from fairbench.core.encoding import Encoder
from fairbench.core.errors import InputError
from fairbench.core.estimators import convergence_notes


def adapt(found: Found) -> Classifier | None:
    """A classifier from an estimator or a torch module, or the class of one."""
    if _is_torch_module(found.value):
        from fairbench.adapters import torch_module

        return torch_module.adapt(found)
    if hasattr(found.value, "fit") and hasattr(found.value, "predict"):
        classifier = wrap_estimator(found, OwnClassifier)
        kind = getattr(_tags(classifier.code.value), "estimator_type", None)
        if kind not in (None, "classifier"):
            raise InputError(f"{classifier.label} is a {kind}, not a classifier.")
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


def _weight_argument(estimator: Any) -> str | None:
    from sklearn.utils.validation import has_fit_parameter

    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        inner = _weight_argument(last)
        return inner and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


@dataclass(frozen=True)
class OwnClassifier(Wrapper, Classifier):
    """The user's scikit-learn classifier."""

    name = "own"

    @property
    def accepts_missing(self) -> bool:  # type: ignore[override]
        estimator = self.code.value
        if any("Imputer" in type(part).__name__ for part in parts_of(estimator)):
            return True
        tags = _tags(estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator)
        return bool(tags and tags.input_tags.allow_nan)

    @property
    def accepts_weights(self) -> bool:  # type: ignore[override]
        return _weight_argument(self.code.value) is not None

    @property
    def accepts_many_classes(self) -> bool:  # type: ignore[override]
        tags = getattr(_tags(self.code.value), "classifier_tags", None)
        return tags is None or tags.multi_class

    def fit(self, train: Rows, context: FitContext) -> Model:
        if model := degenerate_model(train):
            return model
        seed = context.draw.integer("classifier")
        columns = train.schema.columns

        def fit(raw: bool) -> Model:
            estimator = seeded_copy(self.code.value, seed)
            encoder = Encoder(train.x, columns, scale=False)

            def encode(x: Array) -> Any:
                return raw_frame(x, columns, self.code.value) if raw else encoder.encode(x)

            weights = (
                {}
                if train.weight is None
                else {str(_weight_argument(estimator)): train.weight.copy()}
            )
            with global_seed(seed), convergence_notes(self.label) as notes:
                estimator.fit(encode(train.x), train.y.copy(), **weights)
            model = _OwnModel(estimator, encode, np.unique(train.y), seed, self.label)
            model.notes = tuple(notes)
            return model

        return on_matrix_or_frame(self.code.value, fit)


@dataclass(eq=False)
class _OwnModel(Model):
    estimator: Any
    encode: Callable[[Array], Any]
    classes: Array
    seed: int
    label: str

    def predict(self, rows: Rows) -> Answers:
        notes: tuple[str, ...] = ()
        with global_seed(self.seed):
            label = np.ravel(self.estimator.predict(self.encode(rows.x)))
            if len(label) != len(rows) or not np.isin(label, self.classes).all():
                raise InputError(
                    f"{self.label}.predict must give each row one of the fitted classes."
                )
            if hasattr(self.estimator, "predict_proba"):
                probabilities = np.asarray(self.estimator.predict_proba(self.encode(rows.x)))
            elif hasattr(self.estimator, "decision_function"):
                probabilities = softmax(
                    np.asarray(self.estimator.decision_function(self.encode(rows.x)))
                )
            else:
                probabilities = label[:, None] == self.classes
                notes = (f"{self.label} gives no scores, so its labels serve as scores.",)
        if probabilities.shape != (len(rows), len(self.classes)) or np.isnan(probabilities).any():
            raise InputError(f"{self.label} must give each row a score for each class, and no NaN.")
        score = probabilities @ np.isin(self.classes, rows.schema.favorable).astype(float)
        return Answers(label.astype(np.intp), score.clip(0, 1), notes=notes)
