"""What is audited: decisions in the table, a fitted model, or a pipeline that we train."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from fairbench.audit.counting import Decisions
from fairbench.audit.selection import answer_by_score
from fairbench.audit.table import AuditedTable
from fairbench.core.data import Array
from fairbench.core.errors import InputError

# For some features, by their place: the row of the table from which each asked row takes its cell.
Donors = Mapping[int, Array]


@dataclass(frozen=True, eq=False)
class Rule:
    """How to answer for new rows."""

    columns: tuple[Any, ...]  # that it needs
    labels: tuple[Any, ...]  # its possible answers; of two, the second is favorable
    # From those columns: each row's place in `labels`, and its score.
    answer: Callable[[pd.DataFrame], tuple[Array, Array | None]]
    is_probability: bool


class Subject:
    kind: str  # decisions, fitted, trained or stand_in
    description: str
    identity: str  # changes whenever its answers could
    is_probability: bool  # its scores are
    uses_group = False
    notes: tuple[str, ...] = ()

    @property
    def decisions(self) -> Decisions:
        raise NotImplementedError

    def ask(self, rows: Array, donors: Donors) -> Decisions:
        """Its answers for these rows, had they other cells. Decisions cannot be asked again."""
        raise NotImplementedError

    def rule(self) -> Rule:
        raise NotImplementedError


class Column(Subject):
    """Decisions or scores that are already in the table."""

    kind = "decisions"

    def __init__(self, table: AuditedTable) -> None:
        assert table.selection
        self._selection, self._name = table.selection, table.decision
        self.description = f"the decisions in the table (selected: {table.selection.words})"
        self.identity, self.is_probability = "column", table.selection.is_probability

    @property
    def decisions(self) -> Decisions:
        return self._selection.decisions

    def rule(self) -> Rule:
        if not self._selection.cut:
            raise InputError("Decisions without scores leave no model to return.")
        answer = partial(answer_by_score, self._selection.cut, self.is_probability)
        return Rule((self._name,), (False, True), answer, self.is_probability)
