"""One sheet of an Excel or ODS workbook, read in memory that is in proportion to its content."""

import json
import subprocess
import sys
import zipfile
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from itertools import chain, groupby, islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from fairbench.core.errors import InputError
from fairbench.datasets.reading.limits import MOST_COLUMNS, check_bytes, check_size

TOP_ROWS = 60  # the header is among these
# Each reader in turn, with the memory it may take beyond what the file's size explains.
# openpyxl is slower, but keeps no empty cells.
_XLSX_READERS = {"calamine": 2**28, "openpyxl": 2**29}
_OTHER_READERS = {"calamine": 2**30}
_MEMORY_PER_BYTE = 20


class _Row(NamedTuple):
    sheet: int
    number: int
    cells: list[str]


def read_sheet(path: Path, is_header: Callable[[list[str]], bool]) -> pd.DataFrame:
    """The filled rows, as text, of the first sheet with such a header, or else of the first."""
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    check_bytes(size)
    readers = _XLSX_READERS if path.suffix.casefold() in (".xlsx", ".xlsm") else _OTHER_READERS
    for engine, spare in readers.items():
        try:
            for wanted in (is_header, any):
                with closing(_rows(path, engine, spare + _MEMORY_PER_BYTE * size)) as rows:
                    for _, sheet in groupby(rows, lambda row: row.sheet):
                        top = list(islice(sheet, TOP_ROWS))
                        if any(row.cells and wanted(row.cells) for row in top):
                            return _as_frame(chain(top, sheet))  # noqa: B031
            return pd.DataFrame()
        except ChildProcessError:
            continue
    raise InputError(
        "A sheet is damaged, or too large to load. Delete any stray cells far from its table, "
        "or save the table as CSV."
    )


def _rows(path: Path, engine: str, memory: int) -> Generator[_Row, None, None]:
    script = Path(__file__).with_name("workbook_process.py")
    command = [sys.executable, "-P", str(script), str(path), engine, str(memory)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            size = 0
            for line in process.stdout or ():
                if not line.endswith(b"\n"):  # the process died while it wrote
                    break
                check_bytes(size := size + len(line))  # many cells can share one stored string
                if isinstance(row := json.loads(line), str):
                    raise ValueError(row)
                yield _Row(*row)
            if process.wait():
                raise ChildProcessError
        finally:
            process.kill()


def _as_frame(rows: Iterable[_Row]) -> pd.DataFrame:
    remaining, parts = iter(rows), []
    height, width = -1, 0  # the header is not counted
    while part := {row.number: row.cells for row in islice(remaining, 2_000)}:
        widest = max(part, key=lambda number: len(part[number]))
        height, width = height + len(part), max(width, len(part[widest]))
        if width > MOST_COLUMNS:
            raise InputError(
                f"Row {widest + 1:,} spans {width:,} columns, and the limit is {MOST_COLUMNS:,}."
            )
        check_size(height, width)
        padded = [cells + [""] * (width - len(cells)) for cells in part.values()]
        parts.append(pd.DataFrame(padded, list(part), dtype="str"))
    return pd.concat(parts).astype("str").fillna("")
