"""Data frames of any library."""

from typing import Any

import narwhals
import pandas as pd


def as_pandas(table: Any) -> pd.DataFrame | None:
    """A pandas, polars or Arrow table as pandas has it; None for anything else."""
    if isinstance(table, pd.DataFrame):
        return table
    frame = narwhals.from_native(table, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    return frame.to_pandas() if isinstance(frame, narwhals.DataFrame) else None
