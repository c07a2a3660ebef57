"""Files that are small on disk and huge once read. Each is read in a process of its own."""

import datetime
import gzip
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from fairbench import InputError
from fairbench.datasets.reading.table import read_table
from fairbench.engine.suite import read_suite
from fairbench.reproduce.tables import choose_tables

READ = """
import resource, sys
from fairbench import InputError
from fairbench.datasets.reading.table import read_table
resource.setrlimit(resource.RLIMIT_DATA, (2**32, 2**32))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
try:
    print(read_table(sys.argv[1], expect="y").shape)
except InputError as error:
    print(error)
print(*(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def outcome(path, most_megabytes=500):
    """The table's shape, or the refusal."""
    if sys.platform != "linux":
        pytest.skip("Memory is capped on Linux only.")
    printed = subprocess.check_output([sys.executable, "-c", READ, path], text=True)
    answer, *kilobytes = printed.splitlines()
    assert max(map(int, kilobytes)) < 1024 * most_megabytes
    return answer


def workbook(path, **stray):
    book = openpyxl.Workbook()
    book.active.title = "before"
    for name, rows in [("used", 3), ("after", 1)]:
        sheet = book.create_sheet(name)
        sheet.append(["y", "day", "share", "flag", "note"])
        for row in range(rows):
            sheet.append([row, datetime.date(2024, 1, 1 + row), row / 4, row > 0, "#N/A"])
    for name, cell in stray.items():
        book[name]["A1"] = book[name]["A1"].value or "Notes"
        book[name][cell] = 7
    book.save(path)
    return path


def ods(path, rows):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{space}:office:1.0" '
            f'xmlns:table="{space}:table:1.0"><office:body><office:spreadsheet>'
            f'<table:table table:name="a">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def ods_row(text, down=1, across=2):
    return (
        f'<table:table-row table:number-rows-repeated="{down}"><table:table-cell '
        f'table:number-columns-repeated="{across}" office:value-type="string" '
        f'office:string-value="{text}"/></table:table-row>'
    )


def test_packed_files_are_refused_by_their_unpacked_size(tmp_path):
    block = b"1,2\n" * 2**22
    with (
        zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/worksheets/sheet1.xml", "w") as member,
    ):
        for _ in range(65):
            member.write(block)
    for name in ("t.ods", "t.xlsb"):
        (tmp_path / name).hardlink_to(tmp_path / "t.xlsx")
        with pytest.raises(InputError, match="1 GiB, unpacked"):
            read_table(tmp_path / name)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(block) * 65)
    repeated = pa.DictionaryArray.from_arrays(np.zeros(500_000, "int8"), ["long" * 5_000])
    for name, typed in [("text.parquet", False), ("categories.parquet", True)]:
        parquet.write_table(pa.table({"y": repeated}), tmp_path / name, store_schema=typed)
    for name in ("t.xlsx", "t.csv.gz", "text.parquet", "categories.parquet"):
        assert "1 GiB, unpacked" in outcome(tmp_path / name)


@pytest.mark.parametrize(
    ("stray", "expected"),
    [
        ({"before": "Z1048576"}, "(3, 5)"),
        ({"before": "XFD1048576", "after": "XFD1048576"}, "(3, 5)"),
        ({"used": "E1048576"}, "(4, 5)"),
        ({"used": "Z1048576"}, "Row 1,048,576 has more cells than the header"),
        ({"used": "XFD1048576"}, "Row 1,048,576 spans 16,384 columns"),
    ],
)
def test_a_stray_cell_costs_little(tmp_path, stray, expected):
    assert expected in outcome(workbook(tmp_path / "t.xlsx", **stray))


def test_a_stray_cell_in_another_sheet_changes_no_value(tmp_path):
    plain = read_table(workbook(tmp_path / "plain.xlsx"))
    assert plain["share"].tolist() == [0, 0.25, 0.5]
    assert plain["day"][1] == "2024-01-02 00:00:00"
    stray = workbook(tmp_path / "stray.xlsx", before="XFD1048576")
    pd.testing.assert_frame_equal(read_table(stray, expect="y"), plain)


def test_rows_keep_their_numbers_below_a_margin(tmp_path):
    book = openpyxl.Workbook()
    for cell in ("B3", "C3", "B4", "C4", "D9"):
        book.active[cell] = cell
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="Row 9 has more cells"):
        read_table(tmp_path / "t.xlsx", expect="absent")


def test_repeats_in_ods_are_read_or_refused(tmp_path):
    path = tmp_path / "t.ods"
    assert read_table(ods(path, ods_row("y") + ods_row("1", down=3))).shape == (3, 2)
    assert "too large to load" in outcome(ods(path, ods_row("1", 1_000_000, 90)), 1100)


def test_the_row_limit_counts_records(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("y,note\n" + '1,"called\nno answer\nagain"\n' * 700_000)
    assert outcome(path) == "(700000, 2)"
    path.write_bytes(b"y,note\r" + b"1,2\r" * 30_000_000)
    assert "rows, and the limit is 2,000,000" in outcome(path, 1000)
    path.write_text("y,note\n" + "1,2\n" * 100 + "\n" * 30_000_000)
    assert "empty rows" in outcome(path)


def nested(first, link):
    levels = [f"a{n}: &a{n} " + link % ", ".join([f"*a{n - 1}"] * 9) for n in range(1, 30)]
    return "\n".join([f"a0: &a0 {first}", *levels, "runs: [{study: custom, seed: *a29}]"])


@pytest.mark.parametrize("read", [read_suite, lambda path: choose_tables([str(path)])])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (nested("[1]", "[%s]"), "aliases add over 1,000,000"),
        (nested("{k: 1}", "{<<: [%s]}"), "aliases add over 1,000,000"),
        ("runs: &a [*a]", "contains itself"),
        ("[" * 600, "nested too deeply"),
        ("runs: 2024-13-45", "month must be"),
    ],
    ids=range(5),
)
def test_yaml_is_measured_before_it_is_expanded(tmp_path, read, text, message):
    (tmp_path / "suite.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "suite.yaml")


def test_ordinary_aliases_work(tmp_path):
    (tmp_path / "suite.yaml").write_text("runs: [&a {study: custom}, {<<: *a, seed: 1}]")
    assert read_suite(tmp_path / "suite.yaml")[1] == {"study": "custom", "seed": 1}
