"""The versions of the libraries that compute results."""

from collections.abc import Callable, Iterable
from functools import cache
from importlib import metadata


@cache
def installed(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None


def minor_versions(
    libraries: Iterable[str], version_of: Callable[[str], str | None] = installed
) -> tuple[str, ...]:
    """As in `scikit-learn 1.9`. A patch release is taken to change no result."""
    versions = ((name, version_of(name)) for name in libraries)
    return tuple(f"{name} {'.'.join(v.split('.')[:2])}" for name, v in versions if v)
