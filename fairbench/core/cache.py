"""Where downloads, decoded images and checkpoints are kept."""

import hashlib
import os
from pathlib import Path

from fairbench.core.errors import number_from_environment


def cache_folder(name: str) -> Path:
    """A folder that only this user can read, under `FAIRBENCH_CACHE` or the user's cache."""
    root = os.environ.get("FAIRBENCH_CACHE")
    if not root:
        from platformdirs import user_cache_dir

        root = user_cache_dir("fairbench")
    folder = Path(root).expanduser() / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def cache_limit() -> float:
    """The bytes that checkpoints, and decoded images, may each take."""
    return 1e9 * number_from_environment("FAIRBENCH_CACHE_GB", 20, "gigabytes")


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
