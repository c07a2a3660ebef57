"""Hide feature values, at one rate for the privileged group and another for everyone else."""

from __future__ import annotations

from collections.abc import Iterator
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
from fairbench.disparities.rules import read_rules

if TYPE_CHECKING:
    from fairbench.core.task import Task

_MECHANISMS = ("mcar", "mar", "mnar", "mcar+mar", "mcar+mnar", "mar+mnar", "mcar+mar+mnar")
_AT_TEST = ("mechanism", "rate_privileged", "rate_unprivileged", "missing_rules")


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
        "or those high in the values they lose. A mixture hits equally many in each way.",
        choices=_MECHANISMS,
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
    missing_rules: str | None = param(
        None, "Hide single columns by rules, as in 'income: mnar 0.1 0.4; job: 0.5 if age > 60'."
    )
    test_mechanism: str | None = param(
        None, "Hide test values too, by this mechanism.", choices=_MECHANISMS
    )
    test_rate_privileged: float | None = param(
        None, "Hide test values too, in this share of privileged rows.", low=0, high=1
    )
    test_rate_unprivileged: float | None = param(
        None, "Hide test values too, in this share of unprivileged rows.", low=0, high=1
    )
    test_missing_rules: str | None = param(None, "Hide test values too, by these rules.")
    own_missing: str = param(
        "repair",
        "Repair the table's own missing values first, or keep them for the handler too.",
        choices=("repair", "keep"),
    )

    def __post_init__(self) -> None:
        for rules in filter(None, (self.missing_rules, self.test_missing_rules)):
            read_rules(rules)
        if self.missing_rules and (self.missing_features or self.strategy != "any_feature"):
            raise InputError(
                "missing_rules name their own columns; leave out missing_features and strategy."
            )

    def _parts(self) -> dict[str, Missing]:
        """The settings that hold in the training rows and, if any are hit, in the test rows."""
        changes = {n: v for n in _AT_TEST if (v := getattr(self, f"test_{n}")) is not None}
        if "missing_rules" in changes:
            changes |= {"missing_features": None, "strategy": "any_feature"}
        if self.test_missing or changes:
            return {"train": self, "test": replace(self, **changes)}
        return {"train": self}

    @property
    def _has_driver(self) -> bool:
        return "mar" in self.mechanism.split("+")

    def skip_reason(self, task: Task, data: Data) -> str | None:
        if data.rows.is_images:
            return "values can be hidden in tables only, not in images"
        if not task.handlers_at(Stage.REPAIR) and not task.classifier.accepts_missing:
            return f"{task.classifier.label} cannot take missing values; add a handler such as mean"
        if task.reference.name == "native" and data.rows.has_missing:
            return "values are hidden in complete rows, and reference=native leaves them incomplete"
        if self.own_missing == "keep" and (data.table is None or not data.rows.has_missing):
            return f"{task.dataset.label} has no missing values of its own to keep"
        if self.own_missing == "keep" and task.reference.name in ("drop", "indicator"):
            return f"own_missing=keep needs the table whole, and {task.reference.name} changes it"
        for settings in self._parts().values():
            for each, _ in settings._by_rule(data.rows):
                if reason := each._driver_problem(data.rows.schema):
                    return reason
        return None

    def _driver_problem(self, schema: Schema) -> str | None:
        candidates, driver = self._named_columns(schema)
        if not self._has_driver:
            return None
        if len(schema.columns) < 2:
            return "mar needs two features: one to hide and one to drive it"
        if candidates == [driver]:
            return "the feature that drives mar must stay observed, so it cannot be hidden"
        return None

    def apply(self, split: Split, draw: Draw) -> Split:
        train, metrics, notes = split.train, dict(split.metrics), list(split.notes)
        names = [column.name for column in train.schema.columns]
        parts = {"train": train, "test": split.test}
        for part, settings in self._parts().items():
            rows = parts[part]
            mask = np.zeros(rows.x.shape, bool)
            for number, (each, liable) in enumerate(settings._by_rule(rows, train)):
                columns, driver = each._columns(train)
                stream = f"{part}/rule {number}" if settings.missing_rules else part
                if liable.any():
                    hidden = each._mask(rows.take(liable), train, columns, driver, draw, stream)
                    mask[np.ix_(liable, np.array(columns))] |= hidden
                if each.strategy == "top_feature":
                    notes.append(f"top_feature hid {names[columns[0]]!r}.")
                if driver is not None:
                    notes.append(f"mar was driven by {names[driver]!r}, which stayed observed.")
            parts[part] = replace(rows, x=np.where(mask, np.nan, rows.x))
            metrics |= achieved_rates(
                mask, rows, "missing/" if part == "train" else "missing/test/"
            )
        if self.own_missing == "keep":
            parts = {part: _with_own_blanks(rows) for part, rows in parts.items()}
        return Split(parts["train"], parts["test"], metrics, tuple(dict.fromkeys(notes)))

    def _by_rule(self, rows: Rows, train: Rows | None = None) -> Iterator[tuple[Missing, Array]]:
        """Each rule as settings for one column, with the rows that it can hit.

        Without `train`, an open driver stays open.
        """
        everyone, schema = np.ones(len(rows), bool), rows.schema
        if not self.missing_rules:
            yield self, everyone
            return
        rules = read_rules(self.missing_rules)
        hidden = [column_named(schema, rule.column) for rule in rules]
        for rule, column in zip(rules, hidden, strict=True):
            rates = rule.rates or (self.rate_privileged, self.rate_unprivileged)
            each = replace(
                self, missing_rules=None, missing_features=schema.columns[column].name,
                rate_privileged=rates[0], rate_unprivileged=rates[1], mask_stream="default",
                mechanism=rule.mechanism or self.mechanism,
                mar_driver=rule.driver or self.mar_driver,
            )  # fmt: skip
            if each._has_driver:
                each = replace(each, mar_driver=_observed_driver(each, hidden, schema, train))
            yield each, rule.condition.holds(rows) if rule.condition else everyone

    def _named_columns(self, schema: Schema) -> tuple[list[int], int | None]:
        """The columns that may be hidden, and the driver if the user named one."""
        driver = None if self.mar_driver is None else column_named(schema, self.mar_driver)
        return columns_named(schema, self.missing_features), driver

    def _columns(self, train: Rows) -> tuple[list[int], int | None]:
        """The columns that lose values, and mar's driver, both chosen on training rows."""
        candidates, driver = self._named_columns(train.schema)
        if not self._has_driver:
            if self.strategy != "top_feature" or len(candidates) == 1:
                return candidates, None
            driver = None
        best_first = masks.best_predictors(train)
        if self._has_driver:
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
        noise = rng.logistic(size=len(rows))
        lots = rng.random((len(rows), len(columns)))
        pattern = masks.patterns(lots, several=self.strategy == "any_feature")
        mechanisms = self.mechanism.split("+")
        risks = dict.fromkeys(mechanisms, noise)
        if driver is not None:
            driving = masks.standing(rows, train, [driver])[:, 0]
            risks["mar"] = noise + masks.MECHANISM_STRENGTH * driving
        if "mnar" in mechanisms:
            lost = (masks.standing(rows, train, columns) * pattern).sum(axis=1)
            risks["mnar"] = noise + masks.MECHANISM_STRENGTH * lost / np.sqrt(pattern.sum(axis=1))
        risk = masks.mixed(list(risks.values()), rows.group, rng)
        quotas = masks.quotas(rows, rates)
        hit = masks.most_at_risk(risk, rows.group, quotas)
        if not self.equal_rates or rates[0] == rates[1]:
            return pattern & hit[:, None]
        even = masks.apportion(int(quotas.sum()), np.bincount(rows.group, minlength=len(quotas)))
        return masks.moved(pattern, lots, hit, masks.most_at_risk(risk, rows.group, even))


def _observed_driver(
    rule: Missing, hidden: list[int], schema: Schema, train: Rows | None
) -> str | None:
    """The driver of one rule, which no other rule may hide."""
    named = rule.mar_driver and column_named(schema, rule.mar_driver)
    if named in hidden or len(set(hidden)) == len(schema.columns):
        raise InputError(
            f"mar on {rule.missing_features} needs a driver that no rule hides. For one that is "
            "hidden, write the rule with 'if'."
        )
    if rule.mar_driver or train is None:
        return rule.mar_driver
    return next(schema.columns[c].name for c in masks.best_predictors(train) if c not in hidden)


def _with_own_blanks(rows: Rows) -> Rows:
    """Blank again, the cells that the table itself lacks."""
    assert rows.schema.source is not None
    loaded = rows.schema.source.data.rows
    own = np.isnan(loaded.x[np.searchsorted(loaded.row, rows.row)])
    return replace(rows, x=np.where(own, np.nan, rows.x))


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
