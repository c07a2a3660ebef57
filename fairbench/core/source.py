"""The way back from coded rows to the user's own table, for the user's own objects."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from fairbench.core.data import Array, Data, Rows, Split
from fairbench.core.draws import digest
from fairbench.core.task import Task

_HASHES: WeakKeyDictionary[Data, str] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Source:
    data: Data
    # By column, the rows that lost a merged category. Its code could not tell a guess from the
    # truth, and the user's object would get the hidden value back.
    hidden: Mapping[str, Array] = field(default_factory=dict)
    has_table: bool = True  # until a handler makes new features of it
    is_new: bool = False  # rows that came after fitting, in a table of their own

    def __reduce__(self) -> tuple[Any, ...]:
        # Predictions carry their schema, and must not bring the table back from a worker.
        return type(None), ()


def with_source(split: Split, data: Data) -> Split:
    """The same rows, with a schema that leads to `data` and knows which cells are blank now."""
    if data.table is None and data.labels is None:
        return split
    parts = (split.train, split.test)
    hidden = {
        column.name: np.concatenate([rows.row[np.isnan(rows.x[:, at])] for rows in parts])
        for at, column in enumerate(split.train.schema.columns)
        if column.categories and column.categories[-1] == "(other)"
    }

    def traced(rows: Rows) -> Rows:
        return replace(rows, schema=replace(rows.schema, source=Source(data, hidden)))

    return replace(split, train=traced(split.train), test=traced(split.test))


def seen_by_users_code(task: Task, data: Data) -> tuple[str, ...]:
    """For the task's key: a hash of what only a user's own component sees, if it has one."""
    readers = (task.disparity, task.first_repair, *task.handlers, task.classifier)
    if data.table is None or not any(each and each.own_code for each in readers):
        return ()
    if data not in _HASHES:
        from pandas.util import hash_pandas_object

        cells = []
        for name, values in data.table.items():
            # As text, 1 and '1' would be the same.
            exact = values.map(repr) if values.dtype == object else values
            categories = list(map(repr, getattr(values.dtype, "categories", ())))
            kind = str(values.dtype), categories, getattr(values.dtype, "ordered", None)
            cells.append((repr(name), kind, int(hash_pandas_object(exact).sum())))
        _HASHES[data] = digest(cells, repr(data.labels))
    return (_HASHES[data],)
