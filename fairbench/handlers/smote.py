"""Equal base rates through synthetic training rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fairbench.core.components import Handled, Stage
from fairbench.core.data import PER_ROW, Array, Data, Rows
from fairbench.core.draws import Draw
from fairbench.core.encoding import Encoder
from fairbench.core.errors import InputError
from fairbench.core.estimators import standardize_param
from fairbench.core.parameters import param
from fairbench.handlers.imputer import TableHandler

if TYPE_CHECKING:
    from fairbench.core.task import Task


@dataclass(frozen=True)
class Smote(TableHandler):
    """Add synthetic training rows until all groups have one base rate (imbalanced-learn)."""

    name = "smote"
    libraries = ("imbalanced-learn",)
    stage = Stage.PREPARE

    standardize: bool = standardize_param()
    smote_add: str = param(
        "favorable",
        "Raise the lower base rates with favorable rows, or lower the higher with unfavorable.",
        choices=("favorable", "unfavorable"),
    )
    smote_method: str = param(
        "smote", "Spread new rows evenly, or put more near the other class.",
        choices=("smote", "adasyn"),
    )  # fmt: skip
    smote_neighbors: int = param(5, "Neighbors that a new row may lie towards.", low=1)

    @property
    def uses_group(self) -> bool:
        return True

    def skip_reason(self, task: Task, data: Data) -> str | None:
        if len(data.rows.schema.classes) > 2:
            return "smote balances the base rates of two classes, and this target has more"
        if any(handler.label == "native" for handler in task.handlers):
            return "smote needs complete rows, and native leaves values missing"
        return super().skip_reason(task, data)

    def fit(self, train: Rows, draw: Draw) -> Handled:
        if train.has_missing:
            raise InputError("smote needs complete rows. Put a repair first, as in mean+smote.")
        label = int(self.smote_add == "favorable")
        groups = np.unique(train.group)
        members = [train.take(train.group == group) for group in groups]
        rate = max(np.average(rows.y == label, weights=rows.case_weight) for rows in members)
        encoder = Encoder(train.x, train.schema.columns, scale=self.standardize)
        parts, notes = [train], []
        for group, rows in zip(groups, members, strict=True):
            name, alike = train.schema.groups[group], rows.y == label
            if alike.all():
                continue
            if rate == 1:
                raise InputError(
                    f"smote cannot equalize base rates: one group has only {self.smote_add} rows."
                )
            weight = np.ones(len(rows)) if rows.case_weight is None else rows.case_weight
            others = weight[~alike].sum() / (weight[alike].mean() if alike.any() else 1)
            wanted = round(others * rate / (1 - rate)) - alike.sum()
            if wanted and alike.sum() < 2:
                notes.append(f"smote left group {name!r} alone: too few {self.smote_add} rows.")
            elif wanted:
                seed = draw.integer(f"smote {group}")
                x = encoder.decode(self._sample(encoder.encode(rows.x), alike, wanted, seed))
                parts.append(_synthetic(x, rows.take(alike)))
        return Handled(_joined(parts), notes=tuple(notes))

    def _sample(self, z: Array, alike: Array, wanted: int, seed: int) -> Array:
        """New rows on one-hot columns. Decoded, they have their nearer parent's categories."""
        from imblearn.over_sampling import ADASYN, SMOTE

        totals = {1: int(alike.sum() + wanted)}
        neighbors = int(min(self.smote_neighbors, alike.sum() - 1))
        if self.smote_method == "smote":
            sampler = SMOTE(sampling_strategy=totals, k_neighbors=neighbors, random_state=seed)
        else:
            sampler = ADASYN(sampling_strategy=totals, n_neighbors=neighbors, random_state=seed)
        try:
            return sampler.fit_resample(z, alike.astype(int))[0][len(z) :]
        except (RuntimeError, ValueError) as error:
            if self.smote_method == "smote":
                raise
            raise InputError(
                f"ADASYN found no rows to add; use smote_method=smote. ({error})"
            ) from error


def _synthetic(x: Array, parents: Rows) -> Rows:
    """New rows with their parents' label, group and mean weight."""
    weights: dict[str, Any] = {
        name: np.full(len(x), values.mean())
        for name in ("weight", "case_weight")
        if (values := getattr(parents, name)) is not None
    }
    return replace(parents.take(np.zeros(len(x), int)), x=x, row=np.full(len(x), -1), **weights)


def _joined(parts: list[Rows]) -> Rows:
    names = [name for name in PER_ROW if getattr(parts[0], name) is not None]
    arrays: dict[str, Any] = {n: np.concatenate([getattr(p, n) for p in parts]) for n in names}
    rows = replace(parts[0], **arrays)
    if rows.person is None:
        return rows
    return replace(rows, person=np.where(rows.row < 0, -1 - np.arange(len(rows)), rows.person))
