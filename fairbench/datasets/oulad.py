from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from fairbench.core.components import Card
from fairbench.datasets.raw import raw_file, read_published
from fairbench.datasets.tabular import Tabular

if TYPE_CHECKING:
    import pandas as pd

URL = "https://ndownloader.figshare.com/files/8606371"
SHA256 = "7e6f3e474a5eee00639d2a414a6c7e928745823c2d2c2563ca1780145f99b0d6"

_FEATURES = [
    "code_module", "code_presentation", "gender", "region", "highest_education", "imd_band",
    "age_band", "num_of_prev_attempts", "studied_credits", "disability",
]  # fmt: skip


@dataclass(frozen=True)
class Oulad(Tabular):
    """Results of 32,593 course enrolments at the Open University, by gender or disability."""

    name = "oulad"
    card = Card(
        source="The Open University Learning Analytics Dataset, 2013-14 (studentInfo.csv). "
        "Downloaded on first use, in an archive of 47 MB.",
        terms="CC BY 4.0",
        citation="Kuzilek, Hlosta and Zdrahal, Open University Learning Analytics Dataset, "
        "doi:10.6084/m9.figshare.5081998.v1.",
        target="passed; or final_result, with four classes",
        favorable="1 (Pass or Distinction)",
        groups="gender (privileged: M), disability (N)",
        problems="A student has up to five rows, so rows are split by id_student. The 10,156 who "
        "withdrew count as not passed; some papers leave them out. imd_band is blank in 1,111 "
        "rows.",
    )
    targets: ClassVar = {"passed": 1, "final_result": "Pass,Distinction"}
    groups: ClassVar = {"gender": "M", "disability": "N"}
    cases: ClassVar = {"person": "id_student"}

    def table(self) -> pd.DataFrame:
        path = raw_file("oulad/studentInfo.csv", URL, sha256=SHA256, member="studentInfo.csv")
        frame = read_published(path, ["id_student", *_FEATURES, "final_result"], na_values="?")
        return frame.assign(
            # The file writes this band without its sign, and Excel makes a date of that.
            imd_band=frame["imd_band"].replace(["10-20", "20-Oct"], "10-20%"),
            passed=frame["final_result"].isin(["Pass", "Distinction"]).astype(int),
        )

    def usual_features(self, columns: Sequence[str]) -> Sequence[str]:
        return _FEATURES
