"""How well one column alone tells two kinds of people apart."""

import numpy as np

from fairbench.core.data import Array, Column, Rows

GIVES_AWAY = 0.95


def cells(values: Array, column: Column, bins: int) -> Array:
    """Categories, or bins of equally many people; a missing value is cell 0."""
    missing = np.isnan(values)
    if not column.categorical and not missing.all():
        edges = np.quantile(values[~missing], np.arange(1, bins) / bins, method="lower")
        values = np.searchsorted(edges, values) + np.searchsorted(edges, values, side="right")
    return np.where(missing, 0, values + 1).astype(np.intp)


def tells_apart(values: Array, column: Column, marked: Array) -> float:
    """Balanced accuracy of guessing `marked` for each person from the others in their cell."""
    cell = cells(values, column, bins=int(np.clip(len(values) // 25, 2, 100)))
    yes, no = (np.bincount(cell[side], minlength=cell.max() + 1) for side in (marked, ~marked))
    share_yes, share_no = yes / yes.sum(), no / no.sum()
    found_yes = share_yes[share_yes - 1 / yes.sum() > share_no].sum()
    found_no = share_no[share_no - 1 / no.sum() > share_yes].sum()
    return float(found_yes + found_no) / 2


def giveaway_notes(rows: Rows) -> list[str]:
    """A sentence on the features that all but state the label, if there are any."""
    if rows.person is not None:  # or a person's other rows would give their label away
        rows = rows.take(rows.people()[0])
    favorable = rows.favorable
    if favorable.all() or not favorable.any():
        return []
    names = [
        column.name
        for column, values in zip(rows.schema.columns, rows.x.T, strict=True)
        if tells_apart(values, column, favorable) >= GIVES_AWAY
    ]
    if not names:
        return []
    return [
        f"{', '.join(names)} {'each ' if names[1:] else ''}gives away the target, being right for "
        f"{GIVES_AWAY:.0%} of people or more. Use ignore to leave out what is not known when the "
        "decision is made."
    ]
