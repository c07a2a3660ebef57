"""A user's table with a name, and with its own target and groups."""

import inspect
import re
from dataclasses import dataclass, field, fields, replace
from typing import Any

from fairbench.adapters.functions import described, is_function
from fairbench.adapters.lookup import Found, import_path_of
from fairbench.core.components import Dataset, OwnCode
from fairbench.core.errors import InputError, unknown
from fairbench.core.parameters import parameters_of
from fairbench.datasets import DATASETS, own
from fairbench.datasets.own import OwnTable


@dataclass(frozen=True)
class NamedTable(OwnTable):
    """Your own table."""

    is_object = True  # also if a function made it: no option may replace its own settings

    import_path: str = field(default="", compare=False)

    @property
    def own_code(self) -> OwnCode:
        return OwnCode(self.title, "table", self.import_path)  # the data's hash tells the rest


def dataset(data: Any, name: str, **settings: Any) -> Dataset:
    """Name a table and say what its columns are, so that it can stand in a grid beside others.

    >>> import fairbench
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"age": [30, 50], "sex": ["f", "m"], "repaid": [1, 0]})
    >>> loans = fairbench.dataset(
    ...     frame, "loans", target="repaid", favorable=1, group="sex", privileged="m"
    ... )
    >>> loans.label
    'loans'

    Args:
        data: A data frame, or the path of a file.
        name: What tables and the store call it.
        settings: `target`, `favorable`, `group`, `privileged`, and any other option of `run`
            that describes a table, such as `ignore`, `person` or `weight`.
    """
    if not re.fullmatch(r"\w[\w. -]*", str(name)) or name.casefold() in ("none", *DATASETS):
        raise InputError(
            f"A data set cannot be named {name!r}. Use letters, digits and _ . -, and no name "
            "of a built-in one."
        )
    table = own.adapt(Found(data, "", {}))
    if not isinstance(table, OwnTable):
        raise InputError(f"{name} must be a data frame or a table's file, not {described(data)}.")
    declared = parameters_of(NamedTable)
    for setting in settings.keys() - declared.keys():
        raise unknown(f"setting of {name}", setting, declared)
    values = {each.name: getattr(table, each.name) for each in fields(OwnTable)}
    values["title"] = name
    return NamedTable(**values | {n: declared[n].parse(value) for n, value in settings.items()})


def adapt(found: Found) -> Dataset | None:
    """`module:Name` may stand for a table, or for a function that returns one."""
    value, name = found.value, found.import_path.rpartition(":")[2]
    if is_function(value):
        name = name or getattr(value, "__name__", "table").strip("<>")
        arguments = found.take_arguments(leave=parameters_of(NamedTable))
        try:
            inspect.signature(value).bind(**arguments)
        except TypeError as error:
            raise InputError(f"Cannot call {name}: {error}.") from None
        found.import_path = found.import_path or import_path_of(value)
        value = value(**arguments)
    elif not found.import_path:
        return own.adapt(found)
    table = value if isinstance(value, NamedTable) else dataset(value, name)
    return replace(table, import_path=found.spec, title=found.entry_point or table.label)  # type: ignore[call-arg]
