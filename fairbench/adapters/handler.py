"""Users' own imputers and handlers."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairbench.adapters.estimators import (
    Wrapper,
    on_matrix_or_frame,
    raw_frame,
    seeded_copy,
    wrap_estimator,
)
from fairbench.adapters.lookup import Found
from fairbench.core.components import Handled, Handler
from fairbench.core.data import Array, Rows
from fairbench.core.draws import Draw, global_seed
from fairbench.core.errors import InputError
from fairbench.core.estimators import convergence_notes
from fairbench.handlers.imputer import Features, Filler, Imputer, encode_frequent, max_levels_param
from fairbench.handlers.simple import with_indicators


def adapt(found: Found) -> Handler | None:
    """A handler from an imputer, or its class."""
    if hasattr(found.value, "fit") and hasattr(found.value, "transform"):
        return wrap_estimator(found, OwnImputer)
    if found.import_path:
        raise InputError(
            f"{found.import_path} is no imputer: it needs the methods fit and transform."
        )
    return None


@dataclass(frozen=True)
class OwnImputer(Wrapper, Imputer):
    """The user's scikit-learn imputer."""

    name = "own"

    max_levels: int = max_levels_param()

    def fit(self, train: Rows, draw: Draw) -> Handled:
        filled = super().fit(train, draw)
        marks = getattr(self.code.value, "add_indicator", False)
        return with_indicators(filled, train) if marks else filled

    def learn(self, train: Features, draw: Draw) -> Filler:
        seed = draw.integer("imputer")

        def fit(raw: bool) -> Filler:
            imputer = seeded_copy(self.code.value, seed)
            if getattr(imputer, "add_indicator", False):
                imputer.add_indicator = False
            table = _Frame(train, imputer) if raw else _Matrix(train, self.max_levels)
            no_label = [None] if "y" in inspect.signature(imputer.fit).parameters else []

            def transform(x: Array) -> Array:
                with global_seed(seed):
                    return table.read(imputer.transform(table.write(x)), self.label)

            with global_seed(seed), convergence_notes(self.label) as notes:
                imputer.fit(table.write(train.x), *no_label)
            completed = transform(train.x)
            notes += _unfilled(table.numbers(train.x), completed, self.label)
            center, spread = 0.0, 1.0
            if hasattr(imputer, "steps") or hasattr(imputer, "transformers"):
                center, spread = _rescaling(table.numbers(train.x), completed, self.label)
            return Filler(
                lambda rows: table.decode((transform(rows.x) - center) / spread),
                table.decode((completed - center) / spread),
                table.notes + tuple(notes),
            )

        return on_matrix_or_frame(self.code.value, fit)


class _Matrix:
    """Unscaled numbers, and categories as one-hot columns."""

    def __init__(self, train: Features, max_levels: int) -> None:
        self._encoder, self.notes = encode_frequent(train, max_levels, standardize=False)
        self.write = self.numbers = self._encoder.encode
        # A median or mode can leave a block all zeros; the most frequent category then wins.
        self._nudge = np.zeros(self._encoder.width)
        shares = np.nanmean(self.write(train.x), axis=0)
        for column in self._encoder.levels:
            block = self._encoder.blocks[column]
            self._nudge[block] = 1e-9 * shares[block]

    def read(self, output: Any, label: str) -> Array:
        _check_width(output, self._encoder.width, label)
        return np.asarray(output, float)

    def decode(self, z: Array) -> Array:
        return self._encoder.decode(z + self._nudge)


class _Frame:
    """Raw columns by name. The imputer may give them back in another order."""

    notes: tuple[str, ...] = ()

    def __init__(self, train: Features, imputer: Any) -> None:
        self._columns, self._imputer = train.columns, imputer

    def write(self, x: Array) -> Any:
        return raw_frame(x, self._columns, self._imputer)

    def numbers(self, x: Array) -> Array:
        return x

    decode = numbers

    def read(self, output: Any, label: str) -> Array:
        import pandas as pd

        _check_width(output, len(self._columns), label)
        frame = pd.DataFrame(output)
        if not isinstance(output, pd.DataFrame) and hasattr(self._imputer, "get_feature_names_out"):
            frame.columns = self._imputer.get_feature_names_out()
        names = [str(name) for name in frame.columns]
        x = np.empty(frame.shape)
        for at, column in enumerate(self._columns):
            # A ColumnTransformer puts its step's name in front.
            named = [i for i, n in enumerate(names) if column.name in (n, n.partition("__")[2])]
            values = frame.iloc[:, named[0] if named else at]
            if column.categories is None:
                x[:, at] = values.to_numpy(float, na_value=np.nan)
            else:
                codes = pd.Index(column.categories).get_indexer(values.astype(object))
                if (codes < 0)[values.notna()].any():
                    raise InputError(
                        f"{label} gave {column.name!r} a value that is no category of it."
                    )
                x[:, at] = np.where(codes < 0, np.nan, codes)
        return x


def _check_width(output: Any, width: int, label: str) -> None:
    if np.shape(output)[1:] != (width,):
        raise InputError(
            f"{label} must return the {width} columns that it gets, not shape {np.shape(output)}."
        )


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
                "other steps belong in the classifier's Pipeline."
            )
    return center, spread
