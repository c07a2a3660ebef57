from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from fairbench.core.components import Card
from fairbench.datasets.raw import raw_file, read_published
from fairbench.datasets.tabular import Tabular

if TYPE_CHECKING:
    import pandas as pd

URL = "https://storage.googleapis.com/lawschool_dataset/bar_pass_prediction.csv"

_FEATURES = ["race1", "gender", "lsat", "ugpa", "fulltime", "fam_inc", "tier", "DOB_yr"]
_AFTER_ADMISSION = ["decile1", "decile1b", "decile3", "zfygpa", "zgpa"]


@dataclass(frozen=True)
class LawSchool(Tabular):
    """Bar exam results of 22,407 US law students, by race or gender."""

    name = "law_school"
    card = Card(
        source="The Law School Admission Council's bar passage study, as a third party hosts it. "
        "Downloaded on first use.",
        terms="Unclear: FairGround lists CC BY-SA 4.0, but no grant by the Council is known. "
        "fairbench does not redistribute it.",
        citation="Wightman, the LSAC bar passage study, 1998.",
        target="pass_bar: whether the student passed in the end",
        favorable="1",
        groups="race1 (privileged: white), gender (male)",
        problems="95% pass. Grades in law school (decile1, decile1b, decile3, zfygpa, zgpa) come "
        "after admission, and are features only if named. The file's other results of the exam, "
        "its earlier prediction, and its copies of race, gender and other columns are not read.",
    )
    targets: ClassVar = {"pass_bar": 1}
    groups: ClassVar = {"race1": "white", "gender": "male"}

    def table(self) -> pd.DataFrame:
        path = raw_file("law_school/bar_pass_prediction.csv", URL)
        return read_published(path, [*_FEATURES, *_AFTER_ADMISSION, "pass_bar"])

    def usual_features(self, columns: Sequence[str]) -> Sequence[str]:
        return _FEATURES
