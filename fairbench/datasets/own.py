"""The user's own table, from a file or a data frame."""

from __future__ import annotations

import os
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairbench.core.components import Card, Dataset
from fairbench.core.data import Column, Data
from fairbench.core.errors import InputError
from fairbench.core.parameters import param
from fairbench.datasets.images.files import ARCHIVES, Files
from fairbench.datasets.tabular import Tabular

if TYPE_CHECKING:
    import pandas as pd

    from fairbench.adapters.lookup import Found
    from fairbench.datasets.reading.table import Table

_MOST_TABLES = 20


@dataclass(frozen=True)
class OwnTable(Tabular):
    """Your own table: a file, an archive that holds one, or a data frame."""

    name = "own"
    version = 2
    private = True
    card = Card(
        source="Your own table.",
        terms="Yours. No feature value is logged, and nothing per row unless you ask for it.",
        citation="",
        target="as given by target",
        favorable="as given by favorable",
        groups="as given by group and privileged",
        problems="Each run notes what was left out or changed.",
    )
    in_fingerprint = (*Tabular.in_fingerprint, "decimal", "missing_marks", "source", "title")

    decimal: str | None = param(
        None, "The decimal mark, where a file leaves it open.", choices=("point", "comma")
    )
    missing_marks: object = param(
        None, "More ways in which your table says missing, such as 'unknown,-999'.", grid=False
    )
    source: str = ""  # a path, or a token that tells one data frame from another
    title: str = "own"
    frame: Any = field(default=None, compare=False, repr=False)

    @property
    def label(self) -> str:
        return self.title

    def tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        from fairbench.datasets.reading.numbers import without_marks
        from fairbench.datasets.reading.table import read_tables, tidy_table

        if self.frame is not None:
            table, untouched = tidy_table(self.frame, self.decimal)
        elif self.source.casefold().endswith(ARCHIVES):
            table, untouched = self._from_archive()
        else:
            table, untouched = read_tables(self.source, expect=self.target, decimal=self.decimal)
        if self.missing_marks is not None:
            table = without_marks(table, self.missing_marks)
        return table, untouched

    def _from_archive(self) -> Table:
        """The one table that has the target. Without any, the largest, whose fault then shows."""
        from fairbench.datasets.reading.table import SUFFIXES
        from fairbench.datasets.reading.values import find_column

        with Files(Path(self.source)) as files:
            names = [name for name in files.names if name.casefold().endswith(SUFFIXES)]
            if not 0 < len(names) <= _MOST_TABLES:
                raise InputError(
                    f"{self.title} holds no images and {len(names):,} tables. It needs from 1 to "
                    f"{_MOST_TABLES}, or else give the table's own file."
                )
            fitting = {}
            for name in names:
                with suppress(InputError):
                    table = files.table(name, self.target, self.decimal)
                    find_column(self.target, table.tidy.columns)
                    fitting[name] = table
                if len(fitting) > 1:
                    raise InputError(
                        f"In {self.title}, {' and '.join(fitting)} both have the target. Unpack "
                        "it, and give one table."
                    )
            if fitting:
                return fitting.popitem()[1]
            return files.table(max(names, key=files.size), self.target, self.decimal)

    def load(self) -> Data:
        from fairbench.datasets.reading.association import giveaway_notes

        data = super().load()
        notes = (*data.notes, *giveaway_notes(data.rows), *unknown_notes(data.rows.schema.columns))
        return replace(data, notes=notes)


def unknown_notes(columns: Sequence[Column]) -> list[str]:
    unsure = [c.name for c in columns if "unknown" in map(str.lower, c.categories or ())]
    if not unsure:
        return []
    return [
        f"In {', '.join(unsure)}, 'unknown' is read as a value. If it means missing, set "
        "missing_marks to unknown."
    ]


def adapt(found: Found) -> Dataset | None:
    spec = found.value
    if not isinstance(spec, str | os.PathLike):
        from fairbench.datasets.reading.frames import as_pandas

        if (frame := as_pandas(spec)) is None:
            return None
        return OwnTable(source=uuid.uuid4().hex, title="dataframe", frame=frame)
    if not str(spec).strip():
        return None
    path = Path(spec).expanduser()
    if not os.path.exists(path):
        if isinstance(spec, str) and not path.suffix and len(path.parts) == 1:
            return None  # more likely a misspelt name than a file
        raise InputError(f"There is no file or folder {os.path.abspath(path)}.")
    if path.is_dir() or path.name.casefold().endswith(ARCHIVES):
        from fairbench.datasets.images import folder

        if pictures := folder.adapt(spec):
            return pictures
    return OwnTable(source=os.path.abspath(path), title=path.name)
