"""Single files out of a publisher's archive, in whichever folder they have been put."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

DAMAGED = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, KeyError)


@contextmanager
def open_member(archive: Path, member: str) -> Iterator[IO[bytes]]:
    """`member` is a file's name in the zip archive or, within a tar file, `outer.tar.gz/name`."""
    outer, _, inner = member.partition("/")
    with zipfile.ZipFile(archive) as zipped, zipped.open(_find(outer, zipped.namelist())) as file:
        if not inner:
            yield file
            return
        with tarfile.open(fileobj=file) as tar:
            if (found := tar.extractfile(_find(inner, tar.getnames()))) is None:
                raise KeyError(inner)
            yield found


def _find(name: str, paths: list[str]) -> str:
    return {Path(path).name: path for path in paths}[name]
