from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from fairbench.core.components import Card
from fairbench.datasets.images.files import Files
from fairbench.datasets.images.pictures import FACE_LIMITS, Listing, Pictures
from fairbench.datasets.raw import require_columns

_LABEL_FILES = ("fairface_label_train.csv", "fairface_label_val.csv")
_UNDER_40 = "0-2,3-9,10-19,20-29,30-39"


@dataclass(frozen=True)
class FairFace(Pictures):
    """Age in nine bins from 97,698 faces, by gender or race."""

    name = "fairface"
    layout = f"fairface-img-margin025-trainval.zip, {' and '.join(_LABEL_FILES)}"
    card = Card(
        source="https://github.com/joojs/fairface",
        terms="CC BY 4.0",
        citation="Kärkkäinen and Joo, FairFace.",
        target="age in nine bins; also gender and race",
        favorable="under 40",
        groups="gender (privileged: Male), race (White)",
        problems="The official validation images are the test set. A spreadsheet turns the ages "
        f"3-9 and 10-19 into dates, so do not save the label files from one. {FACE_LIMITS}",
    )
    targets: ClassVar = {"age": _UNDER_40, "gender": "Male", "race": "White"}
    groups: ClassVar = {"gender": "Male", "race": "White", "age": _UNDER_40}

    @classmethod
    def recognizes(cls, files: Files) -> bool:
        return not files.by_last_parts(1).keys().isdisjoint(_LABEL_FILES)

    def listing(self, files: Files) -> Listing:
        import pandas as pd

        parts = []
        for name in _LABEL_FILES:
            table = files.table(files.find(name), "file").tidy
            parts.append(require_columns(table, ["file", "age", "gender", "race"], Path(name)))
        labels = pd.concat(parts, ignore_index=True)
        paths = files.by_last_parts(2)
        names = [paths.get(name) for name in labels.pop("file")]
        return Listing(labels, names, [False] * len(parts[0]) + [True] * len(parts[1]))
