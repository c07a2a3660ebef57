"""One table, in the many forms in which it can arrive."""

import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from panels import QUIET, ROLES, load, run

import fairbench
from fairbench.core.errors import InputError
from fairbench.leaderboard import leaderboard


def applicants(seed=0, count=300):
    rng = np.random.default_rng(seed)
    debt = rng.normal(size=count).round(3)
    return pd.DataFrame(
        {
            "job": rng.choice(["clerk", "cook", "nurse"], count),
            "debt": debt,
            "age": rng.integers(18, 80, count),
            "g": rng.choice(["a", "b"], count),
            "y": (debt + rng.normal(size=count) < 0).astype(int),
        }
    )


TABLE = applicants()
EXPECTED = load(TABLE)


@pytest.mark.parametrize(
    "convert", [pl.from_pandas, pa.table, lambda table: pl.from_pandas(table).lazy()]
)
def test_polars_and_arrow_tables(convert):
    data = load(convert(TABLE))
    assert data.fingerprint == EXPECTED.fingerprint and data.labels == (0, 1)
    pd.testing.assert_frame_equal(data.table, TABLE[["job", "debt", "age"]])


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table])
def test_group_metrics_takes_their_columns(convert):
    table = TABLE.assign(answer=(TABLE.debt < 0).astype(int))
    found, expected = (
        fairbench.group_metrics(t["y"], t["answer"], t["g"], privileged="a", weight=t["age"])
        for t in (convert(table), table)
    )
    assert found == expected


@pytest.mark.parametrize("suffix", ["dta", "sav", "zsav"])
def test_value_labels_are_read(tmp_path, suffix):
    labels = {"job": {1: "clerk", 2: "cook", 3: "nurse"}, "g": {1: "b", 2: "a"}}
    coded = TABLE.assign(
        **{name: TABLE[name].map({v: k for k, v in of.items()}) for name, of in labels.items()}
    )
    coded.loc[0, "age"] = 99
    write = pyreadstat.write_dta if suffix == "dta" else pyreadstat.write_sav
    labels["age"] = {99: "refused"}
    write(coded, path := tmp_path / f"t.{suffix}", variable_value_labels=labels)
    data = load(path)
    assert data.fingerprint == load(TABLE.assign(age=TABLE.age.iloc[1:])).fingerprint
    assert data.table.job.dtype == "category" and list(data.table.job) == list(TABLE.job)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="damaged"):
        load(path)


def test_a_sas_transport_file(tmp_path):
    pyreadstat.write_xport(TABLE, tmp_path / "t.xpt")
    np.testing.assert_allclose(load(tmp_path / "t.xpt").rows.x, EXPECTED.rows.x)


def test_a_zip_gives_its_table_that_has_the_target(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "t.zip", "w") as archive:
        archive.writestr("README.txt", "Applicants of one year. " * 1000)
        archive.writestr("codes.csv", "code,meaning\n1,clerk\n")
        archive.writestr("data/t.csv", TABLE.to_csv(index=False))
    data = load(path)
    assert data.fingerprint == EXPECTED.fingerprint
    pd.testing.assert_frame_equal(data.table, EXPECTED.table)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("more.csv", TABLE.to_csv(index=False))
    with pytest.raises(InputError, match=r"t\.csv and more\.csv both have the target"):
        load(path)


def test_a_users_model_gets_a_file_as_pandas_reads_it(tmp_path):
    table = TABLE.assign(flag=TABLE.debt > 0, note=np.where(TABLE.age > 50, "None", "?"))
    table.assign(y=table.y.map({0: "bad", 1: "good"})).to_csv(path := tmp_path / "t.csv")
    data = load(path, favorable="bad", ignore="age")
    pd.testing.assert_frame_equal(data.table, pd.read_csv(path).drop(columns=["age", "g", "y"]))
    assert data.labels == ("good", "bad")


def test_a_minus_after_the_number_and_full_width_digits():
    debt = [f"{-value}-" if value < 0 else str(value) for value in TABLE.debt]
    debt[0] = debt[0].translate(str.maketrans("0123456789.-", "０１２３４５６７８９．－"))
    np.testing.assert_array_equal(load(TABLE.assign(debt=debt)).rows.x, EXPECTED.rows.x)


def test_the_order_of_columns_matters_only_under_the_thesis_protocol():
    def scores(table, **options):
        options |= {"disparity": "missing", "handler": "mean", "repeats": 1, **ROLES, **QUIET}
        results = fairbench.run("custom", dataset=table, classifier="logistic", **options)
        return [list(record.predictions().score) for record in results.records]

    reverse = TABLE[TABLE.columns[::-1]]
    assert scores(TABLE) == scores(reverse)
    assert scores(TABLE, protocol="thesis") != scores(reverse, protocol="thesis")
    data = load(reverse)
    assert list(data.table.columns[list(data.positions)]) == ["age", "debt", "job"]


