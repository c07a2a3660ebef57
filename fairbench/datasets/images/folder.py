"""A folder or archive that the user names: in an official layout, or with a table of labels."""

from __future__ import annotations

import os
import posixpath
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from fairbench.core.components import Card
from fairbench.core.errors import InputError, unknown
from fairbench.core.parameters import param
from fairbench.datasets.images.celeba import CelebA
from fairbench.datasets.images.fairface import FairFace
from fairbench.datasets.images.files import Files
from fairbench.datasets.images.pictures import Listing, Pictures, left_out
from fairbench.datasets.images.rafdb import RafDb
from fairbench.datasets.images.utkface import UtkFace

_TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
_SPLIT_COLUMN = "split"


@dataclass(frozen=True)
class ImageFolder(Pictures):
    """Your own images, with a table that gives each file's label and group."""

    name = "own_images"
    card = Card(
        source="Your own images.",
        terms="Yours. No image is logged, and nothing per row, unless you ask for it.",
        citation="",
        target="as given by target",
        favorable="as given by favorable",
        groups="as given by group and privileged",
        problems="Each run notes what was left out.",
    )
    in_fingerprint = (*Pictures.in_fingerprint, "image_labels")

    image_labels: str | None = param(None, "The table of labels, if an image folder has several.")

    @property
    def label(self) -> str:
        return Path(self.source).name or self.name

    def listing(self, files: Files) -> Listing:
        from fairbench.datasets.reading.values import match_key

        table = self._table_name(files)
        labels = files.table(table, self.target).tidy
        known = _spellings(files.images, posixpath.dirname(table))
        matches = {
            column: [known.get(_key(value)) for value in values]
            for column, values in labels.items()
        }
        # Distinct files, or a label such as 1 would pass for the name of 1.png.
        column = max(matches, key=lambda column: len({*matches[column]} - {None}))
        names = matches[column]
        if not any(names):
            raise InputError(f"No column of {table} names the images in {files.path}.")
        is_test = None
        for name, values in labels.items():
            if name.casefold() == _SPLIT_COLUMN:
                sides = [match_key(value) for value in values]
                if strange := set(sides) - {"train", "test"}:
                    raise InputError(
                        f"Column {name!r} must say train or test, not {min(strange)!r}."
                    )
                is_test = [side == "test" for side in sides]
        notes = left_out(len({*files.images} - {*names}), "no row in the table of labels")
        return Listing(labels.drop(columns=column), names, is_test, tuple(notes))

    def _table_name(self, files: Files) -> str:
        tables = _tables(files)
        if self.image_labels is not None:
            chosen = [name for name in tables if f"/{name}".endswith(f"/{self.image_labels}")]
            if not chosen:
                raise unknown("table of labels", self.image_labels, tables)
            tables = chosen if self.image_labels not in chosen else [self.image_labels]
        if len(tables) > 1:
            raise InputError(f"Say with image_labels which table to use: {', '.join(tables[:10])}.")
        return tables[0]


def _tables(files: Files) -> list[str]:
    return [name for name in files.names if name.casefold().endswith(_TABLES)]


def _key(name: object) -> str:
    """Equal for 007 and 7, since the table's reader takes a column of digits for numbers."""
    from fairbench.datasets.reading.values import exact_key, tidy

    return exact_key(tidy(name).replace("\\", "/").removeprefix("./"))


def _spellings(images: list[str], table_folder: str) -> dict[str, str]:
    """Every way to name one image and no other: any tail of its path, with or without suffix."""
    tails = [
        (key, name)
        for name in images
        for start in range(name.count("/") + 1)
        for tail in [name.split("/", start)[-1]]
        for key in {_key(tail), _key(posixpath.splitext(tail)[0])}
    ]
    counts = Counter(key for key, _ in tails)
    known = {key: name for key, name in tails if counts[key] == 1}
    beside = [(_key(posixpath.relpath(name, table_folder or ".")), name) for name in images]
    counts = Counter(key for key, _ in beside)
    return known | {key: name for key, name in beside if counts[key] == 1}


def adapt(spec: str | os.PathLike[str]) -> Pictures | None:
    """None for an archive without images."""
    source = os.path.abspath(Path(spec).expanduser())
    with Files(Path(source)) as files:
        for official in (FairFace, RafDb, CelebA):
            if official.recognizes(files):
                return official(source=source)
        if not files.images and files.path.is_file():
            return None
        if not files.images:
            raise InputError(f"{source} holds no images. For a table, give the file itself.")
        if _tables(files):
            return ImageFolder(source=source)
        if UtkFace.recognizes(files):
            return UtkFace(source=source)
    raise InputError(
        f"{source} has images but no table of labels. Add a CSV with a column of file names, one "
        "of labels and one of groups."
    )
