from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fairbench import InputError
from fairbench.datasets import DATASETS

ROLES = {"target": "approved", "favorable": "yes", "group": "sex", "privileged": "m"}
N = 200


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "income": rng.normal(50, 9, N).round(2),
            "region": rng.integers(1, 5, N),
            "job": rng.choice(["clerk", "nurse", ""], N),
            "sex": rng.choice(["m", "f"], N),
            "approved": rng.choice(["yes", "no"], N),
        }
    )


def own(source, **settings):
    return replace(DATASETS.get(source), **{**ROLES, **settings})


def columns(data):
    return {column.name: column.categories for column in data.rows.schema.columns}


def test_identity_is_content_and_not_path_or_spelling(frame, tmp_path):
    frame.to_csv(tmp_path / "my loans.csv", index=False, sep=";", decimal=",")
    frame.to_parquet(tmp_path / "b.parquet")
    sets = [
        own(str(tmp_path / "my loans.csv")),
        own(tmp_path / "b.parquet", target=" APPROVED", privileged=["M"]),
        *(own(frame.astype({"job": dtype})) for dtype in ("string", "category", object)),
    ]
    assert len({(str(one.identity()), one.load().fingerprint) for one in sets}) == 1
    assert len(set(sets)) == len(sets)
    assert sets[0].label == "my loans.csv"
    assert (
        own(frame.assign(income=frame.income + 1)).load().fingerprint != sets[0].load().fingerprint
    )


def test_features_are_chosen_and_typed(frame):
    before = frame.copy()
    assert columns(own(frame).load()) == {"income": None, "region": None, "job": ("clerk", "nurse")}
    assert columns(own(frame, ignore="JOB,income", categorical="region").load()) == {
        "region": ("1", "2", "3", "4")
    }
    with_group = own(frame, features=["sex", "income"]).load()
    assert list(columns(with_group)) == ["income", "sex"]
    assert with_group.notes == ("The group column sex is a feature.",)
    pd.testing.assert_frame_equal(frame, before)


def test_unusable_columns_are_named_and_no_value_is(frame):
    rng = np.random.default_rng(1)
    data = own(
        frame.assign(
            customerId=rng.integers(0, 150, N),
            line=rng.permutation(N),
            email=[f"secret{i}@example.org" for i in range(N)],
            remark=[f"secret words about one client {i}" for i in range(N)],
            blank="NA",
            paid=rng.integers(0, 100, N),
            debt=["secret", *map(str, rng.integers(0, 99, N - 1))],
            payout=np.where(frame.approved == "yes", rng.random(N), np.nan),
        )
    ).load()
    notes = " ".join(data.notes)
    assert "identifiers: customerId, email, line." in notes
    assert "free text: remark." in notes
    assert "empty or constant: blank." in notes
    assert "debt: 1 cell" in notes
    assert data.notes[-1].startswith("payout gives away the target")
    assert "secret" not in notes
    assert list(columns(data)) == ["debt", "income", "job", "paid", "payout", "region"]


@pytest.mark.parametrize("form", [None, "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y"])
def test_dates_become_days(frame, form):
    days = 19_000 + np.arange(N) // 2
    dates = pd.to_datetime(days, unit="D")
    data = own(frame.assign(opened=dates.strftime(form) if form else dates)).load()
    assert (data.rows.x[:, list(columns(data)).index("opened")] == days).all()


def test_dates_with_two_readings_are_not_guessed(frame):
    data = own(frame.assign(opened=["01/02/2024", "03/04/2024"] * (N // 2))).load()
    assert "opened" not in columns(data)
    assert "day first or month first" in data.notes[0]


def test_own_marks_for_missing(frame):
    marked = frame.assign(job=frame.job.replace("", "Unknown"), region=frame.region.replace(4, -9))
    assert "missing_marks" in own(marked).load().notes[0]
    blank = frame.assign(region=frame.region.replace(4, np.nan))
    assert (
        own(marked, missing_marks="unknown,-9").load().fingerprint == own(blank).load().fingerprint
    )


def test_rare_categories_are_merged(frame):
    towns = ["big"] * 130 + [f"town {i}" for i in range(70)]
    data = own(frame.assign(town=towns)).load()
    assert len(columns(data)["town"]) == 60
    assert np.bincount(data.rows.x[:, -1].astype(int))[[0, -1]].tolist() == [130, 12]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "aproved"}, "Did you mean 'approved'"),
        ({"group": "sex+jop"}, "Did you mean 'job'"),
        ({"group": None}, "which column is the group. Choices: income"),
        ({"group": "approved"}, "different columns"),
        ({"features": "approved"}, "cannot be a feature"),
        ({"ignore": "income,region,job"}, "No column is left"),
    ],
)
def test_bad_columns_get_the_choices(frame, settings, message):
    with pytest.raises(InputError, match=message):
        own(frame, **settings).load()


def test_an_absent_file_and_a_misspelt_name_differ():
    with pytest.raises(InputError, match=r"no file or folder .*absent\.csv"):
        DATASETS.get("absent.csv")
    with pytest.raises(InputError, match="Did you mean 'pima'"):
        DATASETS.get("pimaa")