@pytest.mark.parametrize(
    "spec",
    [
        "25-60", "25..60", "25 to 60", ">=25,<=60", ">24 and <61", [">=25", "<=60"], "[25, 61)",
        pd.Interval(25, 60, "both"), range(25, 61),
    ],
)  # fmt: skip
def test_a_range(spec):
    inside = TABLE.age.between(25, 60).to_numpy()
    tested = run(TABLE, group="age", privileged=spec, repeats=1).predictions()
    assert tested.group.nunique() == 2 and list(tested.privileged) == list(inside[tested.row])
    data = load(TABLE, target="age", favorable=spec)
    assert list(data.rows.y) == list(inside) and data.labels == (0, 1)
    both = load(TABLE, group="g+age", privileged=["a", spec]).rows
    assert list(both.privileged) == list(inside & (TABLE.g == "a"))


def test_a_value_wins_over_a_range_that_it_looks_like():
    bands = pd.cut(TABLE.age, [0, 24, 60, 99], labels=["<25", "25-60", ">60"]).astype(str)
    for spec in ("25-60", "<25,>60"):
        rows = load(TABLE.assign(g=bands), privileged=spec).rows
        assert list(rows.privileged) == list(bands.isin(spec.split(",")))
    assert len(load(TABLE.assign(g=TABLE.age % 5), privileged=[1, 2, 3]).rows.schema.groups) == 5


@pytest.mark.parametrize(
    "twin", ["non-white.", "ｎｏｎ-ｗｈｉｔｅ", "Non White", "nonwhite\u200b", '"non_white"']
)
def test_two_spellings_are_one_value(twin):
    table = TABLE.assign(
        g=TABLE.g.map({"a": "white", "b": "non-white"}), y=TABLE.y.map({0: "<=50K", 1: ">50K"})
    )
    spelled = table.copy()
    spelled.loc[table.index[table.g == "non-white"][0], "g"] = twin
    spelled.loc[:50, "y"] = table.y.str.replace(">", "> ") + "."
    one, two = (load(each, favorable=">50K", privileged="white") for each in (table, spelled))
    assert one.fingerprint == two.fingerprint


@pytest.mark.parametrize("twin", ["mael", "M", "mále", "male;"])
def test_near_twins_are_named(twin):
    table = TABLE.assign(g=TABLE.g.map({"a": "male", "b": "female"}))
    assert not load(table, privileged="male").notes
    table.loc[0, "g"] = twin
    assert any(f"'male' and {twin!r}" in note for note in load(table, privileged="male").notes)


def test_values_that_differ_in_a_sign_or_a_digit_stay_apart():
    names = ["A", "A+", "A-", "AB", "1-2", "12", "1.2", "-12", "<12", ">12", "1 2"]
    rows = load(TABLE.assign(g=np.resize(names, len(TABLE))), privileged="A").rows
    assert sorted(rows.schema.groups) == sorted(names)


def test_named_data_frames_are_compared(store):
    frames = [
        fairbench.dataset(applicants(1), "north"),
        fairbench.dataset(pl.from_pandas(applicants(2)), "south"),
    ]
    options = {"handler": "mean,mode", "classifier": "logistic", "repeats": 3, **ROLES, **QUIET}
    fairbench.run("missing_values", dataset=frames, **options | {"track": True})
    (across,) = leaderboard().summaries
    assert sorted(across.columns) == ["north", "south"]


def test_survey_weights_in_a_stata_file(shared_data):
    path = shared_data / "nhanes" / "nhanes2.dta"
    roles = {"target": "highbp", "favorable": 0, "group": "race", "privileged": "White"}
    for weight, gap in ((None, 0.0534), ("finalwgt", 0.0299)):
        rows = load(path, **roles, weight=weight).rows
        found = fairbench.group_metrics(
            rows.y, rows.y, rows.privileged, privileged=True, weight=rows.case_weight
        )
        assert found["gap/selection_rate"] == pytest.approx(gap, abs=5e-5)


def test_patients_in_a_zip(shared_data):
    path = shared_data / "diabetes130" / "dataset_diabetes.zip"
    roles = {"target": "readmitted", "favorable": "NO", "group": "gender", "privileged": "Male"}
    rows = load(path, **roles).rows
    assert (len(rows), len(rows.people()[0])) == (101_766, 71_518)
