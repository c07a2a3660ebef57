"""Feldman and others' repair of feature distributions."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from fairbench.core.components import Handled, Stage
from fairbench.core.data import Array, Data, Rows
from fairbench.core.draws import Draw
from fairbench.core.parameters import Range, param
from fairbench.handlers.imputer import TableHandler

if TYPE_CHECKING:
    from fairbench.core.task import Task


@dataclass(frozen=True)
class DisparateImpactRemover(TableHandler):
    """Move each group's numeric columns towards one distribution, as in aif360."""

    name = "disparate_impact_remover"
    stage = Stage.PREPARE

    repair_level: float = param(
        1.0, "How far each value moves: 0 not at all, 1 all the way.", low=0, high=1,
        search={"reweighting": Range(0, 1)},
    )  # fmt: skip

    @property
    def uses_group(self) -> bool:
        return True

    def skip_reason(self, task: Task, data: Data) -> str | None:
        if not data.rows.is_images and all(c.categorical for c in data.rows.schema.columns):
            return f"{self.label} changes numeric columns, and this data set has none"
        return super().skip_reason(task, data)

    def fit(self, train: Rows, draw: Draw) -> Handled:
        moves = {
            index: _moves(train.x[:, index], train.group, self.repair_level)
            for index, column in enumerate(train.schema.columns)
            if not column.categorical and self.repair_level
        }

        def transform(rows: Rows) -> Rows:
            x = rows.x.copy()
            for index, by_group in moves.items():
                for group, (old, new) in by_group.items():
                    members = rows.group == group
                    values = x[members, index]
                    beyond = values - values.clip(old[0], old[-1])
                    x[members, index] = (
                        np.interp(values, old, new) + (1 - self.repair_level) * beyond
                    )
            return replace(rows, x=x)

        return Handled(transform(train), transform)


def _moves(values: Array, group: Array, level: float) -> dict[int, tuple[Array, Array]]:
    """Each group's distinct values, and what they become.

    As in aif360, each group's distinct values are cut into equally many buckets, and a value
    moves by rank towards the lower median, over the groups, of its bucket's lower medians.
    """
    seen = ~np.isnan(values)
    distinct, rank = np.unique(values[seen], return_inverse=True)
    ranks = {int(code): np.unique(rank[group[seen] == code]) for code in np.unique(group[seen])}
    if len(ranks) < 2:
        return {}
    buckets = min(len(own) for own in ranks.values())
    shares = np.r_[0, np.cumsum(np.full(buckets, 1 / buckets))]
    edges = {code: np.rint(shares * len(own)).astype(np.intp) for code, own in ranks.items()}
    medians = [own[(edges[code][:-1] + edges[code][1:] - 1) // 2] for code, own in ranks.items()]
    target = np.sort(medians, axis=0)[(len(ranks) - 1) // 2]
    moves = {}
    for code, own in ranks.items():
        steps = np.rint((np.repeat(target, np.diff(edges[code])) - own) * level).astype(np.intp)
        moves[code] = distinct[own], distinct[own + steps]
    return moves
