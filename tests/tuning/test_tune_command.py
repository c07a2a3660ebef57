import json
import shlex
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

from commands import invoke
from mlflow import MlflowClient

from fairbench.datasets.german import German

SEARCH = ["tune", "complexity", "--dataset", "german", "--trials", "17", "--format", "json"]


def command(*arguments):
    return json.loads(invoke(*arguments).stdout)


def outcome(found):
    names = ("params", "accuracy", "gap", "test_accuracy", "test_gap")
    return [[trial.get(name) for name in names] for trial in found["trials"]]


def finished_runs(store):
    with closing(sqlite3.connect(store.removeprefix("sqlite:///"), timeout=30)) as database:
        rows = database.execute("SELECT run_uuid FROM runs WHERE status = 'FINISHED'")
        return {run_id for (run_id,) in rows}


def test_a_killed_search_resumes_to_the_same_result(store, tmp_path):
    process = subprocess.Popen([sys.executable, "-m", "fairbench", *SEARCH, "--jobs", "1"])
    try:
        while len(finished_runs(store)) < 10:
            assert process.poll() is None
            time.sleep(0.02)
    finally:
        process.kill()
        process.wait()
    kept = finished_runs(store)
    assert len(kept) < 17

    resumed = command(*SEARCH, "--jobs", "1")
    assert {trial["run_id"] for trial in resumed["trials"] if trial["status"] == "cached"} == kept
    assert outcome(resumed) == outcome(command(*SEARCH, "--jobs", "1", "--track", "false"))

    client = MlflowClient(store)
    last = client.get_run(resumed["trials"][-1]["run_id"]).data
    assert last.tags["mlflow.parentRunId"] == resumed["run_id"]
    assert (last.params["study"], last.metrics["accuracy"]) == (
        "tuning",
        resumed["trials"][-1]["accuracy"],
    )
    assert {path.name for path in tmp_path.rglob("*.png")} == {"front.png", "importances.png"}

    before = finished_runs(store)
    assert command(*SEARCH, "--jobs", "1")["run_id"] == resumed["run_id"]
    assert finished_runs(store) == before


def test_two_workers_give_the_same_result_as_one():
    one, two = (command(*SEARCH, "--track", "false", "--jobs", jobs) for jobs in "12")
    assert outcome(two) == outcome(one)


def test_the_recommended_command_reruns_the_test_scores(tmp_path):
    path = tmp_path / "my loans.csv"
    German().table().to_csv(path, index=False)
    found = command(
        "tune", "reweighting", "--dataset", str(path), "--target", next(iter(German.targets)),
        "--favorable", str(next(iter(German.targets.values()))), "--group", "age",
        "--privileged", ">= 26", "--repeats", "2", "--seed", "5", "--max_accuracy_loss", "0.02",
        "--trials", "8", "--format", "json", "--track", "false", "--jobs", "1",
    )  # fmt: skip
    recommended = found["recommended"]
    assert recommended["number"] != 0
    program, *arguments = shlex.split(recommended["command"])
    runs = command(*arguments, "--format", "json", "--track", "false", "--jobs", "1")
    (rerun,) = (run for run in runs if not run["is_control"])
    assert program == "fairbench"
    assert recommended["params"].items() <= rerun["params"].items()
    assert rerun["metrics"]["accuracy"] == recommended["test_accuracy"]
    assert abs(rerun["metrics"][found["metric"]]) == recommended["test_gap"]
