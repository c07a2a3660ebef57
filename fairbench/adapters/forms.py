"""The forms in which a user's object can get some rows: their own table, or a numeric matrix."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from fairbench.adapters.cells import Cells
from fairbench.adapters.estimators import parts_of
from fairbench.core.data import Array, Column, Rows
from fairbench.core.errors import InputError
from fairbench.handlers.imputer import Features, encode_frequent

T = TypeVar("T")
_PICK_COLUMNS = {"ColumnTransformer", "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"}
_NAME_CATEGORIES = ("cat_features", "categorical_features", "categorical_feature")


class Table:
    """The user's columns, in their order and types. Only cells that were changed differ.

    For an imputer, whatever we read as missing is blank, and a column with no value is left out.
    """

    notes: tuple[str, ...] = ()

    def __init__(self, train: Rows, *, for_imputer: bool = False) -> None:
        source, self._for_imputer = train.schema.source, for_imputer
        self.cells = [Cells.plain(column) for column in train.schema.columns]
        self.as_category = False
        self._hidden = source.hidden if source else {}
        self._own = pd.DataFrame()
        places: dict[int, int | None] = {}  # from a column of the user's to one of ours, if any
        if source and source.has_table and source.data.table is not None:
            data = source.data
            self._own, self._rows = source.data.table.loc[data.rows.row], pd.Index(data.rows.row)
            places = dict.fromkeys(
                place
                for place in set(range(self._own.shape[1])) - set(data.positions)
                if not for_imputer or self._own.iloc[:, place].reindex(train.row).notna().any()
            )
            loaded = {column: at for at, column in enumerate(data.rows.schema.columns)}
            for at, column in enumerate(train.schema.columns):
                if column in loaded:
                    place, coded = data.positions[loaded[column]], data.rows.x[:, loaded[column]]
                    self.cells[at] = Cells(column, self._own.iloc[:, place], coded)
                    places[place] = at
        added = [(None, at) for at in range(len(self.cells)) if at not in places.values()]
        self._layout: list[tuple[int | None, int | None]] = [*sorted(places.items()), *added]
        own = [self._own.iloc[:, p] if at is None else self.cells[at].own for p, at in self._layout]
        self.names, self.types = [each.name for each in own], [each.dtype for each in own]
        # Where each of our columns stands among `names`.
        self.places = [[at for _, at in self._layout].index(i) for i in range(len(self.cells))]

    def write(self, rows: Rows) -> pd.DataFrame:
        synthetic, source, own = rows.row < 0, rows.schema.source, self._own
        new = source.data if source and source.is_new and own.shape[1] else None
        if new and new.table is not None:
            own, found = new.table, new.table.index.get_indexer(rows.row)
        elif own.shape[1]:
            # In the columns that we do not read, a synthetic row borrows a real one's cells.
            found = self._rows.get_indexer(np.where(synthetic, rows.row.max(), rows.row))
        columns = []
        for place, at in self._layout:
            if at is None:
                columns.append(own.iloc[found, place].reset_index(drop=True))
                continue
            cells, x = self.cells[at], rows.x[:, at]
            if place is None:
                kept = pd.Series(np.zeros(len(rows))).astype(cells.own.dtype)
                changed = np.ones(len(rows), bool)
            else:
                kept = own.iloc[:, place].iloc[found].reset_index(drop=True)
                before = (new.rows.x[:, new.positions.index(place)] if new else cells.coded)[found]
                changed = (x != before) & (self._for_imputer | ~(np.isnan(x) & np.isnan(before)))
                changed |= synthetic | np.isin(rows.row, self._hidden.get(cells.column.name, ()))
            values = cells.write(kept, x, changed)
            if self.as_category and cells.column.categorical and not cells.is_numeric:
                values = values.astype(cells.own.astype("category").dtype)
            columns.append(values)
        return pd.DataFrame(dict(enumerate(columns))).set_axis(self.names, axis=1)

    def numbers(self, x: Array) -> Array:
        return np.column_stack([cells.numbers(x[:, at]) for at, cells in enumerate(self.cells)])

    def decode(self, z: Array) -> Array:
        return np.column_stack([cells.codes(z[:, at]) for at, cells in enumerate(self.cells)])

    def read(self, output: Any, imputer: Any, label: str) -> Array:
        """An imputer's table, as `numbers`. It may have put the columns in another order."""
        frame = pd.DataFrame(output)
        if not isinstance(output, pd.DataFrame) and any(
            hasattr(part, "transformers") for part in parts_of(imputer)
        ):
            frame.columns = imputer.get_feature_names_out()
        # A ColumnTransformer puts its step's name in front.
        found = {str(name).partition("__")[2]: at for at, name in enumerate(frame.columns)}
        found |= {str(name): at for at, name in enumerate(frame.columns)}
        places = [found.get(str(self.names[place])) for place in self.places]
        if None in places or len(set(places)) < len(places):
            _check_width(frame, len(self.names), label)
            places = list(self.places)
        columns = []
        for cells, place in zip(self.cells, places, strict=True):
            if (numbers := cells.read(frame.iloc[:, place])) is None:
                raise InputError(
                    f"{label} gave {cells.column.name!r} a value that is no category of it."
                )
            columns.append(numbers)
        return np.column_stack(columns)


