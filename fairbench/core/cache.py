"""Where downloads, decoded images and checkpoints are kept."""

import atexit
import hashlib
import logging
import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_dir

from fairbench.core.errors import number_from_environment

log = logging.getLogger(__name__)


def cache_folder(name: str) -> Path:
    """A folder that only this user can read, under `FAIRBENCH_CACHE` or the user's cache.

    If it cannot be written, a temporary one stands in for it. Not so for `data`: those files are
    still read from it, and a download that fails says where its file belongs.
    """
    root = Path(os.environ.get("FAIRBENCH_CACHE") or user_cache_dir("fairbench")).expanduser()
    folder = root / name
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if name != "data" and not os.access(folder, os.W_OK):
        folder = _stand_in(root) / name
        folder.mkdir(exist_ok=True)
    return folder


@cache
def _stand_in(root: Path) -> Path:
    # Not a warning, which every worker would print again.
    log.info("Working without the cache %s, which cannot be written. See FAIRBENCH_CACHE.", root)
    folder = tempfile.mkdtemp(prefix="fairbench-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def cache_limit() -> float:
    """The bytes that checkpoints, and decoded images, may each take."""
    return 1e9 * number_from_environment("FAIRBENCH_CACHE_GB", 20, "gigabytes")


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
