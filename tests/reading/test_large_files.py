import pandas as pd
import pytest

from fairbench import InputError
from fairbench.datasets.reading import table

LINES = [
    "a,b,c",
    '1,"x, y",',
    "",
    '2.5,"two\nlines",NA',
    '007,"say ""hi""",é',
    "a,b,c",
    '3,5" nail,True',
]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("last", ["4,z,w", "4,z", '4, "z,z", w'])
@pytest.mark.parametrize("comma", [", ", ","])
def test_a_large_file_reads_as_a_small_one_does(tmp_path, monkeypatch, ending, last, comma):
    text = "\n".join([*LINES, last]).replace("x, y", f"x{comma}y").replace("\n", ending)
    (tmp_path / "t.csv").write_bytes(text.encode())
    small = table.read_tables(tmp_path / "t.csv")
    monkeypatch.setattr(table, "_LARGE", 0)
    for expected, found in zip(small, table.read_tables(tmp_path / "t.csv"), strict=True):
        pd.testing.assert_frame_equal(found, expected)


def test_a_quote_that_never_closes_loses_no_rows(tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text('a,b\n1,x\n2,"y\n3,z\n')
    monkeypatch.setattr(table, "_LARGE", 0)
    with pytest.raises(InputError, match="Cannot read"):
        table.read_tables(tmp_path / "t.csv")
