"""The fixed suites: their tables, scenarios, classifiers and reference methods.

Raise `VERSION` with any change that moves a published number.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fairbench.core.errors import unknown
from fairbench.core.options import listed
from fairbench.core.task import Task
from fairbench.engine.grid import expand

VERSION = 1
# Whose induced gap is ranked by default. It counts every row, whichever outcome is the rare one.
METRIC = "selection_rate"

# A table has another group than its default if that leaves under 15% on one side. The widest lose
# their columns of many categories, which would make a few methods cost more than all the rest.
_TABLES: dict[str, dict[str, Any]] = {
    "adult": {"group": "sex"},
    "bank": {"group": "marital"},
    "brfss_diabetes": {},
    "credit_default": {},
    "support2": {},
    "census_kdd": {
        "features": "age,class_worker,education,wage_per_hour,marital_status,major_occupation,"
        "race,union_member,tax_filer,migration_region,employer_size,citizenship,weeks_worked"
    },
    "compas": {},
    "law_school": {},
    "oulad": {},
    "student_dropout": {
        "ignore": "Nacionality,Mother's qualification,Father's qualification,"
        "Mother's occupation,Father's occupation"
    },
}
_WITH_OWN_BLANKS = ("adult", "bank", "support2", "census_kdd")  # in 5% of their rows or more
_HIDDEN = {"rate_privileged": 0.1, "rate_unprivileged": 0.6, "test_missing": True}
_SCENARIOS: dict[str, dict[str, Any]] = {
    "mcar": _HIDDEN,
    "mar": _HIDDEN | {"mechanism": "mar"},
    "mnar": _HIDDEN | {"mechanism": "mnar"},
    "shift": _HIDDEN
    | {"rate_unprivileged": 0.2, "test_mechanism": "mnar", "test_rate_unprivileged": 0.6},
    "mixture": _HIDDEN | {"mechanism": "mcar+mar+mnar"},
    "one_column": _HIDDEN | {"mechanism": "mnar", "strategy": "top_feature"},
    "own": {"disparity": "none"},
}
_DESIGN = {"repeats": 5, "test_share": 0.3, "cutoff": "base_rate", "consistency_neighbors": 0}
_BOOSTING = "boosting(boosting_rounds=25,boosting_leaves=6,boosting_rate=0.3)"
_QUICK_METHODS = (
    "drop", "mean", "median", "mode", "group_mean", "hot_deck", "indicator", "knn",
    "knn(knn_neighbors=1)", "mice", "softimpute", "iterative_svd",
)  # fmt: skip
_SLOW_METHODS = (
    "multiple_imputation",
    "missforest(missforest_trees=10,missforest_rounds=2)",
    "miwae(miwae_steps=500,miwae_samples=5,miwae_width=64)",
)


@dataclass(frozen=True)
class Suite:
    size: str
    tables: Sequence[str]
    scenarios: Sequence[str]
    classifiers: Sequence[str]
    methods: Sequence[str]
    max_rows: int

    @property
    def description(self) -> str:
        whole = "The" if self == SUITES[self.size].part(None, None) else "A part of the"
        return f"{whole} {self.size} benchmark, version {VERSION}."

    def part(self, tables: object, scenarios: object) -> "Suite":
        """With only these. None stands for all but `own`, which cannot be pooled with the rest."""
        scenarios = scenarios or [name for name in self.scenarios if name != "own"]
        part = replace(self, scenarios=_chosen("scenario", scenarios, self.scenarios))
        possible = [table for table in self.tables if part.scenarios_of(table)]
        return replace(part, tables=_chosen(f"table of the {self.size} suite", tables, possible))

    def scenarios_of(self, table: str) -> list[str]:
        return [name for name in self.scenarios if name != "own" or table in _WITH_OWN_BLANKS]

    def options(self, table: str, scenario: str) -> dict[str, Any]:
        """Those with which `fairbench run missing_values` runs any handler as the suite does."""
        data = {"dataset": table, "max_rows": self.max_rows, **_TABLES[table]}
        return data | _SCENARIOS[scenario] | _DESIGN | {"classifier": list(self.classifiers)}

    def tasks(self, table: str, scenario: str, handler: object) -> list[Task]:
        return expand("missing_values", self.options(table, scenario) | {"handler": handler})


SUITES: Mapping[str, Suite] = {
    "lite": Suite(
        "lite", list(_TABLES)[:5], list(_SCENARIOS)[:4], ["logistic"],
        [*_QUICK_METHODS, *_SLOW_METHODS], max_rows=12_000,
    ),
    "full": Suite(
        "full", list(_TABLES), list(_SCENARIOS), ["logistic", _BOOSTING], _QUICK_METHODS,
        max_rows=5_000,
    ),
}  # fmt: skip


def suite_named(size: str) -> Suite:
    if (name := str(size).strip().casefold()) not in SUITES:
        raise unknown("size", size, SUITES)
    return SUITES[name]


def _chosen(kind: str, wanted: object, known: Sequence[str]) -> list[str]:
    names = known if wanted is None else [str(name).casefold() for name in listed(wanted)]
    for name in set(names or [""]) - set(known):
        raise unknown(kind, name, known)
    return [name for name in known if name in names]
