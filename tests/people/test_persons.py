import numpy as np
import pandas as pd
import pytest
from panels import QUIET, ROLES, load, panel, run

import fairbench
from fairbench.audit import audit
from fairbench.audit.training_data import Folds
from fairbench.core.components import hold_out
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.datasets import DATASETS
from fairbench.studies.feature_disparity.diagnosis import feature_powers
from fairbench.studies.feature_disparity.own_group_tasks import StratifiedFolds


def features(data):
    return [column.name for column in data.rows.schema.columns]


def assert_people(data, ids):
    np.testing.assert_array_equal(data.rows.person, pd.factorize(ids)[0])


IDS = {
    "random numbers": lambda table: table.ref,
    "text": lambda table: "K-" + table.ref.astype(str),
    "too long for a float": lambda table: "1" + "0" * 19 + table.ref.astype(str),
    "counted through one group and then the other": lambda table: table.groupby(
        ["g", "ref"]
    ).ngroup(),
}


@pytest.mark.parametrize("kind", IDS)
@pytest.mark.parametrize(("people", "visits"), [(200, 5), (40, 50), (500, 2)])
def test_an_id_is_recognized_whatever_its_name(kind, people, visits):
    table = panel(people, visits).sample(frac=1, random_state=0)
    data = load(table.assign(ref=IDS[kind](table)))
    assert_people(data, table.ref)
    assert "ref" not in features(data) and "ref" in data.table
    assert f"taken as {people} people, since ref looks like their ID" in data.notes[0]


def test_a_named_person_is_no_feature_and_none_turns_recognition_off():
    table = panel()
    named = load(table, person="REF")
    assert_people(named, table.ref)
    assert "ref" not in named.table and named.fingerprint == load(table).fingerprint
    assert load(table, person="none").rows.person is None
    assert_people(load(table, ignore="ref"), table.ref)
    for wrong in ({"person": "g"}, {"person": "ref", "features": "p,ref"}):
        with pytest.raises(InputError, match="person"):
            load(table, **wrong)


def test_a_blank_id_is_a_person_of_its_own():
    table = panel().astype({"ref": float})
    table.loc[:9, "ref"] = np.nan
    assert len(load(table, person="ref").rows.people()[0]) == 198 + 10


def test_a_measurement_that_tells_people_apart_stays_a_feature():
    table = panel()
    data = load(table.assign(p=table.groupby("ref").p.transform("first")).drop(columns="ref"))
    assert_people(data, table.ref)
    assert "p" in features(data)


def test_rows_that_were_copied_are_one_person():
    german = DATASETS.get("german").table()
    drawn = german.sample(1500, replace=True, random_state=0)
    data = load(drawn, **DATASETS.get("german").choices())
    assert_people(data, drawn.index)
    assert "repeated far beyond chance" in data.notes[0]


