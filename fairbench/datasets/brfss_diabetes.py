from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from fairbench.core.components import Card
from fairbench.datasets.raw import UCI, raw_file, read_published
from fairbench.datasets.tabular import Tabular

if TYPE_CHECKING:
    import pandas as pd

URL = f"{UCI}/891/data.csv"
SHA256 = "9f71fda9d4ae5f4878c99b9233b6a16accfa9a17c194116a6b78100540934964"

_COLUMNS = [
    "HighBP", "HighChol", "CholCheck", "BMI", "Smoker", "Stroke", "HeartDiseaseorAttack",
    "PhysActivity", "Fruits", "Veggies", "HvyAlcoholConsump", "AnyHealthcare", "NoDocbcCost",
    "GenHlth", "MentHlth", "PhysHlth", "DiffWalk", "Sex", "Age", "Education", "Income",
    "Diabetes_binary",
]  # fmt: skip


@dataclass(frozen=True)
class BrfssDiabetes(Tabular):
    """Diabetes in 253,680 answers to a US telephone survey, by sex."""

    name = "brfss_diabetes"
    card = Card(
        source="UCI Machine Learning Repository, CDC Diabetes Health Indicators: the BRFSS survey "
        "of 2015, as Teboul cleaned it. Downloaded on first use.",
        terms="CC0",
        citation="Teboul, CDC Diabetes Health Indicators, UCI Machine Learning Repository.",
        target="Diabetes_binary: self-reported diabetes",
        favorable="0 (no diabetes)",
        groups="Sex (privileged: 1, male); Income (1 to 8) and Age (1 to 13) need privileged",
        problems="The survey's weights and its incomplete rows were removed before publication, "
        "so rates are not those of the population. Sources disagree on whether prediabetes "
        "counts as 1. Equal rows are different people. There is no column for race.",
    )
    targets: ClassVar = {"Diabetes_binary": 0}
    groups: ClassVar = {"Sex": 1}

    def table(self) -> pd.DataFrame:
        return read_published(raw_file("brfss_diabetes/data.csv", URL, sha256=SHA256), _COLUMNS)
