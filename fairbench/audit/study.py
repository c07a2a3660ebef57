"""The audit as a study: cross-validated tasks, each against the audited pipeline."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from fairbench.core.components import Classifier, Dataset, Resplit
from fairbench.core.data import Array, Data, Split
from fairbench.core.draws import Draw
from fairbench.core.results import Measures, Predictions, Record
from fairbench.core.study import Study
from fairbench.core.task import Task
from fairbench.metrics.intervals import Contrast, Estimate
from fairbench.metrics.measure import rates_by_group
from fairbench.metrics.rates import Tally

FOLDS = 5
RATES = ("balanced_accuracy", "selection_rate", "tpr", "fpr")
_FEWEST_IN_CELL = 10


@dataclass(frozen=True)
class Folds(Resplit):
    """A data set whose repeats are folds, so that everyone is tested exactly once."""

    name = "folds"

    seed: int

    def split(self, data: Data, test_share: float, draw: Draw) -> Split:
        rows = data.rows
        first, person = rows.people()
        order = Draw(self.seed, 0).rng("folds").permutation(len(first))
        order = order[np.argsort(rows.group[first[order]], kind="stable")]
        held = np.zeros(len(first), bool)
        held[order[draw.repeat :: FOLDS]] = True
        return Split(rows.take(~held[person]), rows.take(held[person]))


@dataclass(frozen=True)
class AuditStudy(Study):
    """Other choices and stress tests, each against the audited pipeline."""

    name = "audit"
    default_dataset = "german"

    audited: Classifier | None = field(default=None, compare=False)  # the control's key has it
    # For each set of columns that one group lacks more often: who lacks one, by row number.
    lacking: Sequence[Array] = field(default=(), compare=False, repr=False)

    def defaults(self, dataset: Dataset, given: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"repeats": FOLDS, "test_share": 1 / FOLDS, "consistency_neighbors": 0}

    def control_for(self, task: Task) -> Task:
        classifier = self.audited or task.classifier
        design = replace(task.design, budget=None, per_group=False)
        return replace(task, disparity=None, handlers=(), classifier=classifier, design=design)

    def measure(
        self, task: Task, repeats: Sequence[Predictions], control: Sequence[Predictions] | None
    ) -> Measures:
        """Measures over all folds at once, which leaves one answer for each row."""
        everyone = Predictions.joined(repeats)
        tally = Tally([everyone])
        contrasts = {f"gap/{rate}": tally.contrast(rate) for rate in RATES}
        if control:
            other = Tally([Predictions.joined(control)])
            contrasts |= {f"induced/{r}": tally.contrast(r) - other.contrast(r) for r in RATES}
        else:
            contrasts |= _by_group(everyone, tally) | self._by_completeness(everyone, tally)
        estimates = {name: e for name, each in contrasts.items() if (e := each.estimate())}
        found = Measures(details={"pooled": {name: astuple(e) for name, e in estimates.items()}})
        found.update(rates_by_group(tally), "pooled/")
        for name, estimate in estimates.items():
            if name.startswith(("gap/", "induced/")):
                found.metrics |= estimate.metrics(f"pooled/{name}")
        return found

    def _by_completeness(self, everyone: Predictions, tally: Tally) -> dict[str, Contrast]:
        """Each gap in two parts: that among people who have the values, and the rest."""
        parts = {}
        for index, lacks in enumerate(self.lacking):
            complete = ~lacks[everyone.row]
            if (
                _fewest_people(tally, complete, 2 * tally.side + tally.positive, 4)
                < _FEWEST_IN_CELL
            ):
                continue
            among = Tally([everyone.mapped(partial(_weighing_only, ~lacks))])
            for rate in RATES:
                part = parts[f"complete/{index}/{rate}"] = among.contrast(rate)
                parts[f"incomplete/{index}/{rate}"] = tally.contrast(rate) - part
        return parts


def estimates_of(record: Record) -> dict[str, Estimate]:
    return {name: Estimate(*each) for name, each in record.details()["pooled"].items()}


def _weighing_only(counted: Array, answers: Predictions) -> Predictions:
    """The other rows stay, with no weight, so that the result can be paired with the whole."""
    weight = np.ones(len(answers.row)) if answers.case_weight is None else answers.case_weight
    return replace(answers, case_weight=weight * counted[answers.row])


def _against_privileged(group: int, answers: Predictions) -> Predictions:
    return answers.take(answers.privileged | (answers.group == group))


def _fewest_people(tally: Tally, among: Array, cell: Array, cells: int) -> int:
    return min(len(np.unique(tally.person[among & (cell == each)])) for each in range(cells))


def _by_group(everyone: Predictions, whole: Tally) -> dict[str, Contrast]:
    """Each unprivileged group against the privileged, since an average can hide one."""
    others = np.unique(everyone.group[~everyone.privileged])
    contrasts: dict[str, Contrast] = {}
    for group in others if len(others) > 1 else ():
        members = everyone.group == group
        if _fewest_people(whole, members, whole.positive, 2) >= _FEWEST_IN_CELL:
            tally = Tally([everyone.mapped(partial(_against_privileged, group))])
            contrasts |= {f"group/{group}/{rate}": tally.contrast(rate) for rate in RATES}
    return contrasts
