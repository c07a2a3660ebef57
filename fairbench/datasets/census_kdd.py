from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from fairbench.core.components import Card
from fairbench.datasets.raw import UCI, raw_file, read_published
from fairbench.datasets.tabular import Tabular

if TYPE_CHECKING:
    import pandas as pd

URL = f"{UCI}/117/census+income+kdd.zip"
SHA256 = "98402b1ab879573d0a7f38a699a40258080e25e33d3401e7bf9c96d3fa0fab8c"

_COLUMNS = [
    "age", "class_worker", "industry_code", "occupation_code", "education", "wage_per_hour",
    "enrolled", "marital_status", "major_industry", "major_occupation", "race", "hispanic_origin",
    "sex", "union_member", "unemployment_reason", "employment_status", "capital_gains",
    "capital_losses", "dividends", "tax_filer", "previous_region", "previous_state",
    "household_status", "household_summary", "weight", "migration_msa", "migration_region",
    "migration_within_region", "same_house", "previous_sunbelt", "employer_size",
    "family_under_18", "father_country", "mother_country", "own_country", "citizenship",
    "self_employed", "veteran_questionnaire", "veteran_benefits", "weeks_worked", "year", "income",
]  # fmt: skip
_NO_FEATURES = ("weight", "capital_gains", "capital_losses", "dividends")


@dataclass(frozen=True)
class CensusKdd(Tabular):
    """Income of 99,762 people in the US Current Population Survey, by sex or race."""

    name = "census_kdd"
    card = Card(
        source="UCI Machine Learning Repository, Census-Income (KDD): the surveys of 1994 and "
        "1995. Only its test file is used. Downloaded on first use.",
        terms="CC BY 4.0",
        citation="US Census Bureau, Census-Income (KDD), UCI Machine Learning Repository.",
        target="income: over $50,000 a year or not",
        favorable=">50K",
        groups="sex (privileged: Male), race (White)",
        problems="Rows count by the survey's weight, unless weight=none. Capital gains, capital "
        "losses and dividends are parts of income, and are features only if named. A quarter of "
        "the rows are children. The four columns on migration are blank for all of 1995.",
    )
    targets: ClassVar = {"income": ">50K"}
    groups: ClassVar = {"sex": "Male", "race": "White"}
    cases: ClassVar = {"weight": "weight"}
    codes = ("industry_code", "occupation_code", "self_employed", "veteran_benefits")

    def table(self) -> pd.DataFrame:
        member = "census.tar.gz/census-income.test"
        path = raw_file("census_kdd/census-income.test", URL, sha256=SHA256, member=member)
        frame = read_published(path, _COLUMNS, names=_COLUMNS, na_values="?")
        return frame.assign(income=frame["income"].map({"50000+.": ">50K", "- 50000.": "<=50K"}))

    def usual_features(self, columns: Sequence[str]) -> Sequence[str]:
        return [name for name in columns if name not in _NO_FEATURES]
