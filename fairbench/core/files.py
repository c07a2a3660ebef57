"""Cache files that appear whole or not at all, in folders that stay within a limit."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fairbench.core.cache import cache_limit

_PARTIAL = ".partial"
_ABANDONED_AFTER_SECONDS = 24 * 3600


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which then takes the place of `path` in one step."""
    handle, name = tempfile.mkstemp(_PARTIAL, dir=path.parent)
    os.close(handle)
    try:
        yield Path(name)
        os.replace(name, path)
    finally:
        Path(name).unlink(missing_ok=True)


def mark_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


def make_room(keep: Path) -> None:
    """Beside `keep`, remove what killed runs left, and the least recently used past the limit."""
    limit, files = cache_limit(), []
    for path in keep.parent.iterdir():
        with suppress(OSError):  # another process may be tidying too
            status = path.stat()
            if path.suffix != _PARTIAL:
                files.append((status.st_mtime, status.st_size, path))
            elif time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS:
                path.unlink()
    total = 0
    for _, size, path in sorted(files, reverse=True):
        total += size
        if total > limit and path.stem != keep.stem:
            with suppress(OSError):
                path.unlink()
