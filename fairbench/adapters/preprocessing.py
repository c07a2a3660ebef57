"""Running a user's pre-processor: one that makes new features, or gives rows weights."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairbench.adapters.calling import call
from fairbench.adapters.estimators import Estimator, asks_for
from fairbench.adapters.forms import (
    Write,
    first_that_works,
    forms_for,
    own_labels,
    with_features,
    write_labels,
)
from fairbench.core.components import Handled
from fairbench.core.data import Rows
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.core.estimators import convergence_notes


def preprocess(owner: Estimator, train: Rows, draw: Draw, *, with_labels: bool) -> Handled:
    seed, label = draw.integer("preprocessor"), owner.label

    def fit(write: Write) -> Handled:
        estimator, x = owner.fresh(seed), write(train)
        method = "fit" if hasattr(estimator, "transform") else "fit_transform"
        y = [write_labels(train, own_labels(train), x) if with_labels else None]
        y = y if asks_for(estimator, method, "y") else []
        with owner.running(seed), convergence_notes(label) as notes:
            fitted = call(estimator, method, train, x, *y)
        if method == "fit_transform":
            return Handled(replace(train, weight=_weights(fitted, len(train), label)))

        def transform(rows: Rows) -> Rows:
            with owner.running(seed):
                output = call(estimator, "transform", rows, write(rows))
            return _with_output(rows, output, x, label)

        return Handled(transform(train), transform, tuple(notes))

    forms = forms_for(owner.code.value, train)
    return first_that_works((partial(fit, write) for _, write in forms), label)


def _weights(output: Any, count: int, label: str) -> Any:
    is_pair = isinstance(output, tuple) and len(output) == 2 and np.shape(output[1]) == (count,)
    if not is_pair or not (np.asarray(output[1], float) >= 0).all():
        raise InputError(
            f"{label} has no transform for the test rows, so its fit_transform must return the "
            "table and a weight of 0 or more for each row."
        )
    return np.asarray(output[1], float)


def _with_output(rows: Rows, output: Any, given: Any, label: str) -> Rows:
    table = pd.DataFrame(output.toarray() if hasattr(output, "toarray") else output).infer_objects()
    if len(table) != len(rows) or not all(map(pd.api.types.is_numeric_dtype, table.dtypes)):
        raise InputError(f"{label}.transform must return one row of numbers for each row.")
    names = table.columns
    if not isinstance(output, pd.DataFrame) and table.shape[1] == np.shape(given)[1]:
        names = getattr(given, "columns", names)
    return with_features(rows, table.to_numpy(float, na_value=np.nan), map(str, names))
