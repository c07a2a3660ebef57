"""What all classifiers of tables share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairbench.classifiers.inputs import Inputs, varying
from fairbench.core.components import Answers, Classifier, FitContext, Model
from fairbench.core.data import Array, Rows
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.core.estimators import (
    convergence_notes,
    standardize_param,
    trusted_input,
    uniform_by_row,
)
from fairbench.core.parameters import param


class MostProbable(Model):
    """Answers with the most probable class."""

    classes: Array

    def probabilities(self, rows: Rows) -> Array:
        """A column for each of `classes`."""
        raise NotImplementedError

    def predict(self, rows: Rows) -> Answers:
        with trusted_input():
            probabilities = self.probabilities(rows)
        favorable = np.array([label in rows.schema.favorable for label in self.classes], float)
        score = (probabilities @ favorable).clip(0, 1)
        return Answers(self.classes[probabilities.argmax(axis=1)], score)


class ProbabilityModel(MostProbable):
    def __init__(self, classes: Array, probabilities: Callable[[Rows], Array]) -> None:
        self.classes = classes
        self._probabilities = probabilities

    def probabilities(self, rows: Rows) -> Array:
        return self._probabilities(rows)


class LayeredModel(MostProbable):
    """A linear model or a network, open to gradient attacks."""

    def __init__(
        self,
        classes: Array,
        n_classes: int,
        inputs: Inputs,
        layers: list[tuple[Array, Array]],
        activation: str = "identity",
    ) -> None:
        self.classes = classes
        self.encoder = inputs.encoder
        self.activation = activation  # between layers: "relu", "tanh" or "identity"
        self._n_classes = n_classes
        self._inputs = inputs
        self._layers = layers

    def probabilities(self, rows: Rows) -> Array:
        values = self._inputs(rows.x)
        for weights, bias in self._layers[:-1]:
            values = values @ weights + bias
            values = np.tanh(values) if self.activation == "tanh" else values.clip(min=0)
        weights, bias = self._layers[-1]
        return softmax(values @ weights + bias)

    def layers(self) -> list[tuple[Array, Array]]:
        """Each layer as `inputs @ weights + bias`, starting from `encoder.encode(x)`.

        The last gives one logit with two classes, and otherwise one for each of the schema's.
        """
        layers = list(self._layers)
        first = np.zeros((self.encoder.width, layers[0][0].shape[1]))
        first[self._inputs.kept] = layers[0][0]
        layers[0] = (first, layers[0][1])
        if len(self.classes) < self._n_classes:  # a class that training lacked is never the answer
            weights, bias = layers[-1]
            all_weights = np.zeros((len(weights), self._n_classes))
            all_bias = np.full(self._n_classes, -1e6)
            all_bias[self.classes] = 0
            fitted = self.classes[-len(bias) :]
            all_weights[:, fitted], all_bias[fitted] = weights, bias
            layers[-1] = (all_weights, all_bias)
            if self._n_classes == 2:
                layers[-1] = (np.diff(all_weights), np.diff(all_bias))
        return layers


def softmax(logits: Array) -> Array:
    """Probabilities from logits. A lone logit is that of the second class against the first."""
    by_class = np.ascontiguousarray(logits.reshape(len(logits), -1).T)
    if len(by_class) == 1:
        by_class = np.vstack([np.zeros_like(by_class), by_class])
    odds = np.exp(by_class - by_class.max(axis=0))
    return (odds / odds.sum(axis=0)).T


@dataclass(frozen=True)
class TableClassifier(Classifier):
    def learn(self, train: Rows, draw: Draw) -> Model:
        """Fit on rows that have two classes or more, and some feature that varies."""
        raise NotImplementedError

    def fit(self, train: Rows, context: FitContext) -> Model:
        if not self.accepts_missing and train.has_missing:
            raise InputError(
                f"{self.label} cannot take missing values. Add a handler such as mean."
            )
        if train.weight is not None and not train.weight.all():
            train = train.take(train.weight > 0)
        if model := degenerate_model(train):
            return model
        with trusted_input(), convergence_notes(self.label) as notes:
            model = self.learn(train, context.draw)
        model.notes += tuple(notes)
        return model


def degenerate_model(train: Rows) -> Model | None:
    """The model of rows from which nothing can be learned, on which libraries would fail."""
    if train.y.min() == train.y.max():
        return _base_rates(train, "The training rows have one class, so everyone gets it.")
    if not varying(train.x).any():
        return _base_rates(train, "No feature varies in training, so everyone gets one answer.")
    return None


def _base_rates(train: Rows, note: str) -> Model:
    n_classes = len(train.schema.classes)
    shares = np.bincount(train.y, train.weight, n_classes)
    logits = np.log(shares.clip(min=1e-300))
    bias = np.diff(logits) if n_classes == 2 else logits
    inputs = Inputs(train.take(slice(1)), standardize=False)
    model = LayeredModel(
        np.arange(n_classes), n_classes, inputs, [(np.zeros((0, len(bias))), bias)]
    )
    model.notes = (note,)
    return model


def fit_estimator(estimator: Any, encode: Callable[[Array], Any], train: Rows) -> ProbabilityModel:
    """Fit a scikit-learn classifier. Without probabilities, its squashed margins are the score."""
    weights = {} if train.weight is None else {"sample_weight": train.weight}
    estimator.fit(encode(train.x), train.y, **weights)
    if hasattr(estimator, "predict_proba"):
        return ProbabilityModel(
            estimator.classes_, lambda rows: estimator.predict_proba(encode(rows.x))
        )
    return ProbabilityModel(
        estimator.classes_, lambda rows: softmax(estimator.decision_function(encode(rows.x)))
    )


@dataclass(frozen=True)
class FairClassifier(TableClassifier):
    accepts_many_classes = False

    standardize: bool = standardize_param()

    @property
    def uses_group(self) -> bool:
        return True


def constraint_param() -> Any:
    return param(
        "demographic_parity", "What must be equal across groups.",
        choices=("demographic_parity", "equalized_odds"),
    )  # fmt: skip


class RandomizedModel(Model):
    """Gives the favorable label by lot. Each person's lot is fixed, whoever else is asked about."""

    def __init__(self, chance_and_score: Callable[[Rows], tuple[Array, Array]], draw: Draw) -> None:
        self.chance_and_score = chance_and_score
        self._seed = draw.integer("lots")

    def predict(self, rows: Rows) -> Answers:
        chance, score = self.chance_and_score(rows)
        label = uniform_by_row(rows.row, self._seed) < chance
        return Answers(label.astype(np.intp), score.clip(0, 1))
