"""The audit's trials as a study: cross-validated tasks, each against the audited pipeline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fairbench.audit.counting import Cases, Decisions, Partition, changes, measure
from fairbench.audit.estimates import Estimates, Rates
from fairbench.audit.training_data import FOLDS
from fairbench.audit.values import number
from fairbench.core.components import Dataset
from fairbench.core.results import Measures, Predictions, Record
from fairbench.core.study import Study
from fairbench.core.task import Task
from fairbench.metrics.rates import SIDES

RATES = ("balanced_accuracy", "selection_rate", "tpr", "fpr")


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that trials use, in their order in the table."""

    cases: Cases
    partitions: Sequence[Partition]
    audited: Decisions | None  # a fitted model's own; the control is only its clone


@dataclass(frozen=True)
class AuditStudy(Study):
    """Other choices and stress tests, each against the audited pipeline."""

    name = "audit"
    version = 2
    default_dataset = "german"

    sample_hash: str = ""
    sample: Sample | None = field(default=None, compare=False, repr=False)
    audited: Task | None = field(default=None, compare=False, repr=False)  # in the control's key

    def defaults(self, dataset: Dataset, given: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"repeats": FOLDS, "test_share": 1 / FOLDS, "consistency_neighbors": 0}

    def control_for(self, task: Task) -> Task | None:
        return self.audited and replace(self.audited, study=self)

    def measure(
        self, task: Task, repeats: Sequence[Predictions], control: Sequence[Predictions] | None
    ) -> Measures:
        """Measures over all folds at once, which leaves one answer for each row."""
        assert self.sample
        cases, everyone = self.sample.cases, Predictions.joined(repeats)
        own, found = _decisions(everyone), Measures()
        before = _decisions(Predictions.joined(control)) if control else self.sample.audited
        if before:
            changed = changes(cases, self.sample.partitions, own, before)
            found.details["changes"] = {rate: _as_lists(each) for rate, each in changed.items()}

        side = everyone.privileged[np.argsort(everyone.row)].astype(np.intp)
        partitions = [Partition(side, 2), Partition(0 * side, 1)]
        rates = measure(cases, partitions, own.without_scores())
        gaps = {"gap": rates}
        if control and before:
            gaps["induced"] = changes(
                cases, partitions, own.without_scores(), before.without_scores()
            )
        for rate in RATES:
            pooled = dict(
                zip((*(f"{s}/{rate}" for s in SIDES), rate), rates[rate].value, strict=True)
            )
            for name, each in gaps.items():
                ends = (f"{name}/{rate}{end}" for end in ("", "_low", "_high"))
                pooled |= dict(zip(ends, each[rate].gap(0, 1), strict=True))
            found.metrics |= {f"pooled/{n}": float(v) for n, v in pooled.items() if np.isfinite(v)}
        return found


def _decisions(answers: Predictions) -> Decisions:
    order = np.argsort(answers.row)
    selected = np.isin(answers.y_pred[order], answers.schema.favorable)
    return Decisions(selected, answers.score[order], list(map(_decisions, answers.halves)))


def _as_lists(change: Estimates) -> list[list[float | None]]:
    return [list(map(number, each)) for each in (change.value, change.variance, *change.halves)]


def changes_of(record: Record) -> Rates:
    tables = {rate: np.array(rows, float) for rate, rows in record.details()["changes"].items()}
    return {
        rate: Estimates(each[0], each[1], np.full(each.shape[1], np.nan), each[2:])
        for rate, each in tables.items()
    }
