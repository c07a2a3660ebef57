"""What the data sets of image files share: from a table of labels to clean rows."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fairbench.core.data import Array, Data
from fairbench.core.errors import InputError
from fairbench.core.parameters import param
from fairbench.core.wording import counted
from fairbench.datasets.images.files import Files
from fairbench.datasets.labelled import Labelled
from fairbench.datasets.raw import MissingFileError, raw_folder
from fairbench.networks import require_extra

if TYPE_CHECKING:
    import pandas as pd

FACE_LIMITS = (
    "These are real people, who did not choose their labels or agree to this use. Gender and race "
    "are outsiders' guesses in a few fixed boxes. Use it to study models, never to judge people."
)
_SCALES: Mapping[str, Mapping[str, Any]] = {
    "smoke": {
        "image_size": 32, "max_images": 300, "width": 8, "epochs": 1, "steps": 2, "train_steps": 1,
        "cw_rounds": 2, "square_queries": 20, "repeats": 3,
    },
    "laptop": {
        "image_size": 32, "max_images": 6000, "epochs": 3, "train_steps": 3, "cw_rounds": 4,
        "repeats": 3,
    },
    "paper": {
        "image_size": 64, "epochs": 30, "extra_epochs": 20, "learning_rate": 1e-4,
        "schedule": "constant", "batch_size": 128, "repeats": 3,
    },
}  # fmt: skip
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = rf"\d+[-. ]+{_MONTH}|{_MONTH}[-. ]+\d+|\d+([-/.])\d+\3\d+( [\d:]+)?"
_RANGE = r"\d+ ?- ?\d+"


def max_images_param() -> Any:
    return param(None, "Use a fixed random sample of this many images.", low=8)


@dataclass(frozen=True, eq=False)
class Listing:
    """For each image: its labels, its file (None if absent), and its side of a given split."""

    labels: pd.DataFrame
    names: Sequence[str | None]
    is_test: Sequence[bool] | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Pictures(Labelled):
    images = True
    in_fingerprint = (*Labelled.in_fingerprint, "image_size", "max_images", "source")
    layout: ClassVar[str] = ""  # what to put in the data set's folder

    image_size: int = param(64, "Side of the square that images are scaled to.", low=8, high=512)
    max_images: int | None = max_images_param()
    source: str = field(default="", repr=False)  # a path that the user gave

    @property
    def private(self) -> bool:  # type: ignore[override]
        return bool(self.source)

    def defaults(self, scale: str) -> Mapping[str, Any]:
        return _SCALES[scale]

    @classmethod
    def recognizes(cls, files: Files) -> bool:
        """Whether `files` are in this data set's official layout."""
        raise NotImplementedError

    def listing(self, files: Files) -> Listing:
        raise NotImplementedError

    def load(self) -> Data:
        path = Path(self.source) if self.source else raw_folder() / self.name
        if path.exists():
            with Files(path) as files:
                if self.source or self.recognizes(files):
                    require_extra(f"The data set {self.label}")
                    return self._rows(files, self.listing(files))
        raise MissingFileError(
            f"{self.name} is missing. Put {self.layout} in {path}, packed or not, or give their "
            f"path as the data set. Source: {self.card.source}"
        )

    def _rows(self, files: Files, listing: Listing) -> Data:
        from fairbench.datasets.images.pixels import decoded

        labels, notes = listing.labels, list(listing.notes)
        target, groups = self.label_columns(labels.columns)
        for column in (target, *groups):
            refuse_dates(labels[column])
        row = np.flatnonzero([name is not None for name in listing.names])
        if not len(row):
            raise InputError(f"None of the {len(labels):,} labelled images is in {files.path}.")
        notes += left_out(len(labels) - len(row), "labelled but not there")
        if self.max_images is not None and self.max_images < len(row):
            notes.append(f"A fixed sample of {self.max_images:,} of {len(row):,} images is used.")
            row = np.sort(np.random.default_rng(0).permutation(row)[: self.max_images])
        pixels, hashes, about_depth = decoded(
            files, [str(listing.names[i]) for i in row.tolist()], self.image_size
        )
        slot = np.flatnonzero(hashes)
        if not len(slot):
            raise InputError(f"None of the images in {files.path} can be decoded.")
        notes += left_out(len(row) - len(slot), "unreadable") + about_depth

        people = self.people(labels.iloc[row[slot]])
        slot = slot[people.keep]
        is_test = None if listing.is_test is None else np.asarray(listing.is_test, bool)
        kept, about_copies = _without_copies(
            [hashes[i] for i in slot],
            people.y * len(people.schema.groups) + people.group,
            np.zeros(len(slot), bool) if is_test is None else is_test[row[slot]],
        )
        if not len(kept):
            raise InputError("Every image has a copy with another label or group.")
        notes += [*people.left_out, *about_copies]
        slot = slot[kept]
        row = row[slot]
        # A class or group may have left with its copies.
        people, _ = self.recognized(labels.iloc[row], self.people(labels.iloc[row]))
        notes += people.notes
        rows = people.rows(pixels if len(slot) == len(pixels) else pixels[slot], row)
        if is_test is not None and len(set(is_test := is_test[row])) < 2:
            notes.append("One side of the given split is empty, so the split is drawn at random.")
            is_test = None
        if is_test is not None and rows.person is not None:
            shared = ~is_test & np.isin(rows.person, rows.person[is_test])
            if shared.sum() == (~is_test).sum():
                notes.append("Everyone has test images, so people are split at random instead.")
                is_test = None
            elif shared.any():
                notes += left_out(shared.sum(), "for training, but of people who have test images")
                rows, is_test = rows.take(~shared), is_test[~shared]
        return Data(rows, tuple(notes), is_test)


def left_out(count: int, why: str) -> list[str]:
    return [f"Left out {counted(count, 'image')}: {why}."] if count else []


def _without_copies(hashes: Sequence[str], codes: Array, is_test: Array) -> tuple[Array, list[str]]:
    """One of each picture, so that none can cross a split; none at all if its copies disagree."""
    copies = defaultdict(list)
    for index, hashed in enumerate(hashes):
        copies[hashed].append(index)
    kept, disputed = [], 0
    for members in copies.values():
        if len({codes[index] for index in members}) > 1:
            disputed += len(members)
        else:
            kept.append(max(members, key=is_test.__getitem__))  # a given test set stays whole
    notes = left_out(len(hashes) - len(kept) - disputed, "further copies of a picture")
    notes += left_out(disputed, "copies of one picture that disagree on the label or the group")
    return np.array(sorted(kept), int), notes


def refuse_dates(column: pd.Series) -> None:
    """A spreadsheet reads the range 3-9 as 9 March, and saves it so."""
    values = [str(value) for value in column.dropna().unique()]
    dates = [value for value in values if re.fullmatch(_DATE, value, re.IGNORECASE)]
    if dates and any(re.fullmatch(_RANGE, value) for value in values):
        raise InputError(
            f"Column {column.name!r} holds dates such as {dates[0]!r} among its ranges: a "
            "spreadsheet has turned labels into dates. Use the original label file."
        )
