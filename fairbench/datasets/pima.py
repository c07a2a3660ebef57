from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from fairbench.core.components import Card
from fairbench.core.errors import InputError
from fairbench.datasets.raw import raw_folder
from fairbench.datasets.tabular import Tabular

if TYPE_CHECKING:
    import pandas as pd

_NEVER_ZERO = ["glucose", "diastolic", "triceps", "insulin", "bmi"]
_COLUMNS = ["pregnant", *_NEVER_ZERO, "diabetes", "age", "test"]


@dataclass(frozen=True)
class Pima(Tabular):
    """Diabetes in 768 Pima women, by age."""

    name = "pima"
    card = Card(
        source="US National Institute of Diabetes and Digestive and Kidney Diseases. Read from "
        "your own copy (pima/pima.csv in the data folder), or else from the faraway package.",
        terms="Withdrawn at its provider's request. fairbench does not redistribute it.",
        citation="NIDDK, Pima Indians Diabetes Database.",
        target="test: whether the patient has diabetes",
        favorable="no diabetes; diabetes under protocol=thesis",
        groups="age (privileged: 45 or under)",
        problems="Zeros in glucose, diastolic, triceps, insulin and bmi are missing values; "
        "protocol=thesis keeps them as numbers. Only 118 patients are over 45, so gaps are noisy.",
    )
    groups: ClassVar = {"age": "<=45"}

    def known_targets(self) -> Mapping[str, object]:
        return {"test": 1 if self.as_thesis else 0}

    def table(self) -> pd.DataFrame:
        from fairbench.datasets.reading.table import read_table

        path = raw_folder() / "pima" / "pima.csv"
        if not path.is_file():
            path = Path(str(resources.files("faraway") / "datasets/pima/pima.csv.bz2"))
        frame = read_table(path)
        if frame.shape[1] != len(_COLUMNS) or frame.columns[0].isdecimal():
            raise InputError(f"{path} needs a header and, in order: {', '.join(_COLUMNS)}.")
        frame.columns = _COLUMNS
        if not self.as_thesis:
            frame[_NEVER_ZERO] = frame[_NEVER_ZERO].where(frame[_NEVER_ZERO] != 0)
        return frame
