from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from fairbench.core.components import Card
from fairbench.datasets.raw import raw_file, read_raw
from fairbench.datasets.tabular import Tabular

if TYPE_CHECKING:
    import pandas as pd

PAGE = "https://www.kaggle.com/datasets/sulianova/cardiovascular-disease-dataset"

_MEASURES = ["height", "weight", "ap_hi", "ap_lo", "cholesterol", "gluc", "smoke", "alco", "active"]
_POSSIBLE_PRESSURES = {"ap_hi": (50, 300), "ap_lo": (20, 200)}


@dataclass(frozen=True)
class Heart(Tabular):
    """Cardiovascular disease in 70,000 patients, by age or gender."""

    name = "heart"
    card = Card(
        source=f"Kaggle: {PAGE}. Save its file as heart/cardio_train.csv in the data folder.",
        terms="Unknown. fairbench does not redistribute it.",
        citation="Ulianova, Cardiovascular Disease dataset, Kaggle.",
        target="cardio: whether the patient has the disease",
        favorable="no disease; disease under protocol=thesis",
        groups="age in years of 365 days (privileged: 45 or under), gender (male)",
        problems="Who collected it is unknown. Blood pressures run from -150 to 16,020; those "
        "outside 50-300 (ap_hi) and 20-200 (ap_lo) are missing values, except under "
        "protocol=thesis.",
    )
    groups: ClassVar = {"age": "<=45", "gender": "male"}
    codes = ("cholesterol", "gluc")

    def known_targets(self) -> Mapping[str, object]:
        return {"cardio": 1 if self.as_thesis else 0}

    def table(self) -> pd.DataFrame:
        path = raw_file("heart/cardio_train.csv", PAGE, downloadable=False)
        frame = read_raw(path, ["age", "gender", *_MEASURES, "cardio"])
        frame["age"] /= 365
        frame["gender"] = frame["gender"].map({1: "female", 2: "male"})
        if not self.as_thesis:
            for name, (low, high) in _POSSIBLE_PRESSURES.items():
                frame[name] = frame[name].where(frame[name].between(low, high))
        return frame

    def usual_features(self, columns: Sequence[str]) -> Sequence[str]:
        return _MEASURES if self.as_thesis else columns
