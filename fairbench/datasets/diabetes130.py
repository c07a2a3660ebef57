from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from fairbench.core.components import Card
from fairbench.datasets.raw import UCI, raw_file, read_published
from fairbench.datasets.tabular import Tabular

if TYPE_CHECKING:
    import pandas as pd

URL = f"{UCI}/296/diabetes+130-us+hospitals+for+years+1999-2008.zip"
SHA256 = "0689e7ec031237dc63031b938805c48377748761a3b26acab621567afa24df97"

_MEMBER = "diabetic_data.csv"
_CODES = (
    "admission_type_id", "discharge_disposition_id", "admission_source_id", "diag_1", "diag_2",
    "diag_3",
)  # fmt: skip
_FEATURES = [
    "race", "gender", "age", *_CODES, "time_in_hospital", "payer_code", "medical_specialty",
    "num_lab_procedures", "num_procedures", "num_medications", "number_outpatient",
    "number_emergency", "number_inpatient", "number_diagnoses", "max_glu_serum", "A1Cresult",
    "metformin", "repaglinide", "nateglinide", "chlorpropamide", "glimepiride", "acetohexamide",
    "glipizide", "glyburide", "tolbutamide", "pioglitazone", "rosiglitazone", "acarbose",
    "miglitol", "troglitazone", "tolazamide", "insulin", "glyburide-metformin",
    "glipizide-metformin", "glimepiride-pioglitazone", "metformin-rosiglitazone",
    "metformin-pioglitazone", "change", "diabetesMed",
]  # fmt: skip
_DIED_OR_HOSPICE = (11, 13, 14, 19, 20, 21)


@dataclass(frozen=True)
class Diabetes130(Tabular):
    """Readmission after 99,343 hospital stays of people with diabetes, by gender or race."""

    name = "diabetes130"
    card = Card(
        source="UCI Machine Learning Repository, Diabetes 130-US Hospitals for Years 1999-2008. "
        "Downloaded on first use.",
        terms="CC BY 4.0",
        citation="Clore, Cios, DeShazo and Strack, Diabetes 130-US Hospitals for Years "
        "1999-2008, UCI Machine Learning Repository.",
        target="readmitted_in_30_days; or readmitted, with three classes",
        favorable="0 (not readmitted within 30 days); NO",
        groups="gender (privileged: Male), race (Caucasian)",
        problems="A patient has up to 40 stays, so rows are split by patient_nbr. The 2,423 stays "
        "that ended in death or a hospice are left out, since the discharge code gives their "
        "label away. None in A1Cresult and max_glu_serum means not tested, and is a category. "
        "weight is blank in 97% of rows, and is not a feature. Models predict little.",
    )
    targets: ClassVar = {"readmitted_in_30_days": 0, "readmitted": "NO"}
    groups: ClassVar = {"gender": "Male", "race": "Caucasian"}
    cases: ClassVar = {"person": "patient_nbr"}
    codes = _CODES

    def table(self) -> pd.DataFrame:
        path = raw_file(
            f"diabetes130/{_MEMBER}", URL, sha256=SHA256, member=_MEMBER,
            archive="dataset_diabetes.zip",
        )  # fmt: skip
        frame = read_published(
            path, ["patient_nbr", *_FEATURES, "weight", "readmitted"], member=_MEMBER,
            na_values=["?", "Unknown/Invalid"], keep_default_na=False, low_memory=False,
        )  # fmt: skip
        frame = frame[~frame["discharge_disposition_id"].isin(_DIED_OR_HOSPICE)]
        return frame.assign(readmitted_in_30_days=(frame["readmitted"] == "<30").astype(int))

    def usual_features(self, columns: Sequence[str]) -> Sequence[str]:
        return _FEATURES
