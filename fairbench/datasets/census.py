"""Two of the folktables tasks on the American Community Survey."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from fairbench.core.components import Card
from fairbench.core.errors import unknown
from fairbench.core.parameters import param
from fairbench.datasets.raw import raw_file, require_columns
from fairbench.datasets.tabular import Tabular

if TYPE_CHECKING:
    import pandas as pd

URL = "https://www2.census.gov/programs-surveys/acs/data/pums"

_SOURCE = (
    "US Census Bureau, American Community Survey (one state and year), with the task as "
    "folktables defines it. Downloaded on first use."
)
_TERMS = "The Census Bureau's terms of service"
_CITATION = "Ding, Hardt, Miller and Schmidt, folktables."
_SENSITIVE = {"AGEP": "<=45", "RAC1P": 1, "SEX": 1}
_RENAMED = {"RELSHIPP": "RELP", "STATE": "ST"}  # the Bureau's names from 2019 and from 2023


@dataclass(frozen=True)
class Census(Tabular):
    census_state: str = param("CA", "The US state of a census task, as two letters.")
    census_year: int = param(2018, "The survey year of a census task.", low=2014, high=2100)

    def survey(self, columns: Sequence[str]) -> pd.DataFrame:
        """These columns of the state's file, which lies where folktables would put it."""
        import pandas as pd
        from folktables.load_acs import _STATE_CODES

        state, year = self.census_state.upper(), self.census_year
        if state not in _STATE_CODES:
            raise unknown("census_state", self.census_state, _STATE_CODES)
        name = f"psam_p{_STATE_CODES[state]}.csv"
        if year < 2017:
            name = f"ss{year % 100}p{state.lower()}.csv"
        url = f"{URL}/{year}/1-Year/csv_p{state.lower()}.zip"
        path = raw_file(f"acs/{year}/1-Year/{name}", url, member=name)
        # The files have some 280 columns, and are read only as the Bureau publishes them.
        frame = pd.read_csv(path, usecols={*columns, *_RENAMED}.__contains__, skipinitialspace=True)
        return require_columns(frame.rename(columns=_RENAMED), columns, path)

    def task_table(self, task: Any, filtered_by: Sequence[str] = ()) -> pd.DataFrame:
        features, target, _ = task.df_to_pandas(
            self.survey([*task.features, task.target, *filtered_by])
        )
        return features.assign(**{task.target: target[task.target].astype(int)})


@dataclass(frozen=True)
class FolkIncome(Census):
    """Income over $50,000 in the US census (ACSIncome), by age, race or sex."""

    name = "folk_income"
    card = Card(
        source=_SOURCE,
        terms=_TERMS,
        citation=_CITATION,
        target="PINCP: 1 for an income over $50,000 (at least $50,000 under protocol=thesis)",
        favorable="1",
        groups="AGEP (privileged: 45 or under), RAC1P (1, White), SEX (1, male)",
        problems="Survey weights are not used. From 2019 RELP holds the recoded RELSHIPP. "
        "protocol=thesis takes all complete rows in place of the folktables filter, and reads "
        "codes as amounts.",
    )
    targets: ClassVar = {"PINCP": 1}
    groups = _SENSITIVE
    codes = ("COW", "MAR", "OCCP", "POBP", "RELP", "SEX", "RAC1P")

    def table(self) -> pd.DataFrame:
        from folktables import ACSIncome

        if not self.as_thesis:
            return self.task_table(ACSIncome, filtered_by=["PWGTP"])
        frame = self.survey([*ACSIncome.features, "PINCP"]).dropna()
        return frame.assign(PINCP=(frame["PINCP"] >= 50_000).astype(int))

    def usual_features(self, columns: Sequence[str]) -> Sequence[str]:
        return [name for name in columns if not (self.as_thesis and name in _SENSITIVE)]


@dataclass(frozen=True)
class FolkCoverage(Census):
    """Public health coverage at low incomes (ACSPublicCoverage), by race, sex or age."""

    name = "folk_coverage"
    card = Card(
        source=_SOURCE,
        terms=_TERMS,
        citation=_CITATION,
        target="PUBCOV: 1 for public health coverage",
        favorable="1",
        groups="RAC1P (privileged: 1, White), SEX (1, male), AGEP (45 or under)",
        problems="Survey weights are not used. A question that does not apply is category 0, as "
        "in folktables. ST is the same for everyone in one state, and is not a feature.",
    )
    targets: ClassVar = {"PUBCOV": 1}
    groups: ClassVar = {"RAC1P": 1, **_SENSITIVE}
    codes = ("MAR", "SEX", "ESP", "CIT", "MIG", "MIL", "ANC", "DREM", "ESR", "FER", "RAC1P")

    def table(self) -> pd.DataFrame:
        from folktables import ACSPublicCoverage

        return self.task_table(ACSPublicCoverage).drop(columns="ST")
