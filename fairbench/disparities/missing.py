"""Hide feature values, at one rate for the privileged group and another for everyone else."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from fairbench.core.components import Disparity, Stage
from fairbench.core.data import Array, Data, Rows, Schema, Split
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.core.parameters import param
from fairbench.disparities import masks, thesis_masks
from fairbench.disparities.columns import column_named, columns_named

if TYPE_CHECKING:
    from fairbench.core.task import Task


@dataclass(frozen=True)
class Missing(Disparity):
    """Hide values in a different share of each group's rows."""

    name = "missing"

    rate_privileged: float = param(0.1, "Share of privileged rows that are hit.", low=0, high=1)
    rate_unprivileged: float = param(0.4, "Share of unprivileged rows that are hit.", low=0, high=1)
    strategy: str = param(
        "any_feature",
        "What a hit row loses: one random feature, the feature that best predicts the label, "
        "or each feature with probability 1/2.",
        choices=("one_feature", "top_feature", "any_feature"),
    )
    mechanism: str = param(
        "mcar",
        "Who is hit within a group: anyone, those high in another feature that stays observed, "
        "or those high in the values they lose.",
        choices=("mcar", "mar", "mnar"),
    )
    test_missing: bool = param(False, "Hide values in test rows too.")
    equal_rates: bool = param(False, "Hide as many values in all, at one rate for every group.")
    missing_features: str | None = param(None, "Hide only these features, joined by '+'.")
    mar_driver: str | None = param(
        None, "The feature that drives mar. By default, the second best predictor of the label."
    )
    mask_stream: str = param(
        "default",
        "Draw mcar masks as the thesis's author did, for real or for synthetic data.",
        choices=("default", "thesis", "thesis_synthetic"),
    )
    mask_seed: int | None = param(
        None, "One seed for the masks of all repeats.", low=0, high=2**32 - 1
    )
    test_seed: int | None = param(
        None, "Seed of one generated test set that all repeats share.", low=0, high=2**32 - 1
    )

    def skip_reason(self, task: Task, data: Data) -> str | None:
        if data.rows.is_images:
            return "values can be hidden in tables only, not in images"
        if not task.handlers_at(Stage.REPAIR) and not task.classifier.accepts_missing:
            return f"{task.classifier.label} cannot take missing values; add a handler such as mean"
        if task.reference.name == "native" and data.rows.has_missing:
            return "values are hidden in complete rows, and reference=native leaves them incomplete"
        candidates, driver = self._named_columns(data.rows.schema)
        if self.mechanism == "mar":
            if len(data.rows.schema.columns) < 2:
                return "mar needs two features: one to hide and one to drive it"
            if candidates == [driver]:
                return "the feature that drives mar must stay observed, so it cannot be hidden"
        return None

    def apply(self, split: Split, draw: Draw) -> Split:
        train = split.train
        columns, driver = self._columns(train)
        hit = {"train": train, "test": split.test} if self.test_missing else {"train": train}
        metrics = dict(split.metrics)
        for part, rows in hit.items():
            mask = np.zeros(rows.x.shape, bool)
            mask[:, columns] = self._mask(rows, train, columns, driver, draw, part)
            hit[part] = replace(rows, x=np.where(mask, np.nan, rows.x))
            metrics |= achieved_rates(
                mask, rows, "missing/" if part == "train" else "missing/test/"
            )
        names = [column.name for column in train.schema.columns]
        notes = split.notes
        if self.strategy == "top_feature":
            notes += (f"top_feature hid {names[columns[0]]!r}.",)
        if driver is not None:
            notes += (f"mar was driven by {names[driver]!r}, which stayed observed.",)
        return Split(hit["train"], hit.get("test", split.test), metrics, notes)

    def _named_columns(self, schema: Schema) -> tuple[list[int], int | None]:
        """The columns that may be hidden, and the driver if the user named one."""
        driver = None if self.mar_driver is None else column_named(schema, self.mar_driver)
        return columns_named(schema, self.missing_features), driver

    def _columns(self, train: Rows) -> tuple[list[int], int | None]:
        """The columns that lose values, and mar's driver, both chosen on training rows."""
        candidates, driver = self._named_columns(train.schema)
        if self.mechanism != "mar":
            if self.strategy != "top_feature" or len(candidates) == 1:
                return candidates, None
            driver = None
        best_first = masks.best_predictors(train)
        if self.mechanism == "mar":
            if driver is None:
                # Not the best one: it stays open to hiding, as under the other mechanisms.
                top = next(column for column in best_first if column in candidates)
                others = [column for column in best_first if column != top]
                driver = next((c for c in others if c not in candidates), None)
                driver = others[0] if driver is None and others else driver
            candidates = [column for column in candidates if column != driver]
            if driver is None or not candidates:
                raise InputError("mar needs two features: one to hide and one to drive it.")
        if self.strategy == "top_feature":
            candidates = [next(column for column in best_first if column in candidates)]
        return candidates, driver

    def _mask(
        self, rows: Rows, train: Rows, columns: list[int], driver: int | None, draw: Draw, part: str
    ) -> Array:
        rates = (self.rate_unprivileged, self.rate_privileged)
        if self.mask_seed is not None:
            draw = Draw(self.mask_seed, 0)
        if self.mask_stream != "default" and self.mechanism == "mcar":
            if self.equal_rates and rates[0] != rates[1]:
                pooled = float(np.where(rows.privileged, rates[1], rates[0]).mean())
                rates = (pooled, pooled)
            seed = draw.seed
            if part == "test":
                seed = draw.integer("missing/test") if self.test_seed is None else self.test_seed
            if self.mask_stream == "thesis_synthetic":
                return thesis_masks.synthetic(rows, len(columns), self.strategy, rates, seed)
            return thesis_masks.real(rows, len(columns), self.strategy, rates, seed)

        # No draw depends on the rates, so a higher rate hits the same rows and some more.
        rng = draw.rng(f"missing/{part}")
        risk = rng.logistic(size=len(rows))
        lots = rng.random((len(rows), len(columns)))
        pattern = masks.patterns(lots, several=self.strategy == "any_feature")
        if driver is not None:
            risk += masks.MECHANISM_STRENGTH * masks.standing(rows, train, [driver])[:, 0]
        elif self.mechanism == "mnar":
            lost = (masks.standing(rows, train, columns) * pattern).sum(axis=1)
            risk += masks.MECHANISM_STRENGTH * lost / np.sqrt(pattern.sum(axis=1))
        quotas = masks.quotas(rows, rates)
        hit = masks.most_at_risk(risk, rows.group, quotas)
        if not self.equal_rates or rates[0] == rates[1]:
            return pattern & hit[:, None]
        even = masks.apportion(int(quotas.sum()), np.bincount(rows.group, minlength=len(quotas)))
        return masks.moved(pattern, lots, hit, masks.most_at_risk(risk, rows.group, even))


def achieved_rates(mask: Array, rows: Rows, prefix: str) -> dict[str, float]:
    """The shares of rows that lost a value, and of cells that were hidden."""
    lost = mask.sum(axis=1)
    privileged = rows.privileged
    achieved = {}
    for side, counts in (
        ("", lost),
        ("privileged/", lost[privileged]),
        ("unprivileged/", lost[~privileged]),
    ):
        if len(counts):
            achieved[f"{prefix}{side}rows"] = int(np.count_nonzero(counts)) / len(counts)
            achieved[f"{prefix}{side}cells"] = int(counts.sum()) / (len(counts) * mask.shape[1])
    return achieved
