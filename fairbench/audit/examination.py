"""The subject's rates in every group, and the gaps among them that are sure."""

from dataclasses import dataclass

import numpy as np

from fairbench.audit.counting import UNKNOWN, measure
from fairbench.audit.estimates import Rates
from fairbench.audit.groups import EVERYONE, Groups
from fairbench.audit.harms import Harms
from fairbench.audit.subject import Subject
from fairbench.audit.table import AuditedTable
from fairbench.metrics.collapse import is_one_answer


@dataclass(frozen=True, eq=False)
class Examination:
    table: AuditedTable
    subject: Subject
    groups: Groups
    rates: Rates
    harms: Harms
    useful: bool  # false for a model that gives nearly everyone one answer

    def rate(self, name: str, group: int = EVERYONE) -> float:
        return float(self.rates[name].value[group]) if name in self.rates else np.nan


def examine(table: AuditedTable, subject: Subject) -> Examination:
    cases, decisions = table.cases, subject.decisions
    label = np.where(cases.label == UNKNOWN, np.nan, cases.label)
    groups = Groups(table.attributes, cases, label if table.outcome else decisions.selected)
    rates = measure(cases, groups.partitions, decisions)
    selected, good = (rates[name].value[EVERYONE] for name in ("selection_rate", "base_rate"))
    rarer_label = min(good, 1 - good) if table.outcome else 0
    collapsed = is_one_answer(min(selected, 1 - selected), rarer_label)
    # Decisions that were really made are what they are, however few are selected.
    useful = subject.kind == "decisions" or not collapsed
    harms = Harms(groups, rates, of_labels_only=not useful and subject.kind != "fitted")
    return Examination(table, subject, groups, rates, harms, useful)
