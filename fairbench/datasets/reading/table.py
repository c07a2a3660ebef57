"""The one reader of tables: text, Parquet, workbooks, and Stata, SPSS and SAS files."""

import contextlib
import csv
import io
import itertools
import math
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import chardet
import clevercsv
import pandas as pd
import pyarrow as pa
from pandas._libs.parsers import STR_NA_VALUES

from fairbench.core.errors import InputError
from fairbench.datasets.reading.limits import MOST_CELLS, MOST_ROWS, check_bytes, check_size
from fairbench.datasets.reading.numbers import with_numbers
from fairbench.datasets.reading.statistical import READERS, read_statistical
from fairbench.datasets.reading.values import tidy
from fairbench.datasets.reading.workbook import TOP_ROWS, read_sheet

_EXCEL = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
SUFFIXES = (".csv", ".tsv", ".txt", ".data", ".csv.gz", ".tsv.gz", *_EXCEL, *_PARQUET, *READERS)
_LARGE = 2**22  # bytes
_DELIMITERS = [",", ";", "\t", "|"]
_FEWEST_SUMMED = 10


class Table(NamedTuple):
    """Two views of the same rows and columns."""

    tidy: pd.DataFrame
    untouched: pd.DataFrame  # as the user passed it, or as pandas reads it


def read_table(
    path: str | os.PathLike[str], *, expect: object = None, decimal: str | None = None
) -> pd.DataFrame:
    return read_tables(path, expect=expect, decimal=decimal).tidy


def read_tables(
    path: str | os.PathLike[str], *, expect: object = None, decimal: str | None = None
) -> Table:
    """The table in a file, with tidy names, numbers as numbers and missing cells as NaN.

    `expect` names one of its columns, which helps to find the sheet and the header.
    """
    path = Path(path)
    suffix = path.suffix.casefold()
    try:
        check_bytes(path.stat().st_size)
        if suffix in _PARQUET:
            return tidy_table(_read_parquet(path), decimal)
        if suffix in READERS:
            return tidy_table(read_statistical(path), decimal)
        if suffix in _EXCEL:
            return _from_cells(_read_excel(path, expect), decimal, ".")
        cells, delimiter = _read_text(path, expect)
        return _from_cells(cells, decimal, usual=None if delimiter == ";" else ".")
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    except (
        OSError,
        ValueError,
        BadZipFile,
        csv.Error,
        clevercsv.Error,
        pa.ArrowException,
    ) as error:
        reason = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise InputError(f"Cannot read {path}: {reason}") from None


def tidy_table(frame: pd.DataFrame, decimal: str | None = None, usual: str | None = ".") -> Table:
    """What `read_table` does after parsing, for a table that is in memory already."""
    check_size(*frame.shape)
    named = frame.set_axis(distinct_names(list(frame.columns)), axis=1).reset_index(drop=True)
    kept = with_numbers(named, decimal, usual).dropna(how="all")
    if kept.empty:
        raise InputError("The table has no rows.")
    return Table(kept.reset_index(drop=True), frame.iloc[kept.index].reset_index(drop=True))


def _from_cells(cells: pd.DataFrame, decimal: str | None, usual: str | None) -> Table:
    tidied, text = tidy_table(cells, decimal, usual)
    if _ends_in_totals(tidied):
        tidied, text = tidy_table(text.iloc[:-1], decimal, usual)
    comma = decimal == "comma" or usual is None
    columns = {
        at: _as_pandas_reads(text.iloc[:, at], tidied.iloc[:, at], comma)
        for at in range(text.shape[1])
    }
    names = [name or f"Unnamed: {at}" for at, name in enumerate(text.columns)]
    return Table(tidied, pd.DataFrame(columns, copy=False).set_axis(names, axis=1))


def _ends_in_totals(table: pd.DataFrame) -> bool:
    """Whether most numbers of the last row are the sums of their columns, as in a spreadsheet."""
    numbers = table.select_dtypes("number")
    last, above = numbers.iloc[-1].dropna(), numbers.iloc[:-1]
    # A sum of a few numbers, or of some that cancel, could be met by chance.
    telling = [name for name in last.index if (above[name].fillna(0) != 0).sum() >= _FEWEST_SUMMED]
    large = [name for name in telling if abs(last[name]) > above[name].abs().max()]
    sums = [name for name in large if math.isclose(last[name], above[name].sum(), rel_tol=1e-4)]
    return 2 * len(sums) > len(telling)


def _as_pandas_reads(text: pd.Series, tidied: pd.Series, decimal_comma: bool) -> pd.Series:
    text = text.mask(text.isin(STR_NA_VALUES))
    if not pd.api.types.is_numeric_dtype(tidied):
        truth = text.isin(["True", "TRUE", "true"])
        return truth if (truth | text.isin(["False", "FALSE", "false"])).all() else text
    for kind in ["int64"] if decimal_comma else ["int64", "float64"]:
        with contextlib.suppress(pa.ArrowInvalid):
            return pa.array(text.str.strip()).cast(kind).to_pandas()
    return tidied if decimal_comma else text


