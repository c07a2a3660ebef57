import gzip
import hashlib
import lzma
from dataclasses import replace
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from commands import untracked
from sklearn.naive_bayes import GaussianNB

from fairbench import InputError
from fairbench.core.draws import Draw
from fairbench.datasets import DATASETS
from fairbench.datasets.archives import open_member
from fairbench.datasets.raw import shipped


def dataset(name, **settings):
    return replace(DATASETS.get(name), **settings)


def sizes(name, **settings):
    rows = dataset(name, **settings).load().rows
    incomplete = np.isnan(rows.x).any(axis=1)
    return len(rows), rows.privileged.sum(), rows.favorable.sum(), incomplete.sum()


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("pima", {}, (768, 650, 500, 376)),
        ("pima", {"protocol": "thesis"}, (768, 650, 268, 0)),
        ("german", {}, (1000, 810, 700, 0)),
        ("german", {"group": "Sex"}, (1000, 690, 700, 0)),
        ("adult", {}, (48_842, 41_762, 11_687, 3620)),
        ("adult", {"group": "race+sex"}, (48_842, 28_735, 11_687, 3620)),
    ],
)
def test_tables_that_need_no_download(name, settings, expected):
    assert sizes(name, **settings) == expected


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("compas", {}, (5278, 2103, 2795)),
        ("compas", {"group": "sex"}, (5278, 1031, 2795)),
        ("bank", {"group": "marital"}, (45_211, 27_214, 5289)),
        ("heart", {"group": "gender"}, (70_000, 24_470, 35_021)),
    ],
)
def test_tables_from_the_data_folder(shared_data, name, settings, expected):
    assert sizes(name, **settings)[:3] == expected


@pytest.mark.parametrize(
    ("name", "settings", "rows", "rates", "leak"),
    [
        ("credit_default", {}, 30_000, (0.758, 0.792), "ID"),
        ("brfss_diabetes", {}, 253_680, (0.848, 0.870), "ID"),
        ("oulad", {"group": "disability"}, 32_593, (0.482, 0.381), "final_result"),
        ("student_dropout", {}, 4424, (0.549, 0.749), "Curricular units 2nd sem (approved)"),
        ("census_kdd", {"weight": "none"}, 99_762, (0.102, 0.025), "capital_gains"),
    ],
)
def test_base_rates_of_published_tables(shared_data, name, settings, rows, rates, leak):
    found = dataset(name, **settings).load().rows
    sides = [found.favorable[found.privileged == side].mean() for side in (True, False)]
    assert (len(found), sides) == (rows, pytest.approx(rates, abs=5e-4))
    assert {leak, "weight"}.isdisjoint(column.name for column in found.schema.columns)


def test_tables_with_blank_groups_and_later_facts(shared_data):
    law = dataset("law_school").load().rows
    assert len(law) == 22_407 - 16
    assert law.favorable[law.privileged].mean() == pytest.approx(0.966, abs=5e-4)
    assert sizes("support2", group="sex")[::2] == (9105, 6745)
    assert sizes("support2", group="sex", target="dead_at_180_days")[2] == 4840


def test_diabetes_stays_are_split_and_sampled_by_patient(shared_data):
    table = dataset("diabetes130").table()
    assert len(table) == 101_766 - 2423
    assert table["A1Cresult"].notna().all() and table["gender"].isna().sum() == 3
    sample = dataset("diabetes130", max_rows=3000)
    data = sample.load()
    patient = table["patient_nbr"].to_numpy()
    assert 2960 < len(data.rows) <= 3000
    assert np.isin(patient, patient[data.rows.row]).sum() == len(data.rows)
    split = sample.split(data, 0.2, Draw(0, 0))
    assert not set(patient[split.train.row]) & set(patient[split.test.row])


def test_students_and_survey_weights_are_known_by_default(shared_data):
    assert len(np.unique(dataset("oulad").load().rows.person)) == 28_785
    weight = dataset("census_kdd", max_rows=500).load().rows.case_weight
    assert weight.mean() == pytest.approx(1) and weight.std() > 0.3


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("credit_default", "data.csv.gz"),
        ("brfss_diabetes", "data.csv.gz"),
        ("student_dropout", "data.csv.gz"),
        ("oulad", "studentInfo.csv.gz"),
        ("support2", "support2.csv.gz"),
        ("census_kdd", "census-income.test.gz"),
        ("diabetes130", "dataset_diabetes.zip"),
    ],
)
def test_a_download_would_be_checked_against_the_publishers_file(shared_data, name, file):
    path = shared_data / name / file
    with open_member(path, "diabetic_data.csv") if ".zip" in file else gzip.open(path) as content:
        found = hashlib.sha256(content.read()).hexdigest()
    assert found == import_module(f"fairbench.datasets.{name}").SHA256


