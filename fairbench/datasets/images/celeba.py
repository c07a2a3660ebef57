from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fairbench.core.components import Card
from fairbench.core.errors import InputError
from fairbench.datasets.images.files import Files
from fairbench.datasets.images.pictures import FACE_LIMITS, Listing, Pictures, left_out

_ATTRIBUTES, _PARTITION = "list_attr_celeba.txt", "list_eval_partition.txt"
_VALIDATION, _TEST = "1", "2"


@dataclass(frozen=True)
class CelebA(Pictures):
    """Attractive, Smiling or any of 40 attributes from 202,599 faces, by gender."""

    name = "celeba"
    layout = f"img_align_celeba, {_ATTRIBUTES} and {_PARTITION}"
    card = Card(
        source="https://mmlab.ie.cuhk.edu.hk/projects/CelebA.html",
        terms="Non-commercial research only; no redistribution.",
        citation="Liu, Luo, Wang and Tang, CelebFaces Attributes Dataset.",
        target="Attractive; also Smiling or any other attribute, each yes or no",
        favorable="yes",
        groups="gender (privileged: Male), or any attribute",
        problems="'Attractive' is the labellers' taste, and its base rate differs by gender. The "
        f"official training and test images are used. {FACE_LIMITS}",
    )
    targets: ClassVar = {"Attractive": "yes", "Smiling": "yes"}
    groups: ClassVar = {"gender": "Male", "Young": "yes"}

    def known_targets(self) -> dict[str, object]:
        chosen = {} if self.target is None else {str(self.target): "yes"}
        return self.targets | chosen | {"gender": "Male"}

    @classmethod
    def recognizes(cls, files: Files) -> bool:
        return _ATTRIBUTES in files.by_last_parts(1)

    def listing(self, files: Files) -> Listing:
        import pandas as pd

        lines = files.lines(files.find(_ATTRIBUTES))
        columns, rows = (lines[1] if lines[1:] else []), lines[2:]
        if "Male" not in columns or any(
            len(row) != len(columns) + 1 or not {*row[1:]} <= {"1", "-1"} for row in rows
        ):
            raise InputError(
                f"{_ATTRIBUTES} must hold a count, the attributes' names, and then for each image "
                "its name and a 1 or -1 for every attribute."
            )
        side = {line[0]: line[-1] for line in files.lines(files.find(_PARTITION))}
        used = [row for row in rows if side.get(row[0], _VALIDATION) != _VALIDATION]
        has = np.array([[word == "1" for word in row[1:]] for row in used], np.int8)
        labels = pd.DataFrame(
            {
                "gender" if column == "Male" else column: pd.Categorical.from_codes(
                    codes, ["Female", "Male"] if column == "Male" else ["no", "yes"]
                )
                for column, codes in zip(columns, has.reshape(-1, len(columns)).T, strict=True)
            }
        )
        paths = files.by_last_parts(1)
        # The uncropped photographs have the same names.
        paths |= {n.rpartition("/")[2]: n for n in files.images if "img_align_celeba" in n}
        return Listing(
            labels,
            [paths.get(row[0]) for row in used],
            [side[row[0]] == _TEST for row in used],
            tuple(left_out(len(rows) - len(used), "not in the official training or test set")),
        )
