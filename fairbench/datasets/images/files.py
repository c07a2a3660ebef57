"""The files of a folder or an archive, read in place. Nothing is ever extracted."""

from __future__ import annotations

import os
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, Self

from fairbench.core.errors import InputError

if TYPE_CHECKING:
    from fairbench.datasets.reading.table import Table

ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
IMAGES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
MOST_FILES = 1_000_000
MOST_BYTES_IN_A_FILE = 2**28
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile, tarfile.TarError)


@dataclass(frozen=True)
class _Entry:
    read: Callable[[], bytes]
    size: int
    stamp: object  # changes when the content does
    position: int  # a compressed tar is quick only when read from front to back


class Files:
    """Names are relative, with forward slashes. Archives in a folder count as unpacked there."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._entries: dict[str, _Entry] = {}
        self._open = ExitStack()

    def __enter__(self) -> Self:
        try:
            if self.path.is_dir():
                self._add_folder()
            else:
                self._add_archive(self.path, PurePosixPath())
        except BaseException:
            self._open.close()
            raise
        self.names = sorted(self._entries)
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def _add(
        self, name: PurePosixPath, read: Callable[[], bytes], size: int, stamp: object
    ) -> None:
        if not any(part.startswith((".", "__MACOSX")) for part in name.parts):
            self._entries.setdefault(str(name), _Entry(read, size, stamp, len(self._entries)))
        if len(self._entries) > MOST_FILES:
            raise InputError(f"{self.path} holds more than the limit of {MOST_FILES:,} files.")

    def _add_folder(self) -> None:
        archives, visited = [], set()
        for folder, inner, names in os.walk(self.path, followlinks=True):
            if (real := os.path.realpath(folder)) in visited:  # links may form a loop
                inner.clear()
                continue
            visited.add(real)
            inner[:] = sorted(name for name in inner if not name.startswith("."))
            within = PurePosixPath(Path(folder).relative_to(self.path).as_posix())
            for path in (Path(folder, name) for name in sorted(names)):
                if path.name.casefold().endswith(ARCHIVES) and not path.name.startswith("."):
                    archives.append((path, within))
                elif path.is_file():
                    status = path.stat()
                    self._add(
                        within / path.name, path.read_bytes, status.st_size, status.st_mtime_ns
                    )
        for path, within in archives:
            self._add_archive(path, within)

    def _add_archive(self, path: Path, within: PurePosixPath) -> None:
        try:
            if path.suffix.casefold() == ".zip":
                zipped = self._open.enter_context(zipfile.ZipFile(path))
                for info in zipped.infolist():
                    if not info.is_dir():
                        name = within / info.filename.replace("\\", "/")
                        self._add(name, partial(zipped.read, info), info.file_size, info.CRC)
                return
            tar: Any = self._open.enter_context(tarfile.open(path))  # noqa: SIM115
            changed = path.stat().st_mtime_ns
            for member in tar:
                if member.isfile():
                    read = partial(lambda member: tar.extractfile(member).read(), member)
                    self._add(within / member.name, read, member.size, changed)
        except _DAMAGE as error:
            raise InputError(f"{path} is damaged, or not an archive.") from error

    @property
    def images(self) -> list[str]:
        return [name for name in self.names if name.casefold().endswith(IMAGES)]

    def by_last_parts(self, count: int) -> dict[str, str]:
        """Each name under its last `count` parts. The shortest name wins a tie."""
        return {
            "/".join(n.split("/")[-count:]): n for n in sorted(self.names, key=len, reverse=True)
        }

    def find(self, file_name: str) -> str:
        if (found := self.by_last_parts(1).get(file_name)) is None:
            raise InputError(f"{self.path} lacks {file_name}.")
        return found

    def read(self, name: str) -> bytes:
        entry = self._entries[name]
        if entry.size > MOST_BYTES_IN_A_FILE:
            raise InputError(f"{name} is over the limit of {MOST_BYTES_IN_A_FILE >> 20} MiB.")
        try:
            return entry.read()
        except _DAMAGE as error:
            raise InputError(f"Cannot read {name} in {self.path}: {error}") from error

    def lines(self, name: str) -> list[list[str]]:
        """The words of each line that has any."""
        text = self.read(name).decode("utf-8-sig", "replace")
        return [words for line in text.splitlines() if (words := line.split())]

    def size(self, name: str) -> int:
        return self._entries[name].size

    def table(self, name: str, expect: object, decimal: str | None = None) -> Table:
        from fairbench.datasets.reading.statistical import CATALOG
        from fairbench.datasets.reading.table import read_tables

        path = PurePosixPath(name)
        catalogs = (path.with_suffix(CATALOG), path.with_name(f"formats{CATALOG}"))
        with tempfile.TemporaryDirectory() as folder:
            for each in (path, *catalogs):
                if str(each) in self._entries:
                    Path(folder, each.name).write_bytes(self.read(str(each)))
            return read_tables(Path(folder, path.name), expect=expect, decimal=decimal)

    def stamps(self, names: Iterable[str]) -> list[object]:
        return [(name, self._entries[name].size, self._entries[name].stamp) for name in names]

    def position(self, name: str) -> int:
        return self._entries[name].position
