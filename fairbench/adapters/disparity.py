"""A user's function that returns a mask, as a disparity."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fairbench.adapters.estimators import Wrapper
from fairbench.adapters.functions import (
    call_with,
    check_arguments,
    described,
    is_function,
    wrap_function,
)
from fairbench.adapters.lookup import Found
from fairbench.core.components import Disparity
from fairbench.core.data import Array, Data, Rows, Split
from fairbench.core.draws import Draw, global_seed
from fairbench.core.errors import InputError
from fairbench.core.parameters import param, parameters_of
from fairbench.core.task import Task
from fairbench.disparities.missing import Missing, achieved_rates

_GROUP = ("group", "groups", "sensitive_features")


def adapt(found: Found) -> Disparity | None:
    if not is_function(found.value):
        return None
    mask = OwnMask(*wrap_function(found, leave=parameters_of(OwnMask)))
    check_arguments(mask.code.value, mask.label, ("a table",), (*_GROUP, "privileged", "y", "rng"))
    return mask


@dataclass(frozen=True)
class OwnMask(Wrapper, Disparity):
    """Hide the cells that the user's function marks."""

    name = "own_mask"

    test_missing: bool = param(False, "Hide values in test rows too.")

    def skip_reason(self, task: Task, data: Data) -> str | None:
        return Missing().skip_reason(task, data)

    def apply(self, split: Split, draw: Draw) -> Split:
        for part in ("train", "test") if self.test_missing else ("train",):
            rows = getattr(split, part)
            mask, notes = self._mask(rows, draw, f"mask/{part}")
            rates = achieved_rates(mask, rows, "missing/" if part == "train" else "missing/test/")
            split = replace(split, metrics={**split.metrics, **rates}, notes=split.notes + notes)
            split = replace(split, **{part: replace(rows, x=np.where(mask, np.nan, rows.x))})
        return split

    def _mask(self, rows: Rows, draw: Draw, stream: str) -> tuple[Array, tuple[str, ...]]:
        import pandas as pd

        from fairbench.adapters.calling import group_names
        from fairbench.adapters.forms import Table, own_labels, write_labels

        form = Table(rows)
        table = form.write(rows)
        with global_seed(draw.integer(stream)):
            mask = call_with(
                self.code.value, table.copy(), **dict.fromkeys(_GROUP, lambda: group_names(rows)),
                privileged=lambda: rows.privileged, rng=lambda: draw.rng(stream),
                y=lambda: write_labels(rows, own_labels(rows), table),
            )  # fmt: skip
        found = described(mask)
        if isinstance(mask, pd.DataFrame) and mask.columns.isin(table.columns).all():
            same_rows = mask.index.sort_values().equals(table.index)
            mask = (
                mask.reindex(table.index, columns=table.columns, fill_value=False)
                if same_rows
                else None
            )
        if np.shape(mask) != table.shape or not np.isin(np.asarray(mask), (0, 1)).all():
            raise InputError(
                f"{self.label} must return True or False for each cell: an array of shape "
                f"{table.shape}, or a data frame with some of the columns. It returned {found}."
            )
        mask = np.asarray(mask, bool)
        unread = np.delete(np.arange(table.shape[1]), form.places)
        names = ", ".join(str(form.names[at]) for at in unread if mask[:, at].any())
        note = f"{self.label} cannot hide {names}, which no repair reads; name it in features."
        return mask[:, form.places], (note,) if names else ()
