"""A threshold for each group on the audited scores, such that one rate is the same for all."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from fairbench.audit.attributes import Attribute
from fairbench.audit.columns import places_of
from fairbench.audit.counting import Decisions
from fairbench.audit.subject import Donors, Rule, Subject
from fairbench.audit.table import AuditedTable
from fairbench.audit.training_data import FOLDS, folds_of
from fairbench.core.data import Array
from fairbench.core.errors import InputError
from fairbench.datasets.reading.numbers import with_numbers

EQUALIZED = {"selection_rate": "equal selection rates", "fnr": "equal wrong refusals"}
_FEWEST_FOR_OWN_THRESHOLD = 30


def title(rate: str) -> str:
    return f"a threshold for each group on the same scores, for {EQUALIZED[rate]}"


class Thresholded(Subject):
    """Everyone is decided by thresholds that were set on the other four fifths of the people."""

    uses_group = True

    def __init__(
        self, inner: Subject, table: AuditedTable, attribute: Attribute, rate: str, seed: int
    ) -> None:
        if rate == "fnr" and not table.outcome:
            raise InputError("thresholds=fnr needs the true outcomes. Give target and favorable.")
        cases = table.cases
        self._inner, self._attribute = inner, attribute
        self._weight = (
            np.where(cases.label == 1, cases.weight, 0) if rate == "fnr" else cases.weight
        )
        self._fold = folds_of(cases.person, len(table), seed)
        self.kind, self.is_probability = inner.kind, inner.is_probability
        self.description = f"{inner.description}, with {title(rate)} by {attribute.name}"
        self.identity = f"{inner.identity} {rate} {attribute.name} {seed}"

    def _fit(self, decisions: Decisions, left_out: list[int]) -> Array:
        """A row of thresholds for each fold that is left out; the last column serves a blank.

        Each group gets the rate that everyone has now, as nearly as ties allow. One that is too
        small for a threshold of its own gets the common one.
        """
        if decisions.score is None:
            raise InputError("thresholds needs scores, and there are only decisions.")
        score, codes = decisions.score, self._attribute.codes
        counted = np.flatnonzero(self._weight)
        order = counted[np.argsort(-score[counted])]
        share = np.average(decisions.selected, weights=self._weight)

        def thresholds(rows: Array) -> list[float]:
            fold, weight, own = self._fold[rows], self._weight[rows], score[rows]
            return [_threshold(own, np.where(fold == at, 0, weight), share) for at in left_out]

        found = np.tile(thresholds(order), (len(self._attribute) + 1, 1))
        by_group = order[np.argsort(codes[order].astype(np.int16), kind="stable")]
        ends = np.cumsum(np.bincount(codes[order] + 1))
        for group, rows in enumerate(np.split(by_group, ends[:-1])[1:]):
            if len(rows) >= _FEWEST_FOR_OWN_THRESHOLD:
                found[group] = thresholds(rows)
        return found.T

    @cached_property
    def _by_fold(self) -> Array:
        return self._fit(self._inner.decisions, list(range(FOLDS)))

    def _apply(self, decisions: Decisions, thresholds: Array, rows: Array | slice) -> Decisions:
        assert decisions.score is not None
        own = thresholds[self._fold[rows] % len(thresholds), self._attribute.codes[rows]]
        return Decisions(decisions.score >= own, decisions.score)

    @cached_property
    def decisions(self) -> Decisions:
        inner, everyone = self._inner.decisions, slice(None)
        halves = [self._apply(each, self._fit(each, [-1]), everyone) for each in inner.halves]
        self.notes = self._inner.notes
        return replace(self._apply(inner, self._by_fold, everyone), halves=halves)

    def ask(self, rows: Array, donors: Donors) -> Decisions:
        return self._apply(self._inner.ask(rows, donors), self._by_fold, rows)

    def rule(self) -> Rule:
        inner, attribute = self._inner.rule(), self._attribute.take(slice(0))
        (thresholds,) = self._fit(self._inner.decisions, [-1])
        columns = tuple(dict.fromkeys([*inner.columns, *attribute.columns]))

        def answer(frame: pd.DataFrame) -> tuple[Array, Array | None]:
            score = inner.answer(frame.iloc[:, places_of(inner.columns, columns)])[1]
            assert score is not None
            groups = frame.iloc[:, places_of(attribute.columns, columns)]
            groups = with_numbers(groups.set_axis(attribute.columns, axis=1), None, ".")
            return (score >= thresholds[attribute.codes_of(groups)]).astype(np.intp), score

        labels = inner.labels if len(inner.labels) == 2 else (False, True)
        return Rule(columns, labels, answer, inner.is_probability)


def _threshold(falling: Array, weight: Array, share: float) -> float:
    """Halfway between two scores, so that the weight above it is nearest to `share`."""
    ends = np.flatnonzero(np.diff(falling))
    above = np.cumsum(weight)
    candidates = np.r_[np.inf, (falling[ends] + falling[ends + 1]) / 2, -np.inf]
    return float(candidates[np.abs(np.r_[0, above[ends], above[-1]] - share * above[-1]).argmin()])
