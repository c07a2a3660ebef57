"""What an audit hands back: a fitted object that answers as scikit-learn's classifiers do."""

import io
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, Self

import cloudpickle
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from fairbench.audit.columns import places_of
from fairbench.audit.subject import Rule
from fairbench.core.data import Array
from fairbench.core.errors import InputError
from fairbench.datasets.reading.frames import as_pandas


class AuditedModel(ClassifierMixin, BaseEstimator):
    """Takes a data frame with the columns `feature_names_in_`, in any order and among others.

    Like a `FrozenEstimator` it stays as it is when it is fitted or cloned. It can be pickled, and
    may then hold rows that it was trained on.
    """

    def __init__(self, rule: Rule, description: str) -> None:
        self.rule = rule
        self.description = description

    @property
    def classes_(self) -> Array:
        return np.sort(np.array(self.rule.labels))

    @property
    def feature_names_in_(self) -> Array:
        return np.array(list(dict.fromkeys(self.rule.columns)), object)

    @property
    def n_features_in_(self) -> int:
        return len(self.feature_names_in_)

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def predict(self, X: Any) -> Array:
        return np.array(self.rule.labels)[self._answer(X)[0]]

    @available_if(lambda self: self.rule.is_probability and len(self.rule.labels) == 2)
    def predict_proba(self, X: Any) -> Array:
        """The scores before any threshold, in the order of `classes_`."""
        score = self._answer(X)[1]
        assert score is not None
        return np.column_stack([1 - score, score])[:, np.argsort(np.array(self.rule.labels))]

    def _answer(self, table: Any) -> tuple[Array, Array | None]:
        if (frame := as_pandas(table)) is None:
            names = ", ".join(map(str, self.feature_names_in_))
            raise InputError(f"This model takes a data frame with the columns {names}.")
        own: pd.DataFrame = frame.iloc[:, places_of(self.rule.columns, frame.columns)]
        return self.rule.answer(own.reset_index(drop=True))

    def __repr__(self, N_CHAR_MAX: int = 0) -> str:
        return f"AuditedModel({self.description!r})"

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        file = io.BytesIO()
        _Pickler(file).dump(self.rule)
        return _restore, (file.getvalue(), self.description)


class _Pickler(cloudpickle.Pickler):
    """A fitted pipeline holds local functions, and some of those have a cache."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type(cache(len))) and "<locals>" in value.__qualname__:
            return _cached, (value.__wrapped__, value.cache_parameters()["maxsize"])
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], size: int | None) -> Callable[..., Any]:
    return lru_cache(size)(function)


def _restore(rule: bytes, description: str) -> AuditedModel:
    return AuditedModel(cloudpickle.loads(rule), description)
