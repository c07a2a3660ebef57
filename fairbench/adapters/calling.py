"""Calling a user's estimator, with the group and the weights where it looks for them."""

import inspect
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from fairbench.adapters.estimators import (
    GROUP,
    asks_for,
    parts_of,
    steps_of,
    uses_group,
    weight_argument,
)
from fairbench.adapters.libraries import comes_from
from fairbench.core.data import Rows
from fairbench.core.errors import InputError


def call(estimator: Any, method: str, rows: Rows, x: Any, *y: Any, favorable: Any = None) -> Any:
    """`x` and `y` are those of `rows`. Fitting also gets their weights, if it takes them."""
    fitting = method.startswith("fit")
    if (steps := steps_of(estimator)) and uses_group(estimator):
        # A pipeline would hand the group to no step's `transform`, and lose the index on the way.
        for step in steps[:-1]:
            x = _through(step, fitting, rows, x, *y)
        return call(steps[-1], method, rows, x, *y, favorable=favorable)
    arguments: dict[str, Any] = {}
    if fitting and rows.weight is not None and (name := weight_argument(estimator)):
        arguments[name] = rows.weight.copy()
    if _passes_group(estimator, method):
        arguments[GROUP] = group_names(rows)
    parts = parts_of(estimator)
    if favorable is not None and comes_from(estimator, "aif360.sklearn.postprocessing"):
        arguments["pos_label"] = favorable
    for part in parts:
        if hasattr(part, "sensitive_feature_ids"):
            x = _with_group_columns(part, rows, x)
    if any(comes_from(part, "aif360") or hasattr(part, "prot_attr") for part in parts):
        x, y = _as_for_aif360(parts, rows, x, y)
    return getattr(estimator, method)(x, *y, **arguments)


def _through(step: Any, fitting: bool, rows: Rows, x: Any, *y: Any) -> Any:
    if not hasattr(step, "transform"):
        raise InputError(
            f"{type(step).__name__} has no transform, so the group cannot follow its rows through "
            "a pipeline. Put it inside the step that uses the group, or name it as a handler."
        )
    if fitting and not uses_group(step) and hasattr(step, "fit_transform"):
        return step.fit_transform(x, *y)
    if fitting:
        call(step, "fit", rows, x, *y)
    return call(step, "transform", rows, x)


def _passes_group(estimator: Any, method: str) -> bool:
    arguments = inspect.signature(getattr(estimator, method)).parameters.values()
    forwards = any(each.kind is each.VAR_KEYWORD for each in arguments)
    parts = parts_of(estimator) if forwards else [estimator]
    return any(asks_for(part, method, GROUP) for part in parts)


def group_names(rows: Rows) -> pd.Series:
    """Each row's group, as the table spells it."""
    names = pd.Series(rows.schema.groups)
    if set(names) <= {"True", "False"}:
        names = names == "True"
    with suppress(ValueError):
        names = pd.to_numeric(names)
    return names.take(rows.group).reset_index(drop=True).rename("group")


def _as_frame(x: Any) -> pd.DataFrame:
    if isinstance(x, pd.DataFrame):
        return x
    return pd.DataFrame(x.toarray() if hasattr(x, "toarray") else x).rename(columns=str)


def _with_group_columns(remover: Any, rows: Rows, x: Any) -> pd.DataFrame:
    """fairlearn's CorrelationRemover takes the group among the columns, and takes it out."""
    frame, wanted = _as_frame(x), list(remover.sensitive_feature_ids)
    present = [name for name in wanted if isinstance(name, str) and name in frame]
    if wanted and present == wanted:
        return frame
    codes = range(1, len(rows.schema.groups))
    added = {f"is in group {code}": (rows.group == code).astype(float) for code in codes}
    remover.sensitive_feature_ids = [*present, *added]
    return frame.rename(columns=str).assign(**added)


def _as_for_aif360(
    parts: list[Any], rows: Rows, x: Any, y: tuple[Any, ...]
) -> tuple[pd.DataFrame, tuple[Any, ...]]:
    """The group is 1 for the privileged and else 0: in the index or, for a reduction, a column."""
    named = next(filter(None, (getattr(part, "prot_attr", None) for part in parts)), "group")
    names = list(named) if isinstance(named, list | tuple) else [named]
    frame, privileged = _as_frame(x), rows.privileged.astype(np.int64)
    if any(hasattr(part, "drop_prot_attr") for part in parts):
        return frame.assign(**{name: privileged for name in names if name not in frame}), y
    index = pd.DataFrame(dict.fromkeys(names, privileged)).set_index(names).index
    labels = tuple(None if each is None else pd.Series(np.asarray(each), index) for each in y)
    return frame.set_axis(index), labels
