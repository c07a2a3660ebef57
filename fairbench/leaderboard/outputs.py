"""Where a leaderboard goes. All of it is checked before any store is read."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairbench.core.errors import InputError, unknown
from fairbench.core.files import PARTIAL, write_files
from fairbench.leaderboard.question import is_open

FORMATS = {
    "markdown": (".md", ".markdown"),
    "csv": (".csv",),
    "json": (".json",),
    "latex": (".tex",),
    "html": (".html", ".htm"),
}
FIGURE_FORMATS = ("pdf", "png")
BUNDLE_TITLE = "# Leaderboard bundle"


def format_named(name: str) -> str:
    if name.casefold() not in FORMATS:
        raise unknown("format", name, FORMATS)
    return name.casefold()


@dataclass(frozen=True)
class Outputs:
    format: str
    out: Path | None
    figure: Path | None
    bundle: Path | None

    @classmethod
    def checked(cls, format: Any, out: Any, figure: Any, bundle: Any) -> "Outputs":
        out, figure, bundle = (Path(p).expanduser() if p else None for p in (out, figure, bundle))
        ending = out.suffix.casefold() if out else ""
        if ending[1:] in FIGURE_FORMATS:
            raise InputError(f"out takes a table; give figure the path {out}.")
        if is_open(format):
            format = next((name for name, ends in FORMATS.items() if ending in ends), "markdown")
        if figure and figure.suffix[1:].casefold() not in FIGURE_FORMATS:
            raise InputError(f"figure must end in .pdf or .png, not {figure.name!r}.")
        for path in (out, figure):
            if path and os.path.isdir(path):
                raise InputError(f"{path} is a folder; give the name of a file.")
        if bundle and os.path.exists(bundle) and not _may_replace(bundle):
            raise InputError(f"{bundle} holds other files; give bundle a new or empty folder.")
        return cls(format_named(format), out, figure, bundle)

    def artifacts(
        self, text: bytes | str, files: Mapping[Path, bytes | str]
    ) -> dict[str, bytes | str]:
        """The tables and the files that were written, under names that hold no user's folder."""
        named = {f"leaderboard{FORMATS[self.format][0]}": text}
        for path, content in files.items():
            if self.bundle and path.is_relative_to(self.bundle):
                named[f"bundle/{path.relative_to(self.bundle).as_posix()}"] = content
            elif path != self.out:
                named[path.name] = content
        return named

    def write(self, files: Mapping[Path, bytes | str]) -> None:
        write_files(files)
        if self.bundle:  # an earlier bundle's figures must not pass for this one's
            for kind in FIGURE_FORMATS:
                for path in set(self.bundle.glob(f"figures/[0-9]*-*.{kind}")) - set(files):
                    path.unlink()


def _may_replace(folder: Path) -> bool:
    """An empty folder or an earlier bundle: elsewhere, README.md would be someone's own."""
    readme = folder / "README.md"
    if readme.is_file():
        return readme.read_bytes().startswith(BUNDLE_TITLE.encode())
    # A write that failed may have left empty folders, and one that was killed partial files.
    return folder.is_dir() and all(p.is_dir() or p.suffix == PARTIAL for p in folder.rglob("*"))