def distinct_names(header: Sequence[object]) -> list[str]:
    names: dict[str, str] = {}
    for position, cell in enumerate(header, 1):
        name = stem = tidy(cell) or f"column {position}"
        for copy in itertools.count(2):
            if name.casefold() not in names:
                break
            name = f"{stem} ({copy})"
        names[name.casefold()] = name
    return list(names.values())


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        metadata = file.metadata
        check_size(metadata.num_rows, metadata.num_columns)
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        check_bytes(sum(group.total_byte_size for group in groups))
        # Text and lists that repeat are stored once, so only reading them shows their size.
        unsized = [
            field.name for field in file.schema_arrow if not pa.types.is_primitive(field.type)
        ]
        size = 0
        for batch in file.iter_batches(1024, columns=unsized, use_threads=False):
            for column in batch.columns:
                plain = (
                    column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
                )
                check_bytes(size := size + plain.nbytes)
    frame = pd.read_parquet(path)
    named = [name for name in frame.index.names if name and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def _read_excel(path: Path, expect: object) -> pd.DataFrame:
    cells = read_sheet(path, lambda row: expect is None or _holds(row, expect))
    return _under_header(
        cells.iloc[_header_row(cells.head(TOP_ROWS).to_numpy().tolist(), expect) :]
    )


def _read_text(path: Path, expect: object) -> tuple[pd.DataFrame, str]:
    size = 0
    with pa.input_stream(path) as stream:  # unpacks .gz and .bz2
        while block := stream.read(2**22):
            check_bytes(size := size + len(block))
    with pa.input_stream(path) as stream:
        raw = stream.read(size)
    encoding = chardet.detect(raw, max_bytes=max(len(raw), 1))["encoding"]
    if encoding is None:
        raise InputError("This is not a CSV, TSV, Parquet, Excel, Stata, SPSS or SAS file.")

    def lines() -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(raw), encoding)

    top = "".join(itertools.islice(lines(), TOP_ROWS))
    dialect = clevercsv.Sniffer().sniff(top[:50_000], _DELIMITERS) if top.strip() else None
    delimiter = (dialect and dialect.delimiter) or ","
    records = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
    rows = list(itertools.islice(records, TOP_ROWS))
    header = _header_row(rows, expect)
    check_size(0, len(rows[header]))
    most = min(MOST_ROWS, MOST_CELLS // len(rows[header]))
    if raw.count(b"\n") + raw.count(b"\r") - raw.count(b"\r\n") > most:  # a cell can hold lines
        _check_records(itertools.chain(rows[header + 1 :], records), len(rows[header]))
    if header == 0 and (cells := _read_regular(raw, encoding, delimiter, len(rows[0]))) is not None:
        return _under_header(cells), delimiter
    # One spare column, so that a row with too many cells is seen and never cut short.
    width = max(map(len, rows)) + 1
    with pd.read_csv(
        lines(), sep=delimiter, header=None, names=range(width), dtype="str", na_filter=False,
        skipinitialspace=True, skip_blank_lines=False, chunksize=50_000,
    ) as chunks:  # fmt: skip
        return _under_header(pd.concat(chunks).iloc[header:]), delimiter


def _read_regular(raw: bytes, encoding: str, delimiter: str, width: int) -> pd.DataFrame | None:
    """Arrow reads a large file five times as fast, if no row is ragged and no cell is indented."""
    from pyarrow import csv as arrow_csv

    is_utf8 = encoding.casefold() in ("ascii", "utf-8")
    indents = (f"{before} ".encode() for before in (delimiter, "\n", "\r"))
    if len(raw) < _LARGE or not is_utf8 or (b" " in raw and any(each in raw for each in indents)):
        return None
    names = list(map(str, range(width)))
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n")),
            arrow_csv.ReadOptions(column_names=names, use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    if "\n" in table.columns[-1][-1].as_py():  # a quote that never closes has swallowed the rest
        return None
    return table.to_pandas().set_axis(range(width), axis=1)


def _check_records(records: Iterator[list[str]], columns: int) -> None:
    filled: Counter[bool] = Counter()
    while part := Counter(map(any, itertools.islice(records, 50_000))):
        filled += part
        check_size(filled[True], columns)
        if filled[False] > min(MOST_ROWS, MOST_CELLS // columns) + TOP_ROWS:
            raise InputError(f"The file has at least {filled[False]:,} empty rows. Delete them.")


def _holds(row: Sequence[object], name: object) -> bool:
    return name is not None and tidy(name).casefold() in (tidy(cell).casefold() for cell in row)


def _header_row(rows: Sequence[Sequence[object]], expect: object) -> int:
    """Titles and notes above the header fill fewer cells than it does."""
    filled = [sum(bool(tidy(cell)) for cell in row) for row in rows]
    if max(filled, default=0) < 2:
        raise InputError("No table with two or more columns was found.")
    wide = [index for index, count in enumerate(filled) if count >= max(2, 0.6 * max(filled))]
    return next((index for index in wide if _holds(rows[index], expect)), wide[0])


def _under_header(cells: pd.DataFrame) -> pd.DataFrame:
    """The rows after the first, named by it. The index counts rows of the file from 0."""
    header, body = cells.iloc[0], cells.iloc[1:]
    named = [column for column in cells if tidy(header[column])]
    used = [c for c in cells if c not in named and (body[c].str.strip() != "").any()]
    if used and used[-1] > named[-1]:
        row = (body[used[-1]].str.strip() != "").idxmax() + 1
        raise InputError(
            f"Row {row:,} has more cells than the header has names. If each row starts with its "
            "number, as R writes it, add a name for that at the start of the header."
        )
    repeated = (body[named[0]] == header[named[0]]) & (body[named[-1]] == header[named[-1]])
    kept = sorted(named + used)
    return body.loc[~repeated, kept].set_axis(list(header[kept]), axis=1)
