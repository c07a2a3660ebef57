"""A script that prints a workbook's filled rows as JSON lines: [sheet, row from 0, cells].

calamine allocates the whole rectangle that a sheet's cells span, and aborts its process if it
cannot. So it runs here, under a cap on memory. A line that is a string says why reading failed.
"""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

Sheets = Iterator[Iterable[Sequence[object]]]


def _calamine(path: str) -> Sheets:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    book = CalamineWorkbook.from_path(path)
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(about.name)
            yield sheet.iter_rows() if sheet.height else ()


def _openpyxl(path: str) -> Sheets:
    from openpyxl import load_workbook

    for sheet in load_workbook(path, read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # or every row is padded to the widest
        yield sheet.iter_rows(values_only=True)


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if type(cell) is date:
        return f"{cell} 00:00:00"
    return "" if cell is None else str(cell)


def main(path: str, engine: str, memory: str) -> None:
    if sys.platform == "linux":
        import resource

        inherited, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if not 0 <= inherited < int(memory):
            resource.setrlimit(resource.RLIMIT_DATA, (int(memory), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        for sheet, rows in enumerate(_calamine(path) if engine == "calamine" else _openpyxl(path)):
            for number, row in enumerate(rows):
                if row.count("") + row.count(None) < len(row):
                    cells = list(map(_text, row))
                    while cells and not cells[-1]:
                        cells.pop()
                    print(json.dumps([sheet, number, cells]))
            print(json.dumps([-1, 0, []]), flush=True)  # so that no one waits for the next sheet
    except Exception as error:
        if isinstance(error, MemoryError) or "limit exceeded" in str(error):
            raise
        print(json.dumps(str(error)))


if __name__ == "__main__":
    main(*sys.argv[1:])
