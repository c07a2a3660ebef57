"""A user's scikit-learn estimator: its label, its seeds and the table that it expects."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from fairbench.adapters.foreign import Foreign
from fairbench.adapters.lookup import Found
from fairbench.adapters.naming import name_object
from fairbench.core.components import Component, OwnCode
from fairbench.core.data import Array, Column
from fairbench.core.parameters import parameters_of

T = TypeVar("T")
W = TypeVar("W", bound="Wrapper")
_TAKES_RAW_COLUMNS = {"ColumnTransformer", "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"}


def unfitted_copy(estimator: Any) -> Any:
    from sklearn.base import clone

    return clone(estimator, safe=False)


@dataclass(frozen=True)
class Wrapper(Component):
    """A component that holds a user's object."""

    code: Foreign
    title: str = field(compare=False)
    origin: OwnCode = field(compare=False)

    @property
    def label(self) -> str:
        return self.title

    @property
    def own_code(self) -> OwnCode:
        return self.origin


def wrap_estimator(found: Found, wrapper: type[W]) -> W:
    estimator = unfitted_copy(found.instance(leave=parameters_of(wrapper)))
    kind = type(estimator)
    try:  # a signature that gathers keywords, as XGBoost's does, hides most defaults
        defaults = _settings(kind())
    except Exception:
        defaults = {name: each.default for name, each in inspect.signature(kind).parameters.items()}
    changed = {
        name: value
        for name, value in _settings(estimator).items()
        if name not in defaults or repr(value) != repr(defaults[name])
    }
    named = name_object(
        found, kind.__name__, changed, estimator, lambda a: unfitted_copy(kind(**a))
    )
    return wrapper(Foreign(estimator), *named)


def _settings(estimator: Any) -> dict[str, Any]:
    has_params = hasattr(estimator, "get_params")
    return dict(estimator.get_params(deep=False) if has_params else vars(estimator))


def parts_of(estimator: Any) -> list[Any]:
    """The estimator, and every setting and estimator inside it."""
    inner = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    return [estimator, *inner]


def seeded_copy(estimator: Any, seed: int) -> Any:
    """A fresh copy. Every `random_state` that the user left open gets `seed`."""
    copy = unfitted_copy(estimator)
    if hasattr(copy, "get_params"):
        settings = copy.get_params().items()
        unseeded = [k for k, v in settings if k.split("__")[-1] == "random_state" and v is None]
        copy.set_params(**dict.fromkeys(unseeded, seed))
    return copy


def on_matrix_or_frame(estimator: Any, fit: Callable[[bool], T]) -> T:
    """Call `fit(True)` if the estimator wants raw, named columns, and otherwise `fit(False)`."""
    kinds = {base.__name__ for part in parts_of(estimator) for base in type(part).__mro__}
    if kinds & _TAKES_RAW_COLUMNS:
        return fit(True)
    try:
        return fit(False)
    except (IndexError, AttributeError):  # what `X["age"]` and `X.loc` raise on an array
        return fit(True)


def raw_frame(x: Array, columns: Sequence[Column], estimator: Any) -> Any:
    """Categories are text, or pandas categoricals if the estimator selects columns by that type."""
    import pandas as pd

    choices = [
        step[2] for part in parts_of(estimator) for step in getattr(part, "transformers", ())
    ]
    as_category = any(
        "categor" in str(getattr(choice, side, "")).casefold()
        for choice in choices
        for side in ("dtype_include", "dtype_exclude")
    )
    series = {}
    for values, column in zip(x.T, columns, strict=True):
        if column.categories is None:
            series[column.name] = pd.Series(values)
        else:
            codes = np.nan_to_num(values, nan=-1).astype(np.intp)
            text = pd.Series(pd.Categorical.from_codes(codes, column.categories))
            series[column.name] = text if as_category else text.astype(object)
    return pd.DataFrame(series)