@pytest.mark.parametrize("seed", range(5))
def test_ordinary_repeating_features_are_no_people(seed):
    rng, count = np.random.default_rng(seed), 1000
    born, town = rng.integers(300, size=count), rng.integers(50, size=count)
    table = pd.DataFrame({"x": rng.normal(size=count), "y": rng.integers(2, size=count)})
    coin = rng.choice(["a", "b"], count)
    coarse = pd.DataFrame(rng.integers(3, size=(count, 6))).astype(str)
    tables = [
        table.assign(born=born, age=born // 12, g=np.where(born > 100, "a", "b")),
        table.assign(town=town, z=rng.normal(size=count), g=np.where(town % 2, "a", "b")),
        table.assign(id=np.arange(count) % 500, g=coin),  # two files, each numbered from 0
        table.assign(g=coin, height=np.rint(170 + 9 * (coin == "a") + 6 * table.x)).sort_values(
            "g"
        ),
        coarse.assign(g=coin, y=table.y),
        pd.get_dummies(coarse).assign(g=coin, y=table.y),
    ]
    assert [load(each).rows.person is None for each in tables] == [True] * len(tables)


def test_people_are_recognized_in_a_large_table():
    rows = load(panel(people=11_000).sample(frac=1, random_state=0)).rows
    assert len(rows.people()[0]) == 11_000


def test_no_split_or_fold_parts_a_person():
    data = load(panel())
    whole = DATASETS.get("german")
    splits = [hold_out(data.rows, 0.2, np.random.default_rng(0))]
    for folds in (Folds(whole, 0), StratifiedFolds(whole, 0)):
        splits += [folds.split(data, 0.2, Draw(0, repeat)) for repeat in range(5)]
    for split in splits:
        assert not set(split.train.person) & set(split.test.person)
        assert len(split.test) == 200 and len(split.train) == 800


def test_validation_rows_and_the_thesis_split_are_whole_people():
    for options in ({"validation_share": 0.3}, {"protocol": "thesis"}):
        tested = run(panel(), **options).predictions()
        assert set(tested.groupby(["repeat", "person"]).size()) == {5}


def test_copying_every_row_adds_no_certainty():
    table = panel(visits=1).assign(answer=lambda each: (each.p > 0).astype(int))
    once, five = (
        fairbench.group_metrics(t.y, t.answer, t.g, privileged="a", score=t.answer, person=t.ref)
        for t in (table, pd.concat([table] * 5))
    )
    assert five["privileged/size"] == 5 * once["privileged/size"]
    same = [name for name in once if "size" not in name]
    assert [five[name] for name in same] == pytest.approx([once[name] for name in same])


def test_boosting_is_not_scored_on_people_that_it_has_seen():
    # With these coefficients no model can be right more than 1/2 + arcsin(0.495) / π of the time.
    best = 0.5 + np.arcsin(0.6 / np.sqrt(0.6**2 + 1 + 0.3**2)) / np.pi
    by_default, by_row = (run(panel(), "boosting", **o) for o in ({}, {"person": "none"}))
    assert by_default.metrics["accuracy"] < best + 0.03 < by_row.metrics["accuracy"] - 0.08


def test_the_diagnosis_of_a_fair_panel_is_rarely_sure():
    found = [
        p.auc.p for s in range(15) for p in feature_powers(load(panel(seed=s)).rows, Draw(s, 0))
    ]
    assert np.mean(np.array(found) < 0.05) <= 0.1


def test_an_audit_counts_people():
    result = audit(panel(), **ROLES, **QUIET, stress=False)
    assert "200 people in 1,000 rows" in repr(result)
    assert "200 people in 1,000 rows" in result.html()


@pytest.mark.parametrize("given_split", [False, True])
def test_a_persons_images_stay_together(tmp_path, given_split):
    image = pytest.importorskip("PIL.Image")
    table = panel(70, 3).assign(file=lambda each: [f"{at}.png" for at in each.index])
    for at, name in enumerate(table.file):
        pixels = np.random.default_rng(at).integers(256, size=(8, 8), dtype=np.uint8)
        image.fromarray(pixels).save(tmp_path / name)
    if given_split:  # which cuts through the last person of the test set
        table["split"] = np.where(table.index < 31, "test", "train")
    table.drop(columns=list("pqrs")).to_csv(tmp_path / "labels.csv", index=False)
    data = load(tmp_path, image_size=8)
    split = DATASETS.get(tmp_path).split(data, 0.2, Draw(0, 0))
    assert not set(split.train.person) & set(split.test.person)
    assert len(data.rows) == (208 if given_split else 210)


@pytest.mark.parametrize(
    ("path", "roles", "people"),
    [
        ("oulad/studentInfo.csv.gz", ("final_result", "Pass", "gender", "M"), 28_785),
        ("diabetes130/dataset_diabetes.zip", ("readmitted", "NO", "gender", "Male"), 71_518),
        ("brfss_diabetes/data.csv.gz", ("Diabetes_binary", 0, "Sex", 1), None),
        ("hmda/hmda_sample.csv.gz", ("approved", 1, "applicant_race-1", 5), None),
    ],
)
def test_real_tables(shared_data, path, roles, people):
    rows = load(shared_data / path, **dict(zip(ROLES, roles, strict=True))).rows
    assert len(rows.people()[0]) == (people or len(rows))
