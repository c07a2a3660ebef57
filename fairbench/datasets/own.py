"""The user's own table, from a file or a data frame."""

from __future__ import annotations

import os
import sys
import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairbench.core.components import Card, Dataset
from fairbench.core.data import Data
from fairbench.core.errors import InputError
from fairbench.core.parameters import param
from fairbench.datasets.tabular import Tabular

if TYPE_CHECKING:
    import pandas as pd

_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")


@dataclass(frozen=True)
class OwnTable(Tabular):
    """Your own CSV, TSV, Parquet or Excel file, or a data frame."""

    name = "own"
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
    in_fingerprint = (*Tabular.in_fingerprint, "decimal", "source", "title")

    decimal: str | None = param(
        None, "The decimal mark, where a file leaves it open.", choices=("point", "comma")
    )
    source: str = ""  # a path, or a token that tells one data frame from another
    title: str = "own"
    frame: Any = field(default=None, compare=False, repr=False)

    @property
    def label(self) -> str:
        return self.title

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"component": self.name}

    def table(self) -> pd.DataFrame:
        from fairbench.reading.table import read_table, tidy_table

        if self.frame is not None:
            return tidy_table(self.frame, self.decimal)
        return read_table(self.source, expect=self.target, decimal=self.decimal)

    def load(self) -> Data:
        from fairbench.reading.association import giveaway_notes

        data = super().load()
        return replace(data, notes=(*data.notes, *giveaway_notes(data.rows)))


def adapt(spec: object) -> Dataset | None:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(spec, pandas.DataFrame):
        return OwnTable(source=uuid.uuid4().hex, title="dataframe", frame=spec)
    if not isinstance(spec, str | os.PathLike) or not str(spec).strip():
        return None
    path = Path(spec).expanduser()
    if not os.path.exists(path):
        if isinstance(spec, str) and not path.suffix and len(path.parts) == 1:
            return None  # more likely a misspelt name than a file
        raise InputError(f"There is no file or folder {os.path.abspath(path)}.")
    if path.is_dir() or path.name.casefold().endswith(_ARCHIVES):
        from fairbench.datasets.images import folder

        return folder.adapt(spec)
    return OwnTable(source=os.path.abspath(path), title=path.name)
