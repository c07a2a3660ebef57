from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from fairbench.core.components import Card
from fairbench.datasets.raw import UCI, raw_file, read_published
from fairbench.datasets.tabular import Tabular

if TYPE_CHECKING:
    import pandas as pd

URL = f"{UCI}/697/predict+students+dropout+and+academic+success.zip"
SHA256 = "3ef126de5cefff26eb11fbb4237f1a1401cb64b488e2f1d598c23cedeb4c45ae"

_CODES = (
    "Marital status", "Application mode", "Course", "Previous qualification", "Nacionality",
    "Mother's qualification", "Father's qualification", "Mother's occupation",
    "Father's occupation",
)  # fmt: skip
_FEATURES = [
    *_CODES, "Application order", "Daytime/evening attendance", "Previous qualification (grade)",
    "Admission grade", "Displaced", "Educational special needs", "Gender", "Scholarship holder",
    "Age at enrollment", "International", "Unemployment rate", "Inflation rate", "GDP",
]  # fmt: skip
_UNITS = ("credited", "enrolled", "evaluations", "approved", "grade", "without evaluations")
_AFTER_ENROLMENT = [
    "Debtor", "Tuition fees up to date",
    *(f"Curricular units {term} sem ({what})" for term in ("1st", "2nd") for what in _UNITS),
]  # fmt: skip


@dataclass(frozen=True)
class StudentDropout(Tabular):
    """Dropout of 4,424 students of a Portuguese polytechnic, by gender."""

    name = "student_dropout"
    card = Card(
        source="UCI Machine Learning Repository, Predict Students' Dropout and Academic Success. "
        "Downloaded on first use.",
        terms="CC BY 4.0",
        citation="Realinho and others, Predict Students' Dropout and Academic Success, UCI "
        "Machine Learning Repository.",
        target="dropout; or Target, with three classes",
        favorable="0 (graduated or still enrolled)",
        groups="Gender (privileged: 1, reportedly male)",
        problems="The twelve columns of curricular units are known only after enrolment, as "
        "Debtor and Tuition fees up to date may be, so none is a feature. No privileged value is "
        "settled, and group 1 has the lower base rate.",
    )
    targets: ClassVar = {"dropout": 0, "Target": "Graduate,Enrolled"}
    groups: ClassVar = {"Gender": 1}
    codes = _CODES

    def table(self) -> pd.DataFrame:
        path = raw_file("student_dropout/data.csv", URL, sha256=SHA256, member="data.csv")
        frame = read_published(path, [*_FEATURES, *_AFTER_ENROLMENT, "Target"], sep=";")
        return frame.assign(dropout=(frame["Target"] == "Dropout").astype(int))

    def usual_features(self, columns: Sequence[str]) -> Sequence[str]:
        return _FEATURES
