from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from fairbench.core.components import Card
from fairbench.datasets.raw import shipped
from fairbench.datasets.tabular import Tabular

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = [
    "status", "month", "credit_history", "purpose", "credit_amount", "savings", "employment",
    "installment_rate", "personal_status", "other_debtors", "residence_since", "property", "age",
    "installment_plans", "housing", "number_of_credits", "skill_level", "people_liable_for",
    "telephone", "foreign_worker", "credit",
]  # fmt: skip


@dataclass(frozen=True)
class German(Tabular):
    """Credit risk of 1,000 German borrowers, by age or sex."""

    name = "german"
    card = Card(
        source="UCI Machine Learning Repository, Statlog (German Credit Data). Ships with "
        "fairbench.",
        terms="CC BY 4.0",
        citation="Hofmann, Statlog (German Credit Data), UCI Machine Learning Repository.",
        target="credit: good or bad",
        favorable="good",
        groups="age (privileged: over 25), sex (male)",
        problems="Sex is derived from a column that mixes it with marital status (A92 and A95 as "
        "female, as in aif360), and that coding is disputed. Only 190 people are 25 or under.",
    )
    targets: ClassVar = {"credit": "good"}
    groups: ClassVar = {"age": ">25", "sex": "male"}

    def table(self) -> pd.DataFrame:
        import pandas as pd

        frame = pd.read_csv(shipped("german.data.xz"), sep=" ", names=_COLUMNS)
        credit = frame.pop("credit").map({1: "good", 2: "bad"})
        female = frame.pop("personal_status").isin(["A92", "A95"])
        if self.as_thesis:
            frame = pd.get_dummies(frame, prefix_sep="=", dtype=float)
        return frame.assign(sex=female.map({True: "female", False: "male"}), credit=credit)

    def usual_features(self, columns: Sequence[str]) -> Sequence[str]:
        return [name for name in columns if name != "sex"] if self.as_thesis else columns
