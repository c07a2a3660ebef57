import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import TESTS, free_port, numbers, stored_runs
from mlflow import MlflowClient

import fairbench
from fairbench.classifiers.standard import NaiveBayes
from fairbench.leaderboard import leaderboard
from fairbench.tracking.store import Store


def run(**options):
    small = {"handler": "mean,drop", "classifier": "nb", "repeats": 3, "jobs": 1}
    return fairbench.run("missing_values", **small | options)


def statuses(results):
    return [record.status for record in results.records]


@pytest.mark.oldest
def test_a_parent_holds_one_child_for_each_task(store):
    results = run()
    client = MlflowClient(store)
    control, record = results.records[:2]
    child = client.get_run(record.run_id)
    assert child.info.run_name == "mean / nb / pima"
    assert {k: v for k, v in child.data.metrics.items() if k[0].islower()} == dict(record.metrics)
    assert (child.data.params["handler"], child.data.params["rate_unprivileged"]) == ("mean", "0.4")
    tags = child.data.tags
    assert tags["mlflow.parentRunId"] == results.run_id
    assert tags["fairbench.control_run_id"] == control.run_id
    assert json.loads(tags["fairbench.libraries"])["numpy"] == np.__version__
    assert tags["fairbench.code_version"].startswith(fairbench.__version__)
    assert len(tags["fairbench.data_hash"]) == 32

    rows = pd.read_parquet(client.download_artifacts(record.run_id, "predictions.parquet"))
    assert list(rows) == ["repeat", "row", "group", "privileged", "y_true", "y_pred", "score"]
    assert (rows.y_true == rows.y_pred).mean() == pytest.approx(record.metrics["accuracy"])
    counts = pd.DataFrame(record.details()["counts"])
    assert counts.fp.sum() == len(rows.query("y_true == 0 and y_pred == 1"))
    assert {"summary.txt", "summary.csv"} < {a.path for a in client.list_artifacts(results.run_id)}
    assert client.list_artifacts(results.run_id, "figures")


def test_only_what_changed_is_computed_again(store):
    first, second = run(), run(handler="drop,mean")
    assert statuses(second) == ["cached"] * 3
    assert numbers(first.records) == numbers(second.records)
    assert repr(first) == repr(run())
    assert (len(stored_runs("mlflow.db")), len(stored_runs("mlflow.db", "grid"))) == (3, 1)

    changed = run(rate_unprivileged=0.5)
    assert statuses(changed) == ["cached", "finished", "finished"]
    assert numbers(changed.records) == numbers(run(rate_unprivileged=0.5, track=False).records)

    @dataclass(frozen=True)
    class Revised(NaiveBayes):
        version = NaiveBayes.version + 1

    assert statuses(run(classifier=Revised())) == ["finished"] * 3
    assert statuses(run(force=True)) == ["finished"] * 3
    MlflowClient(store).delete_run(changed.records[1].run_id)
    assert statuses(run(rate_unprivileged=0.5)) == ["cached", "finished", "cached"]


@pytest.mark.parametrize("stamp", ["fairbench.code_version", "fairbench.libraries"])
def test_a_conclusion_is_reused_only_from_the_same_code_and_libraries(store, stamp):
    first = run().run_id
    assert run().run_id == first
    MlflowClient(store).set_tag(first, stamp, "another")
    again = run()
    assert statuses(again) == ["cached"] * 3
    assert again.run_id != first
    assert run().run_id == again.run_id


def test_a_users_values_stay_out_of_the_store_and_changed_data_runs_again(store):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "income": rng.normal(size=200).round(1) + 987654,
            "town": rng.choice(["Secretville", "Hiddenton"], 200),
            "g": rng.choice(["a", "b"], 200),
            "y": rng.integers(2, size=200),
        }
    )
    own = {"dataset": frame, "target": "y", "favorable": 1, "group": "g", "privileged": "a"}
    assert run(**own).records[1].predictions() is None
    files = [path for path in Path().rglob("*") if path.is_file()]
    assert not [path for path in files if path.suffix == ".parquet"]
    for secret in (b"Secretville", b"987654"):
        assert not [path for path in files if secret in path.read_bytes()]

    assert statuses(run(**own)) == ["cached"] * 3
    assert len(run(**own, keep_predictions=True).records[1].predictions()) == 120
    frame.loc[0, "income"] += 1
    assert statuses(run(**own)) == ["finished"] * 3


@pytest.mark.oldest
def test_an_untested_schema_is_searched_through_the_client_page_by_page(store, monkeypatch):
    monkeypatch.setattr("fairbench.tracking.store._PAGE", 4)
    monkeypatch.setattr("fairbench.tracking.sqlite._TESTED_REVISIONS", set())
    grid = {"rate_unprivileged": np.linspace(0.2, 0.5, 7), "repeats": 1}
    assert len(run(**grid).records) == len(Store().records()) == 15
    assert set(statuses(run(**grid))) == {"cached"}


@pytest.mark.parametrize(
    "address",
    [
        "http://lab:hunter2@127.0.0.1:{}",
        "http://127.0.0.1:{}/?password=hunter2",
        "nodriver://lab:hunter2@127.0.0.1:{}/runs?password=hunter2",
    ],
)
def test_a_password_is_never_printed(address):
    with pytest.raises(fairbench.InputError, match=r"127\.0\.0\.1") as refusal:
        Store(address.format(free_port()))
    assert "hunter2" not in str(refusal.value)


def test_a_run_of_a_newer_format_is_refused(store):
    MlflowClient(store).set_tag(run().records[0].run_id, "fairbench.format", "99")
    with pytest.raises(fairbench.InputError, match="newer fairbench"):
        Store().records()


@pytest.mark.parametrize(
    "archive", sorted((TESTS / "tracking" / "stores").glob("*.tar.xz")), ids=str
)
def test_a_store_written_by_each_format_opens_whole(archive, tmp_path, monkeypatch):
    import tarfile

    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    records = Store(write=False).records()
    assert numbers(records) == numbers(json.loads(Path("printed.json").read_text()))
    ranked = {run for row in leaderboard().rows if row["rank"] for run in row["run_ids"]}
    assert ranked >= {record.run_id for record in records if not record.is_control}
    for record in records:
        rows = record.predictions()
        assert (rows.y_true == rows.y_pred).mean() == pytest.approx(record.metrics["accuracy"])
        assert (
            sum(each["correct"] for each in record.details()["counts"])
            == (rows.y_true == rows.y_pred).sum()
        )


def test_the_current_format_has_a_store_to_test():
    from fairbench.tracking.format import FORMAT

    assert (TESTS / "tracking" / "stores" / f"format-{FORMAT}.tar.xz").exists()
