from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from fairbench.core.components import Card
from fairbench.datasets.raw import raw_file, read_raw
from fairbench.datasets.tabular import Tabular

if TYPE_CHECKING:
    import pandas as pd

URL = (
    "https://raw.githubusercontent.com/propublica/compas-analysis/"
    "bafff5da3f2e45eca6c2d5055faad269defd135a/compas-scores-two-years.csv"
)
SHA256 = "c451db85908b2f7fef1d83203bedf6b71ecda0d5af468d82ae62178f91d0cc7d"

_FEATURES = [
    "sex", "race", "age", "juv_fel_count", "juv_misd_count", "juv_other_count", "priors_count",
    "c_charge_degree",
]  # fmt: skip
INDICATORS = [
    "age_cat=25 to 45", "age_cat=Greater than 45", "age_cat=Less than 25",
    "priors_count=0", "priors_count=1 to 3", "priors_count=More than 3",
    "c_charge_degree=F", "c_charge_degree=M",
]  # fmt: skip


@dataclass(frozen=True)
class Compas(Tabular):
    """Rearrest within two years of 5,278 Broward County defendants, by race or sex."""

    name = "compas"
    card = Card(
        source="ProPublica, from Broward County records. Downloaded on first use.",
        terms="None stated. fairbench does not redistribute it.",
        citation="Angwin, Larson, Mattu and Kirchner, ProPublica's COMPAS analysis.",
        target="two_year_recid: a new charge within two years",
        favorable="0 (no recidivism)",
        groups="race (privileged: Caucasian, against African-American), sex (Female)",
        problems="The label records arrests, not offenses, so it carries any bias in policing. "
        "ProPublica's filter is applied, and other races are left out.",
    )
    targets: ClassVar = {"two_year_recid": 0}
    groups: ClassVar = {"race": "Caucasian", "sex": "Female"}

    def table(self) -> pd.DataFrame:
        import pandas as pd

        path = raw_file("compas/compas-scores-two-years.csv", URL, sha256=SHA256)
        kept = [*_FEATURES, "age_cat", "two_year_recid"]
        raw = read_raw(path, [*kept, "days_b_screening_arrest", "is_recid", "score_text"])
        frame = raw.loc[
            raw["days_b_screening_arrest"].between(-30, 30)
            & (raw["is_recid"] != -1)
            & (raw["c_charge_degree"] != "O")
            & raw["score_text"].notna()
            & raw["race"].isin(["Caucasian", "African-American"]),
            kept,
        ]
        priors = pd.cut(
            frame["priors_count"], [-1, 0, 3, float("inf")], labels=["0", "1 to 3", "More than 3"]
        )
        bands = frame.assign(age_cat=frame["age_cat"].str.replace("-", "to"), priors_count=priors)
        indicators = pd.get_dummies(
            bands[["age_cat", "priors_count", "c_charge_degree"]], prefix_sep="=", dtype=float
        ).reindex(columns=INDICATORS, fill_value=0.0)
        return frame.join(indicators).assign(
            female=(frame["sex"] == "Female").astype(float),
            caucasian=(frame["race"] == "Caucasian").astype(float),
        )

    def usual_features(self, columns: Sequence[str]) -> Sequence[str]:
        if not self.as_thesis:
            return _FEATURES
        _, groups = self.label_columns(columns)
        flags = {"sex": "female", "race": "caucasian"}
        return [*(flag for name, flag in flags.items() if name not in groups), *INDICATORS]
