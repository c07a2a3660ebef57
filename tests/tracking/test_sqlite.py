"""The bulk read of an SQLite store, held to MLflow's own client."""

import math
import subprocess
import sys

import pytest
from commands import SMALL, environment, finish, run_json, start, stored_runs
from mlflow import MlflowClient

from fairbench.tracking.runs import Query
from fairbench.tracking.store import Store

METRICS = [
    ("third", 1 / 3, 0), ("tiny", 5e-324, 0), ("up", math.inf, 0), ("down", -math.inf, 0),
    ("epoch/loss", 0.5, 1), ("epoch/loss", 0.25, 2), ("epoch/lost", 1.0, 1),
    ("epoch/lost", math.nan, 2),
]  # fmt: skip


def add_awkward_run(store):
    tags = {"fairbench.kind": "it's; DROP TABLE runs", "empty": ""}
    run = store.start("a ' name / " + "é" * 300, tags)
    store.log(run, params={"rate": "0.10", "text": "ü\n'\""}, metrics=METRICS)
    store.end(run, "FINISHED")
    return run.id


@pytest.mark.oldest
def test_runs_are_read_as_mlflows_client_reads_them(store, monkeypatch):
    bulk = Store(store)
    monkeypatch.setattr("fairbench.tracking.sqlite._TESTED_REVISIONS", set())
    client = Store(store)
    assert bulk.searches_lists, "add this MLflow's schema revision to the tested ones"
    assert not client.searches_lists
    ours, _ = add_awkward_run(bulk), add_awkward_run(bulk)

    def seen(runs):
        return [
            repr({k: sorted(v.items()) if isinstance(v, dict) else v for k, v in vars(run).items()})
            for run in runs
        ]

    first = bulk.get(ours)
    for query, count in [
        (Query(), 2),
        (Query({"empty": ""}, {"rate": "0.10"}), 2),
        (Query(params={"rate": "0.1"}), 0),
        (Query(ended_after=first.end_time), 1),
        (Query(started_at=MlflowClient(store).get_run(ours).info.start_time), 1),
    ]:
        assert len(seen(bulk.search(query))) == count
        assert seen(bulk.search(query)) == seen(client.search(query))


def test_runs_of_a_deleted_experiment_are_not_found(store, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "trial")
    run_id = add_awkward_run(Store())
    client = MlflowClient(store)
    experiment = client.get_experiment_by_name("trial").experiment_id
    assert client.get_run(run_id).info.experiment_id == experiment
    client.delete_experiment(experiment)
    assert not list(Store().search(Query()))
    assert "Cannot write to the store" in finish(start("run", *SMALL), 2)[1]


@pytest.mark.parametrize("command", [["run", *SMALL, "--repeats", "2"], ["leaderboard"]])
def test_reading_finished_work_imports_neither_mlflow_nor_scikit_learn(store, command):
    run_json(*SMALL, "--repeats", 2, "--jobs", 1)
    timed = [sys.executable, "-X", "importtime", "-m", "fairbench", *command]
    ended = subprocess.run(timed, env=environment(), capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "mean" in ended.stdout
    assert "numpy" in imported
    assert not imported & {"mlflow", "sqlalchemy", "sklearn"}


def test_a_half_written_run_is_replaced(store):
    grid = [*SMALL, "--repeats", 2, "--jobs", 1]
    half_written = run_json(*grid)[1]["run_id"]
    MlflowClient(store).update_run(half_written, status="RUNNING")
    assert [task["status"] for task in run_json(*grid)] == ["cached", "finished", "cached"]
    assert [status for _, status in stored_runs("mlflow.db")] == ["FINISHED"] * 3
