"""A user's scikit-learn estimator: its label, its seeds and the table that it expects."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from fairbench.adapters.fingerprint import Fingerprint
from fairbench.adapters.user_code import Foreign, import_path
from fairbench.core.data import Array, Column

T = TypeVar("T")
_LONGEST_LABEL = 48
_TAKES_RAW_COLUMNS = {"ColumnTransformer", "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"}


def unfitted_copy(estimator: Any) -> Any:
    from sklearn.base import clone

    return clone(estimator, safe=False)


def describe(spec: object, estimator: Any) -> tuple[Foreign, str, str]:
    """A component's code, label and import path."""
    kind, label = type(estimator), _label_of(estimator)
    return Foreign(estimator), label, import_path(spec, kind, has_defaults=label == kind.__name__)


def _label_of(estimator: Any) -> str:
    """The class's name, with the settings that differ from its defaults or else their hash."""
    name = type(estimator).__name__
    defaults = inspect.signature(type(estimator)).parameters
    settings = estimator.get_params(False) if hasattr(estimator, "get_params") else vars(estimator)
    changed = {
        key: value
        for key, value in settings.items()
        if key in defaults and repr(value) != repr(defaults[key].default)
    }
    if not changed:
        return name
    label = f"{name}({' '.join(f'{key}={value}' for key, value in changed.items())})"
    plain = all(isinstance(value, str | int | float | None) for value in changed.values())
    if plain and len(label) <= _LONGEST_LABEL and not {"+", ","} & set(label):
        return label
    return f"{name}({Fingerprint(changed).digest[:6]})"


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
