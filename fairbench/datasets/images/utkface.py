from __future__ import annotations

import re
from dataclasses import dataclass
from typing import ClassVar

from fairbench.core.components import Card
from fairbench.datasets.images.files import Files
from fairbench.datasets.images.pictures import FACE_LIMITS, Listing, Pictures, left_out

# age_gender_race_timestamp. A damaged ending does no harm, but a missing field does.
_NAME = re.compile(r"(\d{1,3})_([01])_([0-4])_\d{10,}.*")
_GENDERS = ("Male", "Female")
_RACES = ("White", "Black", "Asian", "Indian", "Other")
_AGES = ("0-19", "20-39", "40-59", "60-79", "80-99", "over 99")


@dataclass(frozen=True)
class UtkFace(Pictures):
    """Age in six bins from 23,708 faces, by gender or race."""

    name = "utkface"
    layout = "UTKFace.tar.gz (the aligned and cropped faces)"
    card = Card(
        source="https://susanqq.github.io/UTKFace/",
        terms="Non-commercial research only.",
        citation="Zhang, Song and Qi, UTKFace.",
        target="age in six bins of 20 years; also years, gender and race",
        favorable="under 40",
        groups="gender (privileged: Male), race (White)",
        problems="Labels were estimated by a model and checked by people. Half of the faces are "
        "aged 20-39, and more of the women, so always giving that answer scores 50% with a gap of "
        f"11 points. Some names are malformed, and hundreds of pictures have copies. {FACE_LIMITS}",
    )
    targets: ClassVar = {"age": "0-19,20-39", "years": "<40", "gender": "Male", "race": "White"}
    groups: ClassVar = {"gender": "Male", "race": "White", "age": "0-19,20-39", "years": "<40"}

    @classmethod
    def recognizes(cls, files: Files) -> bool:
        named = sum(_fields(name) is not None for name in files.images)
        return named > len(files.images) / 2

    def listing(self, files: Files) -> Listing:
        import pandas as pd

        found = {name: _fields(name) for name in files.images}
        good = {name: fields for name, fields in found.items() if fields}
        labels = pd.DataFrame(
            [
                (_AGES[min(years // 20, 5)], years, _GENDERS[gender], _RACES[race])
                for years, gender, race in good.values()
            ],
            columns=["age", "years", "gender", "race"],
        )
        bad = [name for name in found if name not in good]
        notes = left_out(len(bad), f"malformed names, such as {bad[0]}") if bad else []
        return Listing(labels, list(good), notes=tuple(notes))


def _fields(name: str) -> tuple[int, ...] | None:
    match = _NAME.fullmatch(name.rpartition("/")[2])
    return tuple(map(int, match.groups())) if match else None
