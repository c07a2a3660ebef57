"""Whose row each one is, and how much it counts. Messages hold no ID and no weight."""

import numpy as np
import pandas as pd

from fairbench.core.data import Array
from fairbench.core.errors import InputError
from fairbench.core.wording import counted
from fairbench.datasets.reading.values import categorize


def person_codes(ids: pd.Series) -> Array | None:
    """A code for each row's person, or None if nobody has two rows. A blank is a new person."""
    codes = pd.factorize(ids)[0] if ids.dtype.kind in "iuf" else categorize(ids).codes
    codes = pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]
    return codes if codes.max() + 1 < len(codes) else None


def person_note(person: Array, how: str) -> str:
    return (
        f"{len(person):,} rows are taken as {len(np.unique(person)):,} people, {how}. A person's "
        "rows stay on one side of every split, and count once in every interval."
    )


def weight_note(weight: Array, name: object) -> str:
    effective = weight.sum() ** 2 / (weight**2).sum()
    return f"Rows are weighted by {name}, and are as precise as {effective:,.0f} of equal weight."


def case_weights(values: pd.Series) -> Array:
    """The weights as numbers, once they are known to be sound."""
    weight = pd.to_numeric(values.astype(object), errors="coerce").to_numpy(float, na_value=np.nan)
    faults = {
        "blank": values.isna().to_numpy(),
        "not a finite number": ~np.isfinite(weight),
        "negative": weight < 0,
    }
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(
                f"The weight {values.name!r} is {fault} in {counted(rows.sum(), 'row')}. Every "
                "row needs a number of 0 or more."
            )
    if not weight.any():
        raise InputError(f"The weight {values.name!r} is 0 in every row.")
    return weight
