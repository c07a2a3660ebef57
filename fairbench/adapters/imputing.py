"""Running a user's imputer, and reading its tables back."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fairbench.adapters.calling import call
from fairbench.adapters.estimators import Estimator, asks_for, parts_of
from fairbench.adapters.forms import Form, Write, first_that_works, forms_for
from fairbench.adapters.libraries import comes_from
from fairbench.core.components import Handled
from fairbench.core.data import Array, Rows
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.core.estimators import convergence_notes
from fairbench.handlers.imputer import Features, Filler, repaired
from fairbench.handlers.simple import with_indicators


def impute(owner: Estimator, train: Rows, draw: Draw, max_levels: int) -> Handled:
    seed = draw.integer("imputer")

    def as_rows(*parts: Features) -> Rows:
        x, row = np.vstack([p.x for p in parts]), np.concatenate([p.row for p in parts])
        nothing = np.full(len(row), -1)
        groups = [part.group for part in parts if part.group is not None]
        schema = replace(train.schema, columns=parts[0].columns)
        return Rows(x, nothing, np.concatenate(groups or [nothing]), row, schema)

    def learn(features: Features) -> Filler:
        rows = as_rows(features)

        def attempt(form: Form, write: Write) -> Filler:
            fitted = _Fitted(owner, rows, form, write, seed)

            def fill(new: Features) -> Array:
                if fitted.transforms:
                    return fitted.complete(as_rows(new))
                # A solver completes new rows below the training rows, and those stay as they were.
                both = _Fitted(owner, as_rows(features, new), form, write, seed)
                return both.completed[:, len(rows) :]

            return Filler(fill, fitted.completed, (*form.notes, *fitted.notes))

        forms = forms_for(owner.code.value, rows, for_imputer=True, most_levels=max_levels)
        return first_that_works((partial(attempt, *each) for each in forms), owner.label)

    filled = repaired(train, learn, owner.uses_group)
    if not getattr(owner.code.value, "add_indicator", False):
        return filled
    first, *others = (with_indicators(each, train) for each in (filled, *filled.others))
    return replace(first, others=tuple(others))


class _Fitted:
    """An imputer fitted on `rows`. Its answers have the shape (tables, rows, columns)."""

    def __init__(self, owner: Estimator, rows: Rows, form: Form, write: Write, seed: int) -> None:
        self._owner, self._form, self._write, self._seed = owner, form, write, seed
        self._imputer = imputer = owner.fresh(seed)
        if getattr(imputer, "add_indicator", False):
            imputer.add_indicator = False
        # fancyimpute's `transform` only raises an error.
        is_solver = any(comes_from(part, "fancyimpute") for part in parts_of(imputer))
        self.transforms = hasattr(imputer, "transform") and not is_solver
        method = "fit" if self.transforms else "fit_transform"
        with convergence_notes(owner.label) as self.notes:
            output = self._call(method, rows, *([None] if asks_for(imputer, method, "y") else []))
        tables = self._read(self._call("transform", rows) if self.transforms else output, rows)
        given = form.numbers(rows.x)
        self.notes += _unfilled(given, tables[0], owner.label)
        self._center, self._spread = 0.0, 1.0
        if hasattr(imputer, "steps") or hasattr(imputer, "transformers"):
            self._center, self._spread = _rescaling(given, tables[0], owner.label)
        self.completed = self._decode(tables)

    def complete(self, rows: Rows) -> Array:
        return self._decode(self._read(self._call("transform", rows), rows))

    def _call(self, method: str, rows: Rows, *y: None) -> Any:
        with self._owner.running(self._seed):
            return call(self._imputer, method, rows, self._write(rows), *y)

    def _read(self, output: Any, rows: Rows) -> list[Array]:
        label = self._owner.label
        several = isinstance(output, list | tuple | np.ndarray) and len(output) > 0
        tables = list(output) if several and np.ndim(output[0]) == 2 else [output]
        if any(np.ndim(table) != 2 or len(table) != len(rows) for table in tables):
            raise InputError(
                f"{label} must return a table with the {len(rows):,} rows that it gets, or a list "
                f"of such tables; it returned {type(output).__name__} of shape "
                f"{np.shape(tables[0])}."
            )
        return [self._form.read(table, self._imputer, label) for table in tables]

    def _decode(self, tables: list[Array]) -> Array:
        return np.array([self._form.decode((z - self._center) / self._spread) for z in tables])


def _unfilled(given: Array, returned: Array, label: str) -> list[str]:
    left = ~np.isfinite(returned[np.isnan(given)])
    if not left.any():
        return []
    if left.all():
        raise InputError(f"{label} fills nothing, so it is no imputer.")
    return [f"{label} left some values missing; they got the column's mean or mode."]


def _rescaling(given: Array, returned: Array, label: str) -> tuple[Any, Any]:
    """How a pipeline shifted and stretched each column, so that its values can be put back."""
    center, spread = np.zeros(given.shape[1]), np.ones(given.shape[1])
    for at in range(given.shape[1]):
        seen = ~np.isnan(given[:, at])
        before, after = given[seen, at], returned[seen, at]
        if np.ptp(before):
            spread[at] = np.ptp(after) / np.ptp(before)
        center[at] = after.min() - spread[at] * before.min()
        if not np.abs(before * spread[at] + center[at] - after).max() < 1e-6 * (np.ptp(after) or 1):
            raise InputError(
                f"{label} changes observed values. An imputer may only fill blanks and rescale; "
                "other steps follow it in a chain, or belong in the classifier."
            )
    return center, spread
