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
    "age", "workclass", "fnlwgt", "education", "education_num", "marital_status", "occupation",
    "relationship", "race", "sex", "capital_gain", "capital_loss", "hours_per_week",
    "native_country", "income",
]  # fmt: skip


@dataclass(frozen=True)
class Adult(Tabular):
    """Income of 48,842 people in the 1994 US census, by race or sex."""

    name = "adult"
    card = Card(
        source="UCI Machine Learning Repository, Adult; both of its files. Ships with fairbench.",
        terms="CC BY 4.0",
        citation="Becker and Kohavi, Adult, UCI Machine Learning Repository.",
        target="income: over $50,000 a year or not",
        favorable=">50K",
        groups="race (privileged: White), sex (Male)",
        problems="3,620 rows have missing values. The threshold is a high one for 1994, and "
        "folk_income is the modern replacement. fnlwgt (a survey weight) and education (a copy of "
        "education_num) are not features.",
    )
    targets: ClassVar = {"income": ">50K"}
    groups: ClassVar = {"race": "White", "sex": "Male"}

    def table(self) -> pd.DataFrame:
        import pandas as pd

        frame = pd.concat(
            pd.read_csv(shipped(name), names=_COLUMNS, skipinitialspace=True, comment="|")
            for name in ("adult.data.xz", "adult.test.xz")
        )
        return frame.assign(income=frame["income"].str.rstrip("."))

    def usual_features(self, columns: Sequence[str]) -> Sequence[str]:
        return [name for name in columns if name not in ("fnlwgt", "education")]
