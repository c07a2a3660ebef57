"""Files that appear whole or not at all, and cache folders that stay within a limit."""

import errno
import os
import shutil
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from fairbench.core.cache import cache_limit
from fairbench.core.errors import InputError

PARTIAL = ".partial"
_ABANDONED_AFTER_SECONDS = 24 * 3600


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which then takes the place of `path` in one step."""
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL}")
    partial.touch()
    try:
        with suppress(OSError):  # there may be no such file yet
            shutil.copymode(path, partial)
        yield partial
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def write_files(files: Mapping[Path, bytes | str]) -> None:
    """Write what a user asked for. No file is replaced until all have been written."""
    try:
        with ExitStack() as renames:
            for path, content in files.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                if path.exists() and not os.access(path, os.W_OK):
                    raise OSError(errno.EACCES, "it is read-only")
                is_stream = path.exists() and not path.is_file()  # such as /dev/stdout
                target = path if is_stream else renames.enter_context(replacing(path.resolve()))
                target.write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def mark_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


def make_room(keep: Path) -> None:
    """Beside `keep`, remove what killed runs left, and the least recently used past the limit."""
    limit, files = cache_limit(), []
    for path in keep.parent.iterdir():
        with suppress(OSError):  # another process may be tidying too
            status = path.stat()
            if path.suffix != PARTIAL:
                files.append((status.st_mtime, status.st_size, path))
            elif time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS:
                path.unlink()
    total = 0
    for _, size, path in sorted(files, reverse=True):
        total += size
        if total > limit and path.stem != keep.stem:
            with suppress(OSError):
                path.unlink()
