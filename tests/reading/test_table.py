import gzip

import numpy as np
import pandas as pd
import pytest

from fairbench import InputError
from fairbench.datasets.reading import limits
from fairbench.datasets.reading.table import read_table

PEOPLE = pd.DataFrame(
    {
        "age": [31.0, 45.0, np.nan, 22.0],
        "income": [1234.5, 20.25, 31000.0, -7.0],
        "city": ["Zürich", None, "São Paulo; Brasil", "Köln, Süd"],
        "approved": ["yes", "no", "no", "yes"],
    }
)
CSV = PEOPLE.to_csv(index=False)
EUROPEAN = PEOPLE.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
HEADER, BODY = CSV.split("\n", 1)
FORMS = {
    "plain.csv": CSV.encode(),
    "bom.csv": CSV.encode("utf-8-sig"),
    "european.csv": EUROPEAN.encode("cp1252"),
    "unicode.txt": PEOPLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "title.csv": f"Loans, 2024\n\n{CSV}\n\n".encode(),
    "padded-title.csv": f"sep=;\r\nLoans;;;\r\n;;;\r\n{EUROPEAN};;;\r\n".encode(),
    "spaces.csv": f"{HEADER.replace(',', ' , ')}\n{BODY.replace('no', ' no ')}".encode(),
    "marks.csv": PEOPLE.to_csv(index=False, na_rep="?").encode(),
    "two-headers.csv": CSV.replace("\n45", f"\n{HEADER}\n45").encode(),
    "old-mac.csv": CSV.replace("\n", "\r").encode(),
    "money.csv": CSV.replace("1234.5", '"$1,234.50"').replace("-7.0", "(7)").encode(),
    "packed.csv.gz": gzip.compress(CSV.encode()),
}


def read(tmp_path, content, name="t.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / name, **options)


@pytest.mark.parametrize("name", FORMS)
def test_saved_forms_read_alike(tmp_path, name):
    pd.testing.assert_frame_equal(read(tmp_path, FORMS[name], name), PEOPLE)


def test_parquet_and_the_right_excel_sheet(tmp_path):
    PEOPLE.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"about": ["x"], "by": ["y"]}).to_excel(book, sheet_name="Notes")
        PEOPLE.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    for name in ("t.parquet", "t.xlsx"):
        pd.testing.assert_frame_equal(read_table(tmp_path / name, expect="APPROVED"), PEOPLE)


def test_an_accent_far_down_the_file(tmp_path):
    text = "city,n\n" + "Bern,1\n" * 40_000 + "Zürich,2\n"
    assert read(tmp_path, text)["city"].iloc[-1] == "Zürich"


def test_a_number_with_two_readings_is_settled_or_refused(tmp_path):
    assert read(tmp_path, "a;b\n1.234;0,5\n12;1\n")["a"].tolist() == [1234, 12]
    assert read(tmp_path, "a;b\n1.234;0.5\n12;1\n")["a"].tolist() == [1.234, 12]
    assert read(tmp_path, 'a,b\n"1,234",7%\n12,1%\n').iloc[0].tolist() == [1234, 0.07]
    assert read(tmp_path, "a;b\n1.234;x\n", decimal="comma")["a"].tolist() == [1234]
    with pytest.raises(InputError, match=r"'a'.*two ways.*decimal"):
        read(tmp_path, "a;b\n1.234;x\n")


def test_a_dash_is_missing_unless_it_stands_beside_a_plus(tmp_path):
    frame = read(tmp_path, "n,sign\n1,+\n-,-\n")
    assert frame["n"].isna().tolist() == [False, True]
    assert frame["sign"].tolist() == ["+", "-"]


def test_repeated_and_blank_names_stay_apart(tmp_path):
    assert list(read(tmp_path, ",a,A,b\n0,1,2,3\n")) == ["column 1", "a", "A (2)", "b"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "No table"),
        ("t.csv", "a,b\n", "no rows"),
        ("t.csv", "a,b\n1,2\n1,2,3\n1,2\n", "Row 3 has more cells"),
        ("t.csv", "a,b\n" + "1,2\n" * 99 + "1,2,3\n", "Row 101 has more cells"),
        ("t.csv", "a,b\n" + "1,2\n" * 99 + "1,2,3,4,5\n", "line 101"),
        ("t.csv", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a CSV"),
        ("t.xlsx", "a,b\n1,2\n", "Cannot read"),
        ("t.parquet", "a,b\n1,2\n", "Cannot read"),
        ("t.csv", ",".join(f"c{i}" for i in range(1001)), "1,001 columns"),
    ],
    ids=range(9),
)
def test_broken_files_get_one_line(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as error:
        read(tmp_path, content, name)
    assert name in str(error.value)
    assert "\n" not in str(error.value)


def test_too_many_rows_are_refused_before_parsing(tmp_path):
    with pytest.raises(InputError, match="limit is 2,000,000"):
        read(tmp_path, "a,b\n" + "1,2\n" * (limits.MOST_ROWS + 100) + '"unclosed')


@pytest.mark.parametrize(
    ("last", "rows"), [("Total,210,10", 20), ("Summe,210,", 20), (",210,10", 20), ("f,210,1", 21)]
)
def test_a_row_of_totals_is_no_person(tmp_path, last, rows):
    lines = ["sex,age,hired", *(f"{'fm'[n % 2]},{n},{n % 2}" for n in range(1, 21)), last]
    (tmp_path / "hires.csv").write_text("\n".join(lines))
    assert len(read_table(tmp_path / "hires.csv")) == rows
