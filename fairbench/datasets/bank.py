from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from fairbench.core.components import Card
from fairbench.datasets.raw import raw_file, read_raw
from fairbench.datasets.tabular import Tabular

if TYPE_CHECKING:
    import pandas as pd

URL = "https://archive.ics.uci.edu/ml/machine-learning-databases/00222/bank.zip"
SHA256 = "d1513ec63b385506f7cfce9f2c5caa9fe99e7ba4e8c3fa264b3aaf0f849ed32d"

_COLUMNS = [
    "age", "job", "marital", "education", "default", "balance", "housing", "loan", "contact", "day",
    "month", "duration", "campaign", "pdays", "previous", "poutcome", "y",
]  # fmt: skip
_UNKNOWN_IS_MISSING = ["job", "education", "contact"]


@dataclass(frozen=True)
class Bank(Tabular):
    """Term deposits opened by 45,211 bank clients, by age or marital status."""

    name = "bank"
    card = Card(
        source="UCI Machine Learning Repository, Bank Marketing (bank-full.csv). Downloaded on "
        "first use.",
        terms="CC BY 4.0",
        citation="Moro, Rita and Cortez, Bank Marketing, UCI Machine Learning Repository.",
        target="y: whether the client opened a deposit",
        favorable="yes",
        groups="age (privileged: 25 or over), marital (married)",
        problems="'unknown' is a missing value in job, education and contact; in poutcome it means "
        "no earlier campaign, as does -1 in pdays. duration is known only after the call, so it is "
        "a feature only under protocol=thesis. aif360 and the thesis use another file of this "
        "study, bank-additional-full.csv.",
    )
    targets: ClassVar = {"y": "yes"}
    groups: ClassVar = {"age": ">=25", "marital": "married"}

    def table(self) -> pd.DataFrame:
        path = raw_file("bank/bank-full.csv", URL, sha256=SHA256, member="bank-full.csv")
        frame = read_raw(path, _COLUMNS)
        answers = frame[_UNKNOWN_IS_MISSING]
        frame[_UNKNOWN_IS_MISSING] = answers.mask(answers == "unknown")
        return frame

    def usual_features(self, columns: Sequence[str]) -> Sequence[str]:
        return [name for name in columns if self.as_thesis or name != "duration"]
