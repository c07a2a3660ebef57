"""Where raw files are, and how they get there."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairbench.core.cache import cache_folder, file_sha256
from fairbench.core.errors import InputError
from fairbench.datasets.archives import DAMAGED, open_member

if TYPE_CHECKING:
    import pandas as pd

TIMEOUT_SECONDS = 30.0
UCI = "https://archive.ics.uci.edu/static/public"


class MissingFileError(InputError):
    """A raw file is absent. The message says where to get it and where to put it."""


def raw_folder() -> Path:
    """The folder that `FAIRBENCH_DATA` names, or else the one in the user's cache."""
    named = os.environ.get("FAIRBENCH_DATA")
    if not named:
        return cache_folder("data")
    if not Path(named).expanduser().is_dir():
        raise InputError(f"FAIRBENCH_DATA names {named}, which is not a folder.")
    return Path(named).expanduser()


def shipped(name: str) -> Path:
    return Path(str(resources.files("fairbench.datasets") / "shipped" / name))


def raw_file(
    name: str,
    source: str,
    *,
    downloadable: bool = True,
    sha256: str | None = None,
    member: str | None = None,
    archive: str | None = None,
) -> Path:
    """The file `name` under `raw_folder()`. Without `FAIRBENCH_DATA` it is fetched if absent.

    `member` is its name inside the zip archive at `source`, and `sha256` is the file's own hash.
    A copy that the user has put there may be gzipped, or lie in the zip file named `archive`.
    """
    path = raw_folder() / name
    is_ours = downloadable and not os.environ.get("FAIRBENCH_DATA")
    if path.is_file():
        if is_ours:
            _require_undamaged(path, sha256)
        return path
    packed = [f"{path.name}.gz", *([archive] if archive else [])]
    if not is_ours and (copy := next(filter(Path.is_file, map(path.with_name, packed)), None)):
        return copy
    advice = f"Get {f'{member} from the archive at' if member else 'it from'} {source}"
    advice += f" and save it as {path}"
    if not is_ours:
        raise MissingFileError(f"{path.name} is missing. {advice}")
    from fairbench.datasets.download import DownloadError, download

    try:
        download(source, path, sha256=sha256, member=member, timeout=TIMEOUT_SECONDS)
    except DownloadError as error:
        raise MissingFileError(f"Could not download {path.name}: {error}. {advice}") from None
    if not sha256:
        _own_hash_file(path).write_text(file_sha256(path))
    return path


def _own_hash_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")


def _require_undamaged(path: Path, published: str | None) -> None:
    """A table that has lost or changed rows would still be read, and give other results."""
    own = _own_hash_file(path)
    expected = published or (own.is_file() and own.read_text(errors="replace"))
    if expected and file_sha256(path) != expected:
        raise InputError(
            f"{path} is damaged or has been changed. Delete it, and it will be downloaded again. "
            "A copy of your own belongs under FAIRBENCH_DATA."
        )


def read_raw(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    from fairbench.datasets.reading.table import read_table

    return require_columns(read_table(path, expect=columns[0]), columns, path)


def read_published(
    path: Path, columns: Sequence[str], *, member: str = "", **options: Any
) -> pd.DataFrame:
    """A CSV file in its publisher's own form, which needs none of `read_raw`'s slow guesses."""
    import pandas as pd

    try:
        with open_member(path, member) if path.suffix == ".zip" else nullcontext(path) as file:
            frame = pd.read_csv(file, skipinitialspace=True, **options)
    except (OSError, ValueError, *DAMAGED) as error:
        raise InputError(f"{path} is not the expected file: {str(error).strip()}") from None
    return require_columns(frame.rename(columns=str.strip), columns, path)


def require_columns(frame: pd.DataFrame, columns: Sequence[str], path: Path) -> pd.DataFrame:
    if absent := [name for name in columns if name not in frame]:
        raise InputError(f"{path} is not the expected file: it lacks {', '.join(absent)}.")
    return frame[list(dict.fromkeys(columns))]
