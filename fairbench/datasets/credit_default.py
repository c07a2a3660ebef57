from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from fairbench.core.components import Card
from fairbench.datasets.raw import UCI, raw_file, read_published
from fairbench.datasets.tabular import Tabular

if TYPE_CHECKING:
    import pandas as pd

URL = f"{UCI}/350/data.csv"
SHA256 = "45bcf4df62ff2e237a74eb155cabfb4bbbc171219a0637daef44fdad07503dd0"

_FEATURES = [
    "credit_limit", "sex", "education", "marriage", "age",
    *(f"{what}_{month}" for what in ("delay", "bill", "payment") for month in range(1, 7)),
]  # fmt: skip
_NAMES = {f"X{number}": name for number, name in enumerate(_FEATURES, 1)} | {"Y": "default"}
_VALUES = {
    "sex": {1: "male", 2: "female"},
    "education": {1: "graduate school", 2: "university", 3: "high school", 4: "other"},
    "marriage": {1: "married", 2: "single", 3: "other"},
}


@dataclass(frozen=True)
class CreditDefault(Tabular):
    """Missed payments of 30,000 credit card holders in Taiwan, by sex."""

    name = "credit_default"
    card = Card(
        source="UCI Machine Learning Repository, Default of Credit Card Clients: a Taiwanese "
        "bank's records of 2005. Downloaded on first use.",
        terms="CC BY 4.0",
        citation="Yeh and Lien, Default of Credit Card Clients, UCI Machine Learning Repository.",
        target="default: whether the next payment was missed",
        favorable="0 (no default)",
        groups="sex (privileged: male)",
        problems="The file's X1 to X23 and Y get names here. Undocumented codes of education (345 "
        "rows) and marriage (54) are missing values. The privileged group has the lower base rate.",
    )
    targets: ClassVar = {"default": 0}
    groups: ClassVar = {"sex": "male"}

    def table(self) -> pd.DataFrame:
        path = raw_file("credit_default/data.csv", URL, sha256=SHA256)
        frame = read_published(path, list(_NAMES)).rename(columns=_NAMES)
        return frame.assign(**{name: frame[name].map(names) for name, names in _VALUES.items()})