class Matrix:
    """Unscaled numbers, and categories as one-hot columns. Identifiers are left out."""

    def __init__(self, table: Table, train: Rows, most_levels: int) -> None:
        self._table = table
        # A column of two numbers stays one column.
        self._flags = np.array(
            [each.is_numeric and len(each.column.categories or ()) == 2 for each in table.cells]
        )
        columns = tuple(
            Column(column.name) if is_flag else column
            for column, is_flag in zip(train.schema.columns, self._flags, strict=True)
        )
        features = Features(train.x, columns, train.row, None)
        self._encoder, self.notes = encode_frequent(features, most_levels, standardize=False)
        self.names: list[Any] = []
        # A median or mode can leave a block all zeros; the most frequent category then wins.
        self._nudge = np.zeros(self._encoder.width)
        counts = np.nansum(self.numbers(train.x), axis=0)
        for at, column in enumerate(columns):
            if column.categories is None:
                self.names.append(table.names[table.places[at]])
            else:
                levels, block = self._encoder.levels[at], self._encoder.blocks[at]
                self.names += [f"{column.name}={column.categories[level]}" for level in levels]
                self._nudge[block] = 1e-9 * counts[block] / len(train)

    def numbers(self, x: Array) -> Array:
        return self._encoder.encode(np.where(self._flags, self._table.numbers(x), x))

    def write(self, rows: Rows) -> pd.DataFrame:
        return pd.DataFrame(self.numbers(rows.x), columns=self.names)

    def read(self, output: Any, imputer: Any, label: str) -> Array:
        _check_width(output, len(self.names), label)
        return np.asarray(output, float)

    def decode(self, z: Array) -> Array:
        x = self._encoder.decode(z + self._nudge)
        return np.where(self._flags, self._table.decode(x), x)


Form = Table | Matrix
Write = Callable[[Rows], Any]


def forms_for(
    estimator: Any, train: Rows, *, for_imputer: bool = False, most_levels: int = 1000
) -> Iterator[tuple[Form, Write]]:
    """The forms to try, in order: each as a data frame and, if it is all numbers, as an array."""

    def both(form: Form) -> Iterator[tuple[Form, Write]]:
        yield form, form.write
        yield form, lambda rows: form.write(rows).to_numpy(float, na_value=np.nan, copy=True)

    table, parts = Table(train, for_imputer=for_imputer), parts_of(estimator)
    table.as_category = _selects_categories_only(parts) and "category" not in map(str, table.types)
    if any(map(_picks_columns, parts)):  # in a matrix, it would find others at those places
        yield table, table.write
        return
    if all(map(pd.api.types.is_numeric_dtype, table.types)):
        yield from both(table)
    else:
        yield table, table.write
    yield from both(Matrix(table, train, most_levels))


def _picks_columns(part: Any) -> bool:
    if {base.__name__ for base in type(part).__mro__} & _PICK_COLUMNS:
        return True
    is_estimator = hasattr(part, "get_params") and not isinstance(part, type)
    settings = part.get_params() if is_estimator else {}
    return any(pd.api.types.is_list_like(settings.get(name)) for name in _NAME_CATEGORIES)


def _selects_categories_only(parts: list[Any]) -> bool:
    """A file has no such type, and the selector would pass over its text columns unnoticed."""
    choices = [step[2] for part in parts for step in getattr(part, "transformers", ())]
    kinds = " ".join(str(getattr(choice, "dtype_include", "")) for choice in choices).casefold()
    return "categor" in kinds and "object" not in kinds and "str" not in kinds


def first_that_works(attempts: Iterable[Callable[[], T]], label: str) -> T:
    """Whether an estimator can take text, or a data frame, shows only when it is tried."""
    errors: list[Exception] = []
    for attempt in attempts:
        try:
            return attempt()
        except (MemoryError, Warning):
            raise
        except Exception as error:
            errors.append(error)
    if ours := [error for error in errors if isinstance(error, InputError)]:
        raise ours[-1]
    # A complaint about one form comes once, and the real cause again and again.
    messages = list(map(str, errors))
    raise max(errors, key=lambda error: messages.count(str(error)))


def with_features(rows: Rows, x: Array, names: Iterable[str]) -> Rows:
    """The rows with new numeric features, which no longer lead back to the user's table."""
    source = rows.schema.source and replace(rows.schema.source, has_table=False)
    columns = tuple(map(Column, names))
    return replace(rows, x=x, schema=replace(rows.schema, columns=columns, source=source))


def own_labels(rows: Rows) -> tuple[Any, ...]:
    """The user's value for each class."""
    source = rows.schema.source
    return (source and source.data.labels) or tuple(range(len(rows.schema.classes)))


def write_labels(rows: Rows, labels: tuple[Any, ...], like: Any) -> Any:
    """A series beside a data frame, and an array beside an array."""
    y = pd.Series(labels).take(rows.y).reset_index(drop=True)
    return y if isinstance(like, pd.DataFrame) else y.to_numpy(copy=True)


def _check_width(output: Any, width: int, label: str) -> None:
    if np.shape(output)[1:] != (width,):
        raise InputError(
            f"{label} must return the {width} columns that it gets, not shape {np.shape(output)}."
        )