@pytest.mark.parametrize("content", [b"", b"not gzip", gzip.compress(b"a,b\n1,2\n")])
def test_another_file_in_its_place_is_named(tmp_path, monkeypatch, content):
    (tmp_path / "oulad").mkdir()
    (tmp_path / "oulad" / "studentInfo.csv.gz").write_bytes(content)
    monkeypatch.setenv("FAIRBENCH_DATA", str(tmp_path))
    with pytest.raises(InputError, match=r"studentInfo\.csv\.gz is not the expected file"):
        dataset("oulad").load()


def test_shipped_files_are_the_originals():
    credits = shipped("CREDITS.md").read_text()
    for name in ("adult.data.xz", "adult.test.xz", "german.data.xz"):
        assert hashlib.sha256(lzma.decompress(shipped(name).read_bytes())).hexdigest() in credits


def test_the_thesis_protocol_gives_the_printed_pima_baseline():
    pima = dataset("pima", protocol="thesis")
    data, gaps = pima.load(), []
    for seed in (11, 13, 17, 19, 21, 29, 31, 37, 43, 47):
        split = pima.split(data, 0.2, Draw(seed, 0))
        chosen = GaussianNB().fit(split.train.x, split.train.y).predict(split.test.x)
        gaps.append(chosen[split.test.privileged].mean() - chosen[~split.test.privileged].mean())
    assert round(100 * np.mean(gaps), 2) == -21.09  # Table 4.8


@pytest.mark.parametrize("protocol", ["default", "thesis"])
def test_split_seed_fixes_the_split(protocol):
    (record,) = untracked("custom", protocol=protocol, split_seed=41, repeats=2).records
    first, second = record.predictions().groupby("repeat")["row"].agg(list)
    assert first == second
    assert len(first) == 200


@pytest.fixture
def survey(tmp_path, monkeypatch):
    from folktables import ACSIncome, ACSPublicCoverage

    frame = pd.DataFrame(1, range(6), sorted({*ACSIncome.features, *ACSPublicCoverage.features}))
    frame = frame.assign(
        AGEP=[16, 30, 45, 46, 70, 50],
        PINCP=[900, 50_000, 50_001, 20_000, 90_000, 0],
        WKHP=[10, 40, 40, 40, 40, None],
        PUBCOV=[1, 2, 2, 2, 1, 1],
        RAC1P=[1, 1, 2, 2, 1, 6],
        PWGTP=5,
    )
    for year, name, relation in [(2018, "psam_p06", "RELP"), (2021, "psam_p48", "RELSHIPP")]:
        folder = tmp_path / "acs" / str(year) / "1-Year"
        folder.mkdir(parents=True)
        frame.rename(columns={"RELP": relation}).to_csv(folder / f"{name}.csv", index=False)
    monkeypatch.setenv("FAIRBENCH_DATA", str(tmp_path))


@pytest.mark.parametrize(
    ("name", "settings", "labels", "privileged"),
    [
        ("folk_income", {}, [0, 1, 0, 1], [1, 1, 0, 0]),
        ("folk_income", {"census_state": "tx", "census_year": 2021}, [0, 1, 0, 1], [1, 1, 0, 0]),
        ("folk_income", {"group": "RAC1P"}, [0, 1, 0, 1], [1, 0, 0, 1]),
        ("folk_income", {"protocol": "thesis"}, [0, 1, 1, 0, 1], [1, 1, 1, 0, 0]),
        ("folk_coverage", {}, [1, 0, 1], [1, 0, 0]),
    ],
)
def test_census_tasks(survey, name, settings, labels, privileged):
    rows = dataset(name, **settings).load().rows
    assert rows.y.tolist() == labels
    assert rows.privileged.tolist() == privileged


def test_an_absent_file_says_what_to_put_where(survey, tmp_path):
    with pytest.raises(InputError) as error:
        dataset("heart").load()
    assert "kaggle.com" in str(error.value)
    assert str(tmp_path / "heart" / "cardio_train.csv") in str(error.value)
