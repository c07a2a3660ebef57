from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from fairbench.core.components import Card
from fairbench.core.errors import InputError
from fairbench.datasets.images.files import Files
from fairbench.datasets.images.pictures import FACE_LIMITS, Listing, Pictures

_LABEL_FILE = "list_patition_label.txt"  # spelt so by its makers
_EMOTIONS = ("surprise", "fear", "disgust", "happiness", "sadness", "anger", "neutral")
_ATTRIBUTES = {
    "gender": ("Male", "Female", "Unsure"),
    "race": ("Caucasian", "African-American", "Asian"),
    "age": ("0-3", "4-19", "20-39", "40-69", "over 69"),
}


@dataclass(frozen=True)
class RafDb(Pictures):
    """Seven emotions from 15,339 faces, by gender, race or age."""

    name = "rafdb"
    layout = "the folder `basic`, with EmoLabel, Image/aligned and Annotation/manual"
    card = Card(
        source="http://www.whdeng.cn/raf/model1.html, on application.",
        terms="Non-commercial research only; no redistribution.",
        citation="Li, Deng and Du, Real-world Affective Faces Database.",
        target="emotion: one of seven",
        favorable="surprise and happiness",
        groups="gender (privileged: Male; Female and Unsure are not), race (Caucasian), age",
        problems="A label is what annotators saw in a face, not what the person felt. The "
        f"official split is used. {FACE_LIMITS}",
    )
    targets: ClassVar = {"emotion": "surprise,happiness"}
    groups: ClassVar = {"gender": "Male", "race": "Caucasian", "age": "0-3,4-19,20-39"}

    @classmethod
    def recognizes(cls, files: Files) -> bool:
        return _LABEL_FILE in files.by_last_parts(1)

    def listing(self, files: Files) -> Listing:
        import pandas as pd

        paths = files.by_last_parts(1)
        # The set of compound emotions has a label file of the same name.
        label_files = [name for name in files.names if name.endswith(_LABEL_FILE)]
        label_file = min(label_files, key=lambda name: "basic" not in name)
        paths |= {n.rpartition("/")[2]: n for n in files.names if "basic/" in n}
        rows, names, is_test = [], [], []
        for line in files.lines(label_file):
            stem = line[0].removesuffix(".jpg")
            row = {"emotion": _named(("", *_EMOTIONS), line[-1], _LABEL_FILE)}
            if notes := paths.get(f"{stem}_manu_attri.txt"):
                codes = [words[0] for words in files.lines(notes)[5:8]]
                for (attribute, values), code in zip(_ATTRIBUTES.items(), codes, strict=False):
                    row[attribute] = _named(values, code, notes)
            rows.append(row)
            names.append(paths.get(f"{stem}_aligned.jpg"))
            is_test.append(stem.startswith("test"))
        labels = pd.DataFrame(rows, columns=["emotion", *_ATTRIBUTES])
        if labels["gender"].isna().all():
            raise InputError(f"{files.path} lacks Annotation/manual, which holds the groups.")
        return Listing(labels, names, is_test)


def _named(values: tuple[str, ...], code: str, file: str) -> str:
    if not code.isdecimal() or int(code) >= len(values) or not values[int(code)]:
        raise InputError(f"{file} holds {code!r}, which is not one of RAF-DB's codes.")
    return values[int(code)]
